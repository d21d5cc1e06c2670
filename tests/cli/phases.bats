#!/usr/bin/env bats
# stackpulse-analyze phases: on the installed compilers, and with a user's rules.
load common
load checked
load reports

# with_each_sampler FUNCTION: calls it with perf, and with perf denied to an unprivileged user.
with_each_sampler() {
	each_mode "$1" self:proc confined
}

# share TOOL PHASE...: their percentages together.
share() {
	stackpulse-analyze phases --tool "$1" --format json |
		jq '[0, (.[] | select(.phase | IN($ARGS.positional[])) | .percent)] | add' --args "${@:2}"
}

# recognized TOOL PHASE...: little of its time is "other", and each of the phases has some.
recognized() {
	local phase
	between "$(share "$1" other)" 0 15
	for phase in "${@:2}"; do
		echo "$1 $phase"
		between "$(share "$1" "$phase")" 0.01 100
	done
}

@test "the innermost marker decides, on a truncated stack too" {
	made_up
	equal "$(rows '.tool, .phase, .cpu_ns / 1e9' phases)" \
		"cc1 parse 2.5 cc1 optimize 2.5 cc1 other 0.5 cc1 regalloc 0.5"
	equal "$(rows 'select(.phase == "parse") | .source, .percent' phases --by source)" \
		"/old/src/a.c 25 /old/src/lib/b.c 75"
}

@test "phases and the exports of stacks tell of CPU time that no sample stands for" {
	made_up
	edit run.db "UPDATE exec SET cpu_ns = cpu_ns + 2e9 WHERE id = 4"
	rows .phase phases >shown
	equal "$(cat notes)" "stackpulse-analyze: not sampled: 2.00 s (25.0%) of 8.00 s"
	for format in folded svg pprof perf-script; do
		run -0 stackpulse-analyze export --format "$format" -o exported
		contains "$output" "not sampled: 4.00 s (40.0%) of 10.00 s; cc1 lacks 2.00 s of 8.00 s"
	done
}

phases_of_cc1plus() {
	cp "$TESTS/workloads/phases.cc" .
	record -F 999 -- g++ -O2 -ftime-report -c phases.cc 2>report
	recognized cc1plus preprocess parse templates optimize codegen regalloc
	# GCC times its own phases exactly; the finer rows are only as good as 100 ticks a second.
	local front back
	front=$(awk '{ gsub(/\([^)]*\)/, ""); split($0, part, ":"); split(part[2], time, " ") }
		/phase (parsing|lang. deferred)/ { front += time[1] + time[2] }
		/TOTAL/ { print 100 * front / (time[1] + time[2]) }' report)
	back=$(share cc1plus startup analysis optimize codegen regalloc other)
	between "$(jq -n "$(share cc1plus preprocess parse templates) - $front")" -100 5
	between "$(jq -n "100 - $back - $front")" -5 100
}

@test "cc1plus divides its time as -ftime-report does" {
	with_each_sampler phases_of_cc1plus
}

phases_of_cc1_and_lto1() {
	cp -r "$TESTS/../base" .
	record -F 999 -- gcc -O2 -g -flto -D_GNU_SOURCE -I. -shared -fPIC -o base.so \
		base/{escape,units,map,utf8,table,table_layout}.c
	recognized cc1 startup preprocess parse optimize
	recognized lto1 optimize codegen regalloc
}

@test "cc1 and lto1" {
	with_each_sampler phases_of_cc1_and_lto1
}

phases_of_clang() {
	cp "$TESTS/workloads/phases.cc" .
	ln -s "$(command -v clang++)" c++
	record -F 999 -- ./c++ -O2 -g -c phases.cc
	recognized c++ startup preprocess parse templates optimize codegen debuginfo
}

@test "clang, under any name" {
	need_command clang++
	with_each_sampler phases_of_clang
}

# rustup keeps the compiler in a home directory, which another user may not enter.
phases_of_rustc() {
	local sampler=perf
	[ "$CAPTURE" = proc ] || sampler=ptrace
	record -F 999 --sampler "$sampler" -- rustc -O -g --crate-type lib "$TESTS/workloads/phases.rs"
	recognized rustc analysis optimize codegen
}

@test "rustc" {
	need_command rustc
	each_mode phases_of_rustc self:proc self:ptrace
}

@test "a user's rules come first, add phases and tools, and can switch a marker off" {
	made_up
	printf '\xef\xbb\xbf# mine\r\n[cc?, cc1]\r\nmemory\tmalloc # a comment\r\n- lra\r\n' >my.rules
	equal "$(rows '.phase, .samples' phases --rules my.rules)" \
		"optimize 200 memory 150 parse 150 other 100"
	printf '[cc1]\nmemory walk calls malloc\n' >my.rules
	equal "$(rows 'select(.phase == "memory") | .samples' phases --rules my.rules)" 50
	edit run.db "UPDATE tool SET name = 'mycc' WHERE name = 'cc1'"
	equal "$(rows .phase phases)" ""
	contains "$(cat notes)" "--rules adds other tools"
	printf '[@cc1]\nwalking walk\n' >my.rules
	edit run.db "UPDATE tool SET name = 'f951' WHERE name = 'mycc'"
	equal "$(rows 'select(.phase == "walking") | .samples' phases --rules my.rules)" 250
	edit run.db "UPDATE tool SET name = 'mycc' WHERE name = 'f951'"
	printf '[my*]\nwalking walk\n' >my.rules
	equal "$(rows '.phase, .samples' phases --rules my.rules)" "other 350 walking 250"
	equal "$(rows '.phase // "-"' sources --rules my.rules)" "walking -"
}

@test "bad rules are refused with their line" {
	made_up
	printf '[cc1]\n\nparse\n' >my.rules
	rejects 1 "my.rules:3: no function follows" phases --rules my.rules
	printf 'parse main\n' >my.rules
	rejects 1 "start with a line such as [cc1plus]" phases --rules my.rules
	rejects 1 "holds no rules" phases --rules /dev/null
	rejects 1 "is binary" phases --rules run.db
	rejects 1 "cannot read the rules in missing" phases --rules missing
}
