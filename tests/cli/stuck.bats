#!/usr/bin/env bats
# stackpulse-stuck and --stuck-after, on programs that are known to hang in one way each.
load common

setup() {
	common_setup
	workload hang
	JOB=
}

# Each job leads a session, so that its whole tree ends with it.
teardown() {
	[ -z "$JOB" ] || kill -KILL -- "-$JOB" 2>/dev/null || true
}

# start USER COMMAND...: starts a job, and sets READY to the number that `hang` announces.
start() {
	local user=$1
	shift
	rm -f job ready
	# shellcheck disable=SC2016 # For the inner shell.
	as "$user" setsid sh -c 'echo $$ >job; exec "$@"' sh "$@" 3>&- &
	WAITER=$!
	eventually test -s job
	JOB=$(<job)
	eventually test -s ready
	READY=$(<ready)
}

# Whether every thread of the job is asleep, as ps sees it.
asleep() {
	ps -L -o stat= --sid "$JOB" | awk '!/^[STZ]/ { exit 1 }'
}

start_blocked() {
	start "$@"
	eventually asleep
}

# look [OPTION...]: keeps the reports on the job in reports.json.
look() {
	as "${WATCHER:-self}" stackpulse-stuck --format json -i 0.05 -n 2 "$@" "$JOB" >reports.json
}

last() {
	jq -rs ".[-1] | $1" reports.json
}

functions() {
	jq -r '.stacks[].frames[].function' reports.json | tr '\n' ' '
}

# A pipe that this shell holds open, as descriptor 7, and to which nobody has written.
open_fifo() {
	mkfifo -m 666 fifo
	exec 7<>fifo
}

@test "a spinner is spinning, -g names its function, and it keeps running" {
	start unprivileged hang spin
	WATCHER=unprivileged look -n 3 -g
	equal "$(last '[.verdict, .likely, .culprit_pid] | join(" ")')" "spinning true $JOB"
	contains "$(functions)" "spin_forever main "
	equal "$(jq -s 'map(.stacks | length) | add' reports.json)" 1
	contains "$(ps -o stat= -p "$JOB")" R
	contains "$(<"/proc/$JOB/status")" $'TracerPid:\t0\n'

	printf 'step 1\nstep 2\n' >log
	look -l log
	equal "$(last '[.verdict, .likely, .log_line] | join(" ")')" "spinning false step 2"
}

@test "a runaway recursion is recursing, on any thread, and -g folds its stack" {
	for mode in recurse recurse-in-thread recurse-on-huge-pages; do
		start self hang "$mode"
		look -i $((100 * SLOWDOWN))ms -n 4 -g
		equal "$(last .verdict)" recursing
		contains "$(last .reason)" "$READY"
		equal "$(jq -rs '[.[].stacks[].frames[] | select(.repeats > 10)][0].function' \
			reports.json)" descend
		contains "$(functions)" "descend recurse_body "
		teardown
	done
}

@test "a deadlock is blocked, with the holder of each lock and the stack of each thread" {
	start_blocked unprivileged hang deadlock
	other=$(ps -L -o tid= -p "$JOB" | awk -v main="$JOB" '$1 != main { print $1 }')
	run -0 unprivileged stackpulse-stuck -i 0.05 -n 3 -g "$JOB"
	contains "$output" "] blocked: hang ($JOB) is in a deadlock: thread $JOB waits in futex()"
	[[ $output = *"held by thread $other, which waits in futex() for mutex "*"thread $JOB"* ]]
	contains "$output" "lock_left_then_right at $TESTS/workloads/hang.c:"
	contains "$output" "lock_right_then_left at $TESTS/workloads/hang.c:"
	# Taking the stacks is not mistaken for progress.
	equal "$(grep -c '^\[.*] blocked: ' <<<"$output")" 3
}

@test "a deadlock in another pid namespace is found" {
	need_root
	unshare --pid --fork true || skip "needs pid namespaces"
	start_blocked self unshare --pid --fork hang deadlock
	look
	contains "$(last .reason)" "hang ($(pgrep -P "$JOB")) is in a deadlock"
}

@test "a read on an empty pipe is blocked, and goes on unharmed after -g" {
	open_fifo
	start_blocked self sh -c 'exec hang read <fifo'
	look -g
	equal "$(last '[.verdict, .likely] | join(" ")')" "blocked false"
	equal "$(last .reason)" "hang ($JOB) waits in read() for $PWD/fifo (fd 0)"
	contains "$(functions)" "read_input main "
	echo >&7
	wait "$WAITER"
}

@test "-g does not interrupt a call that would fail after a stop, even with frame pointers" {
	cc -D_GNU_SOURCE -O0 -g -pthread -o unoptimized "$TESTS/workloads/hang.c"
	open_fifo
	start_blocked self sh -c 'exec ./unoptimized epoll <fifo'
	look -g
	contains "$(last .reason)" "for $PWD/fifo (fd 0)"
	contains "$(functions)" "await_event "
	echo >&7
	wait "$WAITER"

	read -r -u 7
	start_blocked self sh -c 'exec ./unoptimized read <fifo'
	look -g
	contains "$(functions)" "read_input main "
}

@test "a slow but healthy job is progressing, surely with its log and likely without" {
	start self hang slow log
	look -i 0.2 -g -l log
	equal "$(jq -r '[.verdict, .likely, (.stacks | length)] | join(" ")' reports.json | uniq)" \
		"progressing false 0"
	[[ $(last .log_line) =~ ^step\ [0-9]+$ ]]
	look -i 0.2 -n 1
	equal "$(last '[.verdict, .likely, .culprit_pid] | @json')" '["progressing",true,null]'
}

@test "in a tree, the culprit is the leaf that the others wait for" {
	open_fifo
	printf 'all:\n\t@hang read <fifo | cat | cat; true\n' >Makefile
	start_blocked self make
	both_cats_run() { [ "$(pgrep -c -x -s "$JOB" cat)" = 2 ]; }
	eventually both_cats_run
	eventually asleep
	look -n 3 -g
	equal "$(last .culprit_pid)" "$READY"
	equal "$(last '[.processes[] | select(.culprit or (.waiting | not)).name] | join(" ")')" \
		hang
	equal "$(last '[.processes[].name] | join(" ")')" "make sh hang cat cat"
	contains "$(last '.processes[3].reason')" "whose writing end is held by hang ($READY)"
	equal "$(jq -r '.stacks[].pid' reports.json)" "$READY"
}

@test "a parent and a child that wait for each other both get their stacks shown" {
	start_blocked self hang full-pipe
	look -g
	equal "$(last .culprit_pid)" "$READY"
	contains "$(last .reason)" "reading end is held by hang ($JOB), which in turn waits for it"
	equal "$(last '[.stacks[].pid] | join(" ")')" "$JOB $READY"
}

@test "a file lock is named with its holder, a socket with its address, a stop with its cure" {
	start_blocked self flock lock hang accept
	holder=$JOB
	look
	contains "$(last .reason)" "for the TCP socket on 127.0.0.1:$READY (fd "

	flock lock true 3>&- &
	waiter=$!
	eventually grep -q -- "-> .* $waiter " /proc/locks
	run -0 stackpulse-stuck -i 0.05 -n 1 "$waiter"
	contains "$output" "in flock() for a lock on $PWD/lock (fd 3), taken by flock ($holder)"

	kill -STOP "$(pgrep -P "$JOB")"
	eventually pgrep -r T -P "$JOB"
	look -g
	contains "$(last .reason)" "is stopped, and waits for SIGCONT"
	pgrep -r T -P "$JOB"
}

@test "another user's process gets a verdict, and a reason for what is missing" {
	need_root
	start_blocked self hang deadlock
	run -0 unprivileged stackpulse-stuck -i 0.05 -n 2 -g "$JOB"
	contains "$output" "] blocked: hang ($JOB)"
	contains "$output" "needs permission"
	contains "$output" "(no stack: ptrace was refused"
}

@test "a name finds its process, and lists them if there are several" {
	name=a-name-longer-than-the-kernels-$$
	cp "$SHARED/bin/hang" "$name"
	start_blocked self sh -c "./$name deadlock; true"
	run -0 stackpulse-stuck -i 0.05 -n 1 --format json "$name"
	equal "$(jq .culprit_pid <<<"$output")" "$READY"
	teardown

	start self sh -c "./$name accept & ./$name deadlock"
	two_run() { [ "$(pgrep -c -f "^./$name")" = 2 ]; }
	eventually two_run
	run -1 --separate-stderr stackpulse-stuck "$name"
	# shellcheck disable=SC2154 # Set by run.
	contains "$stderr" "2 processes are named '$name'"
	for pid in $(pgrep -f "^./$name"); do
		contains "$stderr" "$pid  ./$name "
	done
}

@test "watching ends with the process, and what it controls stays inert" {
	cp "$SHARED/bin/hang" $'\e[2Jx'
	printf 'bell\a \xff\xc2\x9b\n' >log
	start_blocked self $'./\e[2Jx' deadlock $'\e]0;title\a'
	stackpulse-stuck -i 0.05 -g -l log "$JOB" >out 2>err 3>&- &
	watcher=$!
	eventually grep -q lock_left_then_right out
	kill "$JOB"
	wait "$watcher"
	contains "$(<err)" "process $JOB has ended"
	contains "$(<out)" 'log: bell\x07 \xff'
	run -1 env LC_ALL=C grep '[^[:print:]]' out
}

@test "bad input to stackpulse-stuck gets its cause" {
	run -1 stackpulse-stuck 2147483647
	contains "$output" "there is no process 2147483647"
	run -1 stackpulse-stuck no-such-program
	contains "$output" "no running process is named 'no-such-program'"
	run -1 stackpulse-stuck -l missing $$
	contains "$output" "cannot open the log missing: No such file"
	run -1 stackpulse-stuck -l . $$
	contains "$output" "not a regular file"
	for arguments in "" "-i 0 1" "-i soon 1" "-n 0 1" "--format xml 1" "1 2"; do
		# shellcheck disable=SC2086 # Several words.
		run -2 stackpulse-stuck $arguments
	done
}

# The command itself spins, so that its stop is one that the recorder's own wait can see.
diagnoses_a_spinner() {
	start "$USER_KIND" sh -c "exec stackpulse-run -q --capture $CAPTURE \
		--stuck-after $((100 * SLOWDOWN))ms -- hang spin 2>err"
	eventually grep -q spin_forever err
	kill "$READY"
	wait "$WAITER"
	contains "$(<err)" "spinning (likely): hang ($READY)"
	equal "stackpulse-run: $(query "SELECT message FROM notes WHERE kind = 'stuck'")" \
		"$(sed -n '/no progress for/,$p' err)"
	equal "$(query 'SELECT state, exit_code FROM run')" "complete|0"
}

@test "--stuck-after prints and stores the stack of a spinner under every capture" {
	each_mode diagnoses_a_spinner
}

@test "--stuck-after reports each stall once, and the report survives a killed recorder" {
	open_fifo
	start self sh -c "exec stackpulse-run -q --stuck-after 100ms -- \
		sh -c 'hang read <fifo; hang deadlock' 2>err"
	eventually grep -q read_input err
	sleep 0.4
	equal "$(grep -c read_input err)" 1
	echo >&7
	eventually grep -q lock_right_then_left err
	stored() { query 'SELECT message FROM notes' | grep -q lock_right_then_left; }
	eventually stored
	teardown
	equal "$(query 'SELECT message FROM notes' | grep -cE 'read_input|lock_right_then_left')" 2
}

@test "--stuck-after watches what --wait-all waits for, and nothing of the recorder's" {
	start self sh -c "exec stackpulse-run -q --wait-all --stuck-after 100ms -- \
		sh -c 'hang spin &' 2>err"
	eventually grep -q spin_forever err
	kill "$READY"
	wait "$WAITER"
	equal "$(awk '/ pid state /, /^$/' err | tail -n 3 |
		awk 'NF { print $1, $2 }' | paste -sd ' ')" "pid state > $READY"
}

@test "--stuck-after says nothing of a slow but healthy job" {
	run -124 stackpulse-run -q --stuck-after 1s -- timeout 1.5 hang slow log
	[[ $output != *"no progress"* ]]
	equal "$(query "SELECT count(*) FROM notes WHERE kind = 'stuck'")" 0
}
