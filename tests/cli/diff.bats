#!/usr/bin/env bats
# stackpulse-analyze diff: real builds, and recordings that differ in known ways.
load common
load reports

# pair SQL: old.db, and new.db with that change.
pair() {
	made_up old.db
	made_up new.db
	edit new.db "$1"
}

MOVE="UPDATE string SET text = replace(text, '/old/', '/home/ci/new/');
	UPDATE command SET cmdline = replace(cmdline, '/old/', '/home/ci/new/');
	UPDATE recording SET cwd = '/home/ci/new/build'"

# The compile of a.c gets -O2, and two more seconds of samples in the optimizer.
SLOW_DOWN="UPDATE command SET cmdline = replace(cmdline, '-O0', '-O2') WHERE id = 2;
	UPDATE process SET cpu_ns = 6e9 WHERE id = 4; UPDATE exec SET cpu_ns = 6e9 WHERE id = 4;
	INSERT INTO sample SELECT * FROM sample WHERE stack_id = 6"

build_in() {
	mkdir -p "$1/src" "$1/build"
	cp "$TESTS"/../base/{escape,units}.c "$1/src"
	(cd "$1/build" && record -o "../../$1.db" -- sh -c "gcc $2 -I$TESTS/.. -I$PWD -D_GNU_SOURCE \
		-c ../src/escape.c && gcc $2 -I$TESTS/.. -D_GNU_SOURCE -shared -fPIC ../src/units.c escape.o")
}

@test "a real build in another directory at -O2 shows the flag, and blames the optimizer" {
	build_in one '-fPIC -O0'
	build_in two '-fPIC -O2'
	equal "$(rows 'select(.tool == "gcc") | .flags_removed, .flags_added' diff --by source \
		one.db two.db)" "-O0 -O2 -O0 -O2"
	equal "$(rows 'select(.status | IN("added", "removed")) | .source' diff --by source \
		one.db two.db)" ""
	equal "$(rows '.tool, .phase, .status' diff --by phase --limit 1 one.db two.db)" \
		"cc1 optimize changed"
}

@test "the overview sees through a moved tree" {
	pair "$SLOW_DOWN; $MOVE"
	shows diff old.db new.db <<-'EOF'
		                 old      new   change       %
		CPU time      8.00 s  10.00 s  +2.00 s  +25.0%
		wall time     6.00 s   6.00 s        0    0.0%
		processes          7        7        0    0.0%
		instructions  28,000   28,000        0    0.0%

		Changes beyond noise, by tool
		   old     new   change       %  status   tool
		6.00 s  8.00 s  +2.00 s  +33.3%  changed  cc1

		Changes beyond noise, by phase
		   old     new   change       %  status   tool  phase
		2.50 s  4.50 s  +2.00 s  +80.0%  changed  cc1   optimize

		Changes beyond noise, by source
		   old     new   change       %  status   tool  step
		5.00 s  7.00 s  +2.00 s  +40.0%  changed  gcc   /home/ci/new/src/a.c

		Changed flags
		steps   change  flags
		    1  +2.00 s  -O0 -> -O2

		Changes beyond noise, by function
		   old     new   change        %  status   tool  function
		2.00 s  4.00 s  +2.00 s  +100.0%  changed  cc1   walk<tree>
	EOF
	equal "$(rows 'select(.delta_ns != 0) | .by' diff old.db new.db)" \
		"total tool phase source function"
}

@test "steps that were added or removed, and one whose output was renamed" {
	pair "UPDATE string SET text = '/old/src/b.c' WHERE id = 3;
		UPDATE string SET text = '/old/build/b2.o' WHERE id = 4;
		UPDATE string SET text = '/old/build/first.o' WHERE id = 2"
	equal "$(rows '.status, .source // .output' diff --by source old.db new.db)" \
		"added /old/src/b.c removed /old/src/lib/b.c same /old/src/a.c same /old/build/app"
}

@test "temporary names match, in paths and in flags" {
	local scratch="UPDATE string SET text = '/old/build/TryCompile-ID/cmTC_HEX.' || id WHERE id < 3;
		UPDATE command SET cmdline = cmdline || ' -fresolution=/tmp/ccID.res'"
	pair "$(sed 's/ID/Ab3dEf/; s/HEX/1a2b3/' <<<"$scratch")"
	edit old.db "$(sed 's/ID/zz9Yxw/; s/HEX/fe0dc/' <<<"$scratch")"
	equal "$(rows '.status + (.flags_added // "")' diff --by source old.db new.db)" "same same same"
}

@test "a difference within sampling noise is marked" {
	pair "INSERT INTO sample SELECT * FROM sample WHERE stack_id = 9 LIMIT 15;
		INSERT INTO sample SELECT * FROM sample WHERE stack_id = 1 LIMIT 30"
	equal "$(rows '.function, .status' diff --by function --limit 2 old.db new.db)" \
		"main changed lra noise"
	equal "$(rows .status diff --by function --limit 1 --noise 50 old.db new.db)" noise
}

@test "the gate passes a recording against itself, and fails above its limit" {
	pair "$SLOW_DOWN"
	rejects 0 "passed: CPU time" diff --fail-above 0 old.db old.db
	rejects 3 "FAILED: CPU time went from 8.00 s to 10.00 s (+25.00%)" diff --fail-above 24.9 \
		old.db new.db
	rejects 0 passed diff --fail-above 25% old.db new.db
	rejects 0 passed diff --fail-above 0 new.db old.db
	rejects 0 passed diff --fail-above 0 --tool ld old.db new.db
	rejects 3 FAILED diff --fail-above 30 --tool cc1 --format json old.db new.db
}

@test "the gate does not pass for want of figures" {
	pair "UPDATE recording SET state = 'interrupted'"
	rejects 1 "not 'complete'" diff --fail-above 5 old.db new.db
	rejects 1 "no CPU time to compare" diff --fail-above 5 --match nothing old.db old.db
	rejects 2 "takes a percentage" diff --fail-above -5 old.db old.db
	rejects 2 "two recordings" diff old.db
}

@test "a counter is compared exactly, whatever the times did" {
	pair "UPDATE counter SET value = value + 1 WHERE process_id = 6; $SLOW_DOWN"
	equal "$(rows '.source, .delta_events, .status' diff --counter instructions --by source \
		--limit 1 old.db new.db)" "/old/src/a.c 1 changed"
	rejects 0 passed diff --counter instructions --fail-above 0.01 old.db new.db
	rejects 3 "from 28,000 to 28,001" diff --counter instructions --fail-above 0 old.db new.db
	rejects 1 "did you mean instructions?" diff --counter instuctions old.db new.db
	rejects 2 "none by phase" diff --counter instructions --by phase old.db new.db
}

@test "real page faults reach sources and the gate" {
	perf_allowed self || skip "needs perf events"
	echo 'BEGIN { for (i = 0; i < n; i++) a[i] = i }' >fill.awk
	record --counters page-faults -o old.db -- awk -v n=1 -f fill.awk
	record --counters page-faults -o new.db -- awk -v n=100000 -f fill.awk
	equal "$(rows '."page-faults"' sources new.db)" "$(query 'SELECT value FROM counters' new.db)"
	rejects 3 "FAILED: page-faults" diff --counter page-faults --fail-above 20 old.db new.db
}

@test "without samples, tools and sources are still compared" {
	pair "DELETE FROM sample; UPDATE recording SET frequency_hz = 0"
	rejects 0 "leaving out phases and functions" diff old.db new.db
	rejects 1 "new.db holds no samples" diff --by function old.db new.db
}

@test "a step's changed environment is shown, and a moved directory in it is no change" {
	local name
	for name in one two; do
		mkdir "$name" && echo 'int a;' >"$name/a.c"
		(cd "$name" && CPATH=$PWD/include record --env -o "../$name.db" -- \
			sh -c "LEVEL=$name gcc -c a.c; true")
	done
	equal "$(rows 'select(.tool == "gcc") | .environment' diff --by source one.db two.db)" \
		"LEVEL=one -> two"
	rejects 0 "" diff one.db two.db
	contains "$(cat shown)" "Changed environment"
	equal "$(rows '.environment // empty' diff --by source one.db one.db)" ""
}
