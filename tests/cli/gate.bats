#!/usr/bin/env bats
# The gate of stackpulse-analyze diff, with several baselines, on runs whose times are made up.
load common
load reports
load gate

# gate STATUS TEXT [OPTION...]: judges new.db by the baselines, with a limit of 10%.
gate() {
	rejects "$1" "$2" diff --fail-above 10 "${BASELINES[@]}" "${@:3}" new.db
}

# Three more compiles of 1 s, scaled as the rest is, and the figures that show a compile's work.
MORE_COMPILES="INSERT INTO string SELECT value, '/old/src/' || value || '.c' FROM generate_series(11, 13);
	INSERT INTO command (id, cmdline) SELECT value - 3, 'gcc -c ' || value || '.c'
		FROM generate_series(11, 13);
	INSERT INTO process (id, parent_id, depth, pid, start_ns, end_ns, cpu_ns, user_ns, tool_id,
			command_id, max_rss_bytes, samples, execs, partial, source_id)
		SELECT value - 3, 1, 1, 200 + value, 0, 1e9, (SELECT cpu_ns / 2 FROM process WHERE id = 5),
			0, 2, value - 3, 1e8, 0, 1, 0, value FROM generate_series(11, 13);
	INSERT INTO exec (id, process_id, seq, tool_id, command_id, cpu_ns, user_ns)
		SELECT id, id, 1, tool_id, id, cpu_ns, 0 FROM process WHERE id > 7;
	UPDATE process SET read_bytes = 1000 * id, write_bytes = 500"

@test "a change must exceed both the limit and the noise that the baselines show" {
	baselines 99 101 100 98 102
	timed new 120
	gate 3 "FAILED: CPU time went from 8.00 s to 9.60 s (+20.00%), and the limit is +10%"
	# The deviation is 1.581%, and t at 99% for five runs is 3.747: 3.747 * 1.581 * sqrt(1.2).
	contains "$(cat said)" "the mean of 5 baselines, and the noise is 6.5%"
	timed new 108
	gate 0 "passed: CPU time"

	baselines 85 115 100 90 110
	timed new 120
	gate 0 "inconclusive: CPU time"
	contains "$(cat said)" "The noise is too large to judge"
	equal "$(rows 'select(.by == "total") | .old_ns, .status' diff "${BASELINES[@]}" new.db)" \
		"8000000000 noise"
	equal "$(rows .status diff --by source "${BASELINES[@]}" new.db)" "noise noise noise"
	timed new 200
	gate 3 FAILED
}

@test "one baseline is judged by the limit alone, however it is given" {
	baselines 100
	timed new 105
	rejects 3 FAILED diff --fail-above 4 --baseline b1.db new.db
	rejects 3 FAILED diff --fail-above 4 b1.db new.db
	rejects 2 "too many recordings" diff --baseline b1.db b1.db new.db
	rejects 2 "two recordings" diff --baseline b1.db
	rejects 1 "missing.db" diff --baseline b1.db --baseline missing.db new.db
}

@test "the verdict is in the report, once where both streams meet, and names what grew" {
	baselines 100 100 100
	timed new 100 "$(grow 4 2); UPDATE command SET cmdline = replace(cmdline, '-O0', '-O2') WHERE id = 2"
	gate 3 FAILED
	contains "$(cat shown)" "FAILED: CPU time went from 8.00 s to 10.00 s"
	contains "$(cat shown)" "What grew most: flag -O0 -> -O2 (+2.00 s), file /old/src/a.c (+2.00 s)."
	equal "$(stackpulse-analyze diff --fail-above 10 "${BASELINES[@]}" new.db 2>&1 | grep -c FAILED)" 1
	contains "$(rows 'select(.by == "total") | .summary' diff "${BASELINES[@]}" new.db)" "slower: "
}

@test "a flag that changed in every step is not blamed for one file's growth" {
	baselines 100 100
	timed new 100 "$(grow 4 2); UPDATE command SET cmdline = cmdline || ' -DCOMMIT=2' WHERE id IN (2, 3)"
	gate 3 "What grew most: file /old/src/a.c (+2.00 s)."
}

@test "a target that grew is named, and has rows of its own" {
	COMMON="INSERT INTO string VALUES (20, 'core'), (21, 'app');
		UPDATE process SET target_id = iif(id = 7, 21, 20) WHERE id > 1"
	baselines 100 100
	timed new 100 "$COMMON; $(grow 4 1); $(grow 5 1)"
	gate 3 "What grew most: target core (+2.00 s)"
	equal "$(rows '.target, .delta_ns' diff --by target b1.db new.db)" "core 2000000000 app 0"
	timed plain 100
	rejects 1 "plain.db holds no targets" diff --by target plain.db new.db
}

@test "compiles that did the same work tell a slower machine from a slower build" {
	COMMON=$MORE_COMPILES
	baselines 80 120 100
	timed new 150 "$COMMON"
	gate 0 "(+50.00%, or +0.00% at equal machine speed)"
	contains "$(cat said)" "Unchanged compiles took 50.0% more time"

	timed new 80 "$COMMON; $(grow 4 2); UPDATE process SET read_bytes = 1 WHERE id = 4"
	gate 3 "at equal machine speed"
	contains "$(cat said)" "file /old/src/a.c"
}

@test "a slowdown of every compile is not put down to the machine" {
	COMMON=$MORE_COMPILES
	baselines 99 100 101
	for sign in "read_bytes = read_bytes + 1" "write_bytes = 501" "write_bytes = NULL" \
		"max_rss_bytes = max_rss_bytes * 11 / 10"; do
		timed new 130 "$COMMON; UPDATE process SET $sign"
		gate 3 "(+30.00%), and"
	done
	timed new 130 "$COMMON; UPDATE command SET cmdline = cmdline || ' -g'"
	gate 3 "flag added -g"

	COMMON="$COMMON; UPDATE tool SET name = 'test-' || id"
	baselines 99 100 101
	timed new 130 "$COMMON"
	gate 3 "(+30.00%), and"
}

# Each of those three compiles again, as a driver with a cc1 that takes a hundred times as long.
DRIVERS="$MORE_COMPILES; UPDATE process SET cpu_ns = cpu_ns / 100 WHERE id > 7;
	INSERT INTO process (id, parent_id, depth, pid, start_ns, end_ns, cpu_ns, user_ns, tool_id,
			command_id, max_rss_bytes, samples, execs, partial, source_id, read_bytes, write_bytes)
		SELECT id + 3, id, 2, pid + 3, 0, 1e9, cpu_ns * 100, 0, 3, command_id, 1e8, 0, 1, 0,
			source_id, 7, 500 FROM process WHERE id > 7;
	DELETE FROM exec WHERE id > 7; INSERT INTO exec (id, process_id, seq, tool_id, command_id, cpu_ns,
		user_ns) SELECT id, id, 1, tool_id, command_id, cpu_ns, 0 FROM process WHERE id > 7"
SLOWER_CC1="UPDATE process SET cpu_ns = cpu_ns * 13 / 10 WHERE tool_id = 3;
	UPDATE exec SET cpu_ns = cpu_ns * 13 / 10 WHERE tool_id = 3"

@test "the compiler's driver tells the machine's speed when every compile changed, or only looks the same" {
	local edited="UPDATE process SET write_bytes = 501 WHERE tool_id = 3"
	COMMON=$DRIVERS
	baselines 80 120 100
	timed new 150 "$COMMON; $edited"
	gate 0 "The compiler's driver, whose work is fixed, took 50.0% more time"
	timed new 100 "$COMMON; $edited; $SLOWER_CC1"
	gate 3 FAILED
	timed new 100 "$COMMON; $SLOWER_CC1"
	gate 3 FAILED
}

@test "baselines from unlike runs are left out, and with none left there is no verdict" {
	local change reason
	baselines 100 101 99
	timed new 100
	while IFS='|' read -r change reason; do
		timed odd 500 "$change"
		gate 0 "odd.db is left out as not comparable: $reason" --baseline odd.db
		contains "$(cat said)" "from 8.00 s to 8.00 s"
		rejects 1 "no verdict" diff --fail-above 10 "${BASELINES[@]}" odd.db
	done <<-'EOF'
		UPDATE recording SET cpu_model = 'Slow'|it had another processor: Slow, not Fast
		UPDATE recording SET cpu_quota = 0.5|it had another CPU quota: 0.5 CPUs, not none
		UPDATE process SET cache = 1 WHERE id = 2|it had another state of the compiler cache: 100% hits, not 0%
		UPDATE recording SET exit_code = 2|its command failed (exit 2)
		UPDATE recording SET state = 'recording'|its state is 'recording'
	EOF
	timed odd 50 "UPDATE recording SET cpu_model = 'Slow'"
	rejects 3 "odd.db is not comparable: it had another processor" diff --fail-above 10 odd.db new.db
}

@test "a baseline that had nothing to build does not pass for noise" {
	baselines 100 101 99
	timed idle 100 "DELETE FROM process WHERE id > 1; DELETE FROM exec WHERE id > 1;
		DELETE FROM sample; DELETE FROM counter; DELETE FROM thread"
	timed new 150
	gate 3 "idle.db is left out as not comparable: it did other work, in 1 process and not the usual 7" \
		--baseline idle.db
}

@test "a run that is named twice, or is the new one, does not hide noise or change" {
	baselines 100 101
	timed new 150
	gate 3 "b1.db is left out as not comparable: it is the same run as b1.db" --baseline b1.db
	gate 3 "it is the new run itself" --baseline new.db
	rejects 0 passed diff --fail-above 0 --baseline new.db --baseline new.db new.db
}

@test "a build that failed gets no verdict, on either side" {
	record -o good.db -- true
	run -1 record -o bad.db -- false
	rejects 1 "no verdict: cannot judge by bad.db: its command failed (exit 1)" \
		diff --fail-above 1000 good.db bad.db
	contains "$(cat shown)" "no verdict"
	rejects 1 "cannot judge by bad.db" diff --fail-above 1000 bad.db good.db
	rejects 0 "the command failed in bad.db" diff good.db bad.db
}

@test "--metric wall judges wall time, and names the step that took longer" {
	baselines 100 101 99
	timed new 100 "UPDATE recording SET wall_ns = 9e9; UPDATE process SET end_ns = 9e9 WHERE id IN (1, 7)"
	gate 0 "passed: CPU time" --metric cpu
	gate 3 "FAILED: wall time went from 6.00 s to 9.00 s" --metric wall
	contains "$(cat said)" "file app (+3.00 s)"
	gate 3 "from 1.00 s to 4.00 s" --metric wall --tool ld
	gate 2 "none by phase" --metric wall --by phase
	gate 2 "exclude each other" --metric wall --counter instructions
}

@test "page faults have noise, and instructions have none" {
	COMMON="UPDATE string SET text = 'page-faults' WHERE id = 6"
	baselines 100
	timed new 100 "$COMMON; UPDATE counter SET value = value + 40 + 3000 * (process_id = 7)"
	equal "$(rows 'select(.status == "changed") | .tool' diff --counter page-faults --by tool \
		b1.db new.db)" ld
}
