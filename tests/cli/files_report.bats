#!/usr/bin/env bats
# stackpulse-analyze files.
load common
load schedule

small_project() {
	printf '#include "common.h"\n#include <stdio.h>\nint main(void) { return 0; }\n' >main.c
	printf '#include "common.h"\n#include "rare.h"\n' >other.c
	: >rare.h
	makefile <<-'EOF'
		app: main.o other.o ; cc -o app main.o other.o
		%.o: %.c common.h ; cc -c $<
		common.h: ; echo >common.tmp && mv common.tmp common.h
	EOF
	record -F 0 --files -- make -s -j2
}

NAME='(.path | sub(".*/"; ""))'

@test "headers are ranked by the CPU time of the steps that would run again" {
	small_project
	equal "$(report files ".[] | $NAME, .readers" --headers)" "common.h 2 rare.h 1"
	equal "$(report files '.[1].cpu_ns' --headers)" \
		"$(query "SELECT sum(cpu_ns) FROM processes
			WHERE source LIKE '%/other.c' OR output LIKE '%/app'")"
	contains "$(report files ".[] | $NAME" --headers --system)" stdio.h
	equal "$(report files '.[] | select(.path | endswith("/main.o")) | .writer')" "cc main.c"
	equal "$(report files length --races)" 0
}

@test "a header costs all that make would run again, through a precompiled header too" {
	need_command gcc
	touch core.h half.h two.c three.c
	echo '#include "core.h"' >all.h
	echo '#include "half.h"' >one.c
	makefile <<-'EOF'
		lib.a: one.o two.o three.o ; ar cr $@ $^
		all.h.gch: all.h core.h ; gcc -x c-header all.h -o $@
		%.o: %.c all.h.gch ; gcc -include all.h -c $<
		one.o: half.h
	EOF
	record -F 0 --files -- make -s
	equal "$(report files ".[] | select($NAME != \"all.h\") | $NAME, .jobs" --headers)" \
		"core.h $(make -n -W core.h | wc -l) half.h $(make -n -W half.h | wc -l)"
}

@test "--file lists the producer and the consumers" {
	small_project
	equal "$(report files '.[] | .access, .tool' --file common.h)" "rename mv read cc1 read cc1"
	run -1 stackpulse-analyze files --file comon.h
	contains "$output" "common.h"
}

@test "an input that is read while its writer still runs is a missing dependency" {
	makefile <<-'EOF'
		all: writer reader
		writer: ; echo >table.h; until [ -e done ]; do sleep 0.02; done
		reader: ; until [ -e table.h ]; do sleep 0.02; done; cat table.h >/dev/null; touch done
	EOF
	record -F 0 --files -- make -s -j2
	equal "$(report files ".[] | $NAME" --races)" table.h
	contains "$(report files '.[0].reader' --races)" "cat table.h"
	run -0 stackpulse-analyze files
	contains "$output" "1 missing dependency"
}

@test "so is a stale input that a later step writes, unless that step updates it" {
	echo old | tee stale updated
	makefile <<-'EOF'
		all: reader writer
		reader: ; cat stale updated
		writer: ; echo new >stale; sed -i s/old/new/ updated
	EOF
	record -F 0 --files -- make -s
	equal "$(report files ".[] | $NAME" --races)" stale
}

linked_in_place() {
	echo old >gen.h
	makefile <<-'EOF'
		all: reader writer
		reader: ; cat gen.h
		writer: ; rm gen.h; echo new >new.h; ln new.h gen.h
	EOF
	record -F 0 --files -- make -s
	equal "$(report files ".[] | $NAME" --races)" gen.h
	equal "$(report files '.[-1] | .access, .tool' --file gen.h)" "link ln"
}

@test "a file that is put in place by a hard link has a writer" {
	each_mode linked_in_place bpf ptrace
}

@test "a recording without --files says how to get one" {
	record -F 0 -- true
	run -1 stackpulse-analyze files
	contains "$output" "stackpulse-run --files"
	run -2 stackpulse-analyze files --races --headers
}
