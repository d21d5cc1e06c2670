#!/usr/bin/env bats
# What a recording keeps of a job that never ends: the last look at SIGTERM, and loops.
# shellcheck disable=SC2016 # The recorded shell expands what is in single quotes.
load common
load schedule
load background

diagnoses() {
	query "SELECT message FROM notes WHERE kind = 'stuck'"
}

is_diagnosed() {
	[[ $(diagnoses) = *"$1"* ]]
}

waits_for_lock() {
	[ "$(query "SELECT count(*) FROM wait_causes WHERE kind IN ('lock', 'pipe')
		AND (kind = 'lock' OR holder_name = 'flock')")" = 2 ]
}

# Holds a lock from outside the job, as descriptor 7, and starts a job that waits for it.
start_locked_out() {
	exec 7>lock
	flock 7
	chmod 666 lock
	in_background stackpulse-run --capture "${CAPTURE:-auto}" -- sh -c "$1" 7>&- 2>err
	eventually waits_for_lock
	WAITER=$(query "SELECT pid FROM processes WHERE tool = 'flock'")
}

keeps_last_look() {
	start_locked_out 'flock lock true | cat; true'
	kill -TERM -- "-$JOB"
	job_ends_with 143
	headline=$(diagnoses | head -n 1)
	[[ $headline = "SIGTERM came after "*": flock ($WAITER) had waited "*" for a lock on $PWD/lock"* ]]
	contains "$(diagnoses)" "for a pipe to flock ($WAITER)"
	contains "$(diagnoses)" "sh -c 'flock lock true | cat; true'"
	contains "$(<err)" "stackpulse-run: $headline"
	contains "$(stackpulse-tree --summary)" "flock ($WAITER) had waited"
	equal "$(report advice '.[0] | .kind, .process_id')" \
		"stuck $(query "SELECT id FROM processes WHERE tool = 'flock'")"
	contains "$(finding stuck evidence)" "$headline"
}

@test "a SIGTERM to the whole group leaves who was running, and what each waited for" {
	each_mode_at_once keeps_last_look bpf confined
}

is_in_fourth_round() {
	[ "$(query "SELECT count(*) FROM processes WHERE tool = 'cat'")" = 4 ]
}

@test "the last look tells of a loop that printed in each round" {
	USER_KIND=confined start_recording -- sh -c ': >f; for i in 1 2 3 4 5; do
		echo waiting; [ $i != 4 ] || { rm f; mkfifo f; }; cat f; done'
	eventually is_in_fourth_round
	kill -TERM -- "-$JOB"
	job_ends_with 143
	contains "$(finding stuck evidence)" "had run that command 4 times in"
}

@test "the last look is on disk before the SIGKILL that follows an ignored SIGTERM" {
	USER_KIND=confined start_recording -- sh -c 'trap "" TERM; : >ready; while :; do :; done'
	eventually test -e ready
	kill -TERM "$JOB"
	eventually is_diagnosed "had been running for"
	kill -TERM "$JOB"
	kill -KILL -- "-$JOB"
	job_ends_with 137
	equal "$(diagnoses | grep -c '^SIGTERM came')" 1
	contains "$(finding stuck message 2>/dev/null)" "told to end"
}

@test "a recorder that does not answer cannot hold a SIGTERM back" {
	perf_allowed self || skip "needs perf"
	CAPTURE=proc start_recording -- sh -c 'trap ": >got; exit 7" TERM; : >ready
		while :; do sleep 0.05; done'
	eventually test -e ready
	recorder=$(recorder_pid)
	kill -STOP "$recorder"
	kill -TERM "$JOB"
	eventually test -e got
	job_ends_with 7
	equal "$(query 'SELECT state, exit_code FROM run')" "interrupted|7"
}

@test "a job that ends by itself, or fails, has no diagnosis" {
	run -143 record -- sh -c 'kill -TERM $$'
	equal "$(diagnoses)" ""
	equal "$(finding stuck kind)" ""
}

finds_loop() {
	start_recording --stuck-after 400ms -- sh -c \
		'echo starting; until echo no | grep -q -s yes - ready; do sleep 0.05; done' >out 2>err
	eventually grep -q looping err
	echo yes >ready
	job_ends_with 0
	contains "$(<err)" "looping (likely): sh ($(query 'SELECT pid FROM processes WHERE id = 1'))"
	contains "$(diagnoses)" "times, with no output: "
	contains "$(diagnoses | grep 'no output')" "grep -q -s yes - ready"
	contains "$(diagnoses | grep 'no output')" "sleep 0.05"
	contains "$(finding stuck message)" "The build got stuck in"
}

@test "--stuck-after recognises a loop that retries in silence" {
	each_mode_at_once finds_loop bpf confined
}

# is_no_loop NAME USER SCRIPT: the script goes round for several periods of --stuck-after.
is_no_loop() {
	as "$2" stackpulse-run -q -o "$1.db" --stuck-after 200ms -- sh -c "$3" 2>&1 | cat >"$1.out"
	equal "$(query 'SELECT exit_code FROM run' "$1.db")" 0 && lacks "$(<"$1.out")" looping
}

@test "--stuck-after finds no loop where there is output, a new command or input to get through" {
	seq 20 >list
	words_for confined
	rounds='for i in $(seq 20); do'
	jobs=()
	is_no_loop own-pipe self "$rounds echo wait; sleep 0.04; done" &
	jobs+=($!)
	is_no_loop other-users-pipe confined "$rounds echo wait >&2; sleep 0.04; done" &
	jobs+=($!)
	is_no_loop commands confined "$rounds /bin/true \$i; sleep 0.04; done" &
	jobs+=($!)
	is_no_loop input confined 'exec <list; while read -r line; do sleep 0.04; done' &
	jobs+=($!)
	for job in "${jobs[@]}"; do wait "$job"; done
}

@test "a diagnosis shows where a script is, and prints no secret" {
	[ -x /usr/bin/python3 ] || skip "needs python3"
	printf 'import time\ndef nap():\n    time.sleep(100)\nnap()\n' >nap.py
	USER_KIND=confined start_recording --stuck-after 200ms -- \
		/usr/bin/python3 nap.py --password=hunter2hunter2 2>err
	eventually grep -q 'in  *nap at .*nap.py:3' err
	kill -TERM "$JOB"
	job_ends_with 143
	contains "$(<err)" "nap.py --password=REDACTED"
	lacks "$(<err)" hunter2
	equal "$(finding stuck process_id 2>/dev/null)" 1
}
