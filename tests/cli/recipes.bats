#!/usr/bin/env bats
# What makes up one step of make or ninja, and what the step is called.
# shellcheck disable=SC2016 # Dollars are make's and ninja's.
load common

# steps COLUMNS: a line for each step.
steps() {
	stackpulse-analyze sql --format csv "SELECT $1 FROM steps ORDER BY start_ns" run.db |
		tail -n +2 | tr -d '\r'
}

@test "a script is part of its recipe's step, unless it builds several files" {
	touch a.c b.c
	printf 'sleep 0\nsleep 0\n:\n' >plain.sh
	printf 'cc -c a.c\ncc -c b.c\n:\n' >two.sh
	printf 'all: plain two\nplain:\n\tsleep 0\n\tsh plain.sh\n\tsleep 0\ntwo: ; sh two.sh\n' >Makefile
	confined stackpulse-run -q -F 0 -- make
	equal "$(steps target | paste -sd' ')" "plain two two"
	equal "$(steps processes | head -1)" 5
	equal "$(stackpulse-analyze targets --format json | jq -c 'sort_by(.target) | map(.steps)')" [1,2]
}

@test "a ninja step that archives and indexes is one step, and its helpers have its line" {
	need_command ninja
	printf '%s\n' 'rule ar' '  command = ar qc $out && ranlib $out && sh own.sh && :' \
		'build lib.a: ar' >build.ninja
	printf 'sleep 0\n:\n' >own.sh
	confined stackpulse-run -q -F 0 -- ninja
	equal "$(steps 'target, origin_line, processes')" lib.a,3,5
	equal "$(query 'SELECT origin_line FROM processes WHERE depth > 0 ORDER BY id' | paste -sd,)" \
		3,3,3,3,NULL
}

@test "the critical path has one row for ar and ranlib of one file" {
	echo 'lib.a: ; ar qc $@ && ranlib $@ && :' >Makefile
	confined stackpulse-run -q -F 0 -- make
	equal "$(stackpulse-analyze critical-path --format json |
		jq 'map(select(.tool != "make")) | length')" 1
}

@test "what xargs starts has the line of the recipe" {
	printf 'all:\n\techo 0 0 | xargs -n1 sleep\n' >Makefile
	confined stackpulse-run -q -F 0 -- make
	equal "$(query "SELECT origin_line FROM processes WHERE tool = 'sleep'" | paste -sd,)" 2,2
}

@test "the steps of nested makes are told apart by their directories" {
	mkdir a b
	echo 'out: ; sleep 0' | tee a/Makefile >b/Makefile
	printf 'all:\n\t$(MAKE) -C a\n\t$(MAKE) -C b\n\tsleep 0\n' >Makefile
	confined stackpulse-run -q -F 0 -- make
	equal "$(steps name)" "out (in a): sleep 0
out (in b): sleep 0
all: sleep 0"
}
