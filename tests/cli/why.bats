#!/usr/bin/env bats
# stackpulse-analyze why, and the advice about rebuilds.
# shellcheck disable=SC2016 # The dollar signs are make's and ninja's.
load common
load why

sources() {
	echo '#define A 1' >'a b.h'
	echo '#define MAIN 1' >main.h
	echo 'VERSION' >version.in
	printf '#include "a b.h"\n#include "version.h"\nint a(void) { return A; }\n' >a.c
	printf '#include "a b.h"\nint b(void) { return A; }\n' >b.c
	printf '#include "main.h"\nint main(void) { return 0; }\n' >main.c
}

make_project() {
	sources
	cat >Makefile <<-'END'
		app: main.o lib.a; cc -r -o $@ $^
		lib.a: a.o b.o
		>rm -f $@
		>ar rc $@ $^
		a.o: version.h
		%.o: %.c; cc $(CFLAGS) -MMD -MP -c $<
		version.h: version.in $(FORCED); sed 's/^/#define /' $< >$@
		FORCE:
		-include *.d
	END
	sed -i 's/^>/\t/' Makefile
}

ninja_project() {
	sources
	cat >build.ninja <<-'END'
		flags = -O0
		rule cc
		  command = cc $flags -MMD -MF $out.d -c $in -o $out
		  depfile = $out.d
		  deps = gcc
		rule ar
		  command = rm -f $out && ar rc $out $in
		rule link
		  command = cc -r -o $out $in
		rule generate
		  command = sh generate.sh
		build version.h: generate | version.in
		build a.o: cc a.c || version.h
		build b.o: cc b.c
		build main.o: cc main.c
		build lib.a: ar a.o b.o
		build app: link main.o lib.a
	END
	echo "sed 's/^/#define /' version.in >version.h" >generate.sh
}

one_header_is_one_row() {
	"${TOOL}_project"
	build "$TOOL"
	equal "$(causes 2>/dev/null)" "missing - 6"
	[[ $(stackpulse-analyze why) =~ ^'This was a clean build: 6 steps '[^$'\n']*$ ]]
	mv run.db clean.db

	echo '#define B 2' >>'a b.h'
	newer 'a b.h' main.h
	rm lib.a
	build "$TOOL" -j2
	equal "$(causes | sed 's/ [12]\b//g')" "changed a b.h, changed main.h, missing lib.a"
	equal "$(causes --baseline clean.db)" "changed a b.h 2, missing lib.a 2, same-bytes main.h 1"

	newer version.in
	build "$TOOL"
	equal "$(causes)" "changed version.in 1, same-bytes version.h 3"

	build "$TOOL"
	equal "$(causes 2>/dev/null)" ""
	equal "$(stackpulse-analyze why)" "Nothing was rebuilt."
}

@test "why tells the causes apart under make" {
	TOOL='make' each_mode_at_once one_header_is_one_row confined bpf
}

@test "why tells the causes apart under ninja" {
	need_command ninja
	TOOL='ninja' each_mode_at_once one_header_is_one_row confined bpf
}

@test "a root has the CPU time of its steps, and --file shows the chain from it" {
	make_project
	make -s
	echo '#define B 2' >>'a b.h'
	newer 'a b.h'
	CAPTURE=ptrace build make
	mkdir elsewhere && mv run.db elsewhere && rm ./*.[chdo] && cd elsewhere
	equal "$(causes)" "changed a b.h 4"
	equal "$(stackpulse-analyze why --format json | jq '.[0].cpu_ns')" \
		"$(query 'SELECT sum(cpu_ns) FROM processes WHERE depth > 0')"
	equal "$(causes --tool ar)" "changed a b.h 1"
	equal "$(stackpulse-analyze why --file app --format json |
		jq -r 'map([.path, .output | sub(".*/"; "") | sub("[ab].o"; "x.o")] | join(">")) | join(" ")')" \
		"a b.h>x.o x.o>lib.a lib.a>app"
	run -1 stackpulse-analyze why --file main.o
	contains "$output" "no step in run.db made main.o"
}

@test "changed flags are one row, with the difference from a baseline in another directory" {
	need_command ninja
	mkdir old && cd old
	ninja_project
	CAPTURE=ptrace build ninja
	cd .. && mv old new && cd new && mv run.db old.db
	sed -i 's/-O0/-O1 -g/' build.ninja
	CAPTURE=ptrace build ninja
	equal "$(causes | sed 's/ [a-z]*\.o / /')" "command 5"
	equal "$(details --baseline old.db)" "-O0 -> -O1 -g"
}

@test "a manifest that ninja has never made is remade for its input, and is not missing" {
	need_command ninja
	printf '%s\n' 'rule again' '  command = touch $out' '  generator = 1' \
		'build build.ninja: again settings' >build.ninja
	newer settings
	CAPTURE=ptrace build ninja
	equal "$(causes)" "changed settings 1"
}

always_runs() {
	cat >Makefile <<-'END'
		all: phony never forced future.out listed.out
		.PHONY: phony
		phony never: ; cat Makefile
		forced: FORCE; date +%N >$@
		future.out: future; cp $< $@
		listed.out: forced by-hand.txt; cp forced $@
		FORCE:
	END
	touch -d '+1 hour' future
	touch by-hand.txt
	make -s >/dev/null 2>&1
	chmod a+w ./*
	newer .unused
	build make
	equal "$(causes)" "always forced 2, always future 1, always never 1, always phony 1"
	contains "$(details)" "in the future"

	newer by-hand.txt
	build make -o forced listed.out
	equal "$(causes)" "changed by-hand.txt 1"
}

@test "a step that runs every time is told from one with a prerequisite that only make knows" {
	each_mode_at_once always_runs confined bpf
}

@test "a flags file that had to change is the root, and a baseline gives the flags" {
	echo 'int a;' >a.c
	cat >Makefile <<-'END'
		a.o: a.c flags; cc $(CFLAGS) -c a.c
		flags: FORCE; echo $(CFLAGS) | cmp -s - $@ || echo $(CFLAGS) >$@
		FORCE:
	END
	CAPTURE=ptrace build make CFLAGS=-O0
	mv run.db old.db
	newer .unused
	CAPTURE=ptrace build make CFLAGS=-O2
	equal "$(causes)" "always flags 1, changed flags 1"
	equal "$(causes --baseline old.db)" "always flags 1, command flags 1"
	contains "$(details --baseline old.db)" "-O0 -> -O2"
}

@test "without make's memory, a dependency file or --files gives the input, or it is unknown" {
	echo '#include "a.h"' | tee with.c >without.c
	touch a.h
	printf '%s\n' 'all: with.o without.o' 'with.o: with.c a.h; cc -MD -c $<' \
		'without.o: without.c a.h; cc -c $<' >Makefile
	make -s
	newer a.h
	record --capture ptrace --no-probes -- make -s
	equal "$(causes)" "changed a.h 1, unknown without.o 1"
	newer a.h
	record --capture ptrace --no-probes --files -- make -s
	equal "$(causes)" "changed a.h 2"
}

@test "a deleted header, and the only output that was deleted, are not a clean build" {
	make_project
	echo '#if __has_include("extra.h")
#include "extra.h"
#endif' >>main.c
	touch extra.h
	make -s
	rm extra.h
	CAPTURE=ptrace build make
	equal "$(causes)" "changed extra.h 2"
	rm app lib.a
	newer .unused
	CAPTURE=ptrace build make
	equal "$(causes)" "missing app 1, missing lib.a 1"
}

@test "a file that a step rewrites on the side is traced to that step" {
	printf '%s\n' 'side: ; sh generate.sh table.txt' 'out: table.txt; cp $< $@' >Makefile
	echo 'date +%N >"$1"' >generate.sh
	make -s side out
	newer .unused
	CAPTURE=ptrace build make side out
	equal "$(causes)" "always side 2"
}

@test "a recursive make with nothing to do has no rows, whatever else it runs" {
	mkdir sub
	echo 'out: ; date >$@' >sub/Makefile
	cat >Makefile <<-'END'
		WORKS := $(shell cc -c -o probe.o -xc /dev/null && echo yes)
		all: direct loop; @echo done
		direct: ; $(MAKE) -C sub
		loop: ; for each in sub; do echo $$each && (cd $$each && $(MAKE)); done
	END
	make -s
	CAPTURE=ptrace build sh -c 'make >log; cp log log.copy'
	equal "$(stackpulse-analyze why)" "Nothing was rebuilt."
}

@test "advice finds the work of a second build that should have had nothing to do" {
	cat >Makefile <<-'END'
		table.out: version.h; sleep 0.2; cp $< $@
		version.h: FORCE; echo '#define VERSION 1' >$@
		FORCE:
	END
	CAPTURE=ptrace build make
	equal "$(stackpulse-analyze advice --format json | jq 'map(select(.kind == "rebuild"))')" '[]'
	rm table.out version.h
	CAPTURE=ptrace build sh -c 'make && sleep 0.02 && make'
	equal "$(causes)" "always version.h 1, missing - 2, same-bytes version.h 1"
	contains "$(stackpulse-analyze advice --format json | jq -r '.[] | select(.kind == "rebuild").message')" \
		"1 step ran because of version.h, though its contents had not changed"
}

@test "a recording of format 1 has only unknown causes, and says why" {
	run --separate-stderr -0 stackpulse-analyze why --format json \
		"$TESTS/fixtures/format-1-ptrace.db.zst"
	equal "$(jq -c 'map(.cause) | unique' <<<"$output")" '["unknown"]'
	# shellcheck disable=SC2154 # run sets it.
	contains "$stderr" "holds no evidence"
}

agrees() {
	python3 -B "$TESTS/../bench/rebuilds.py" "$@" --recorder '--capture ptrace --sampler none'
}

@test "why agrees with make --trace and ninja -d explain over random changes" {
	need_command ninja
	mkdir make ninja
	(cd make && make_project && agrees make . 'main.*' b.c version.in --rounds 3)
	(cd ninja && ninja_project && agrees ninja . 'main.*' b.c version.in --rounds 4 \
		--flags 'sed -i "s/^flags.*/flags = -DN=@/" build.ninja')
}

@test "why agrees with Cargo's fingerprint log" {
	need_command cargo
	(($(cargo --version | cut -d. -f2) >= 70)) || skip "needs Cargo 1.70, whose log it reads"
	mkdir -p src inner/src
	printf '%s\n' '[package]' 'name = "outer"' 'version = "0.1.0"' '[dependencies]' \
		'inner = { path = "inner" }' '[profile.dev]' 'debug = false' 'incremental = false' >Cargo.toml
	printf '%s\n' '[package]' 'name = "inner"' 'version = "0.1.0"' >inner/Cargo.toml
	echo 'extern crate inner;' >src/lib.rs
	echo 'mod part;' >inner/src/lib.rs
	touch inner/src/part.rs
	run -0 agrees cargo . part.rs --rounds 3
	contains "$output" " 0 unknown, 0 wrong"
}
