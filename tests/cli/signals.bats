#!/usr/bin/env bats
# Signals and job control reach the command as they do without the recorder.
load common
load background

setup() {
	common_setup
	workload signals
}

got() {
	equal "$(xargs <got)" "$1"
}

start_signals() {
	start_recording -- signals "$@"
	eventually test -s ready
	read -r COMMAND _ <ready
}

# The recorder handles signals in turn, so once this one is through, so is any double.
flush_signals() {
	kill -USR1 "$JOB"
	eventually grep -q USR1 got
}

check_forwarding() {
	start_signals
	kill -TERM "$JOB"
	eventually got TERM
	kill -HUP "$JOB"
	eventually got "TERM HUP"
	kill -TERM -- "-$JOB"
	eventually got "TERM HUP TERM"
	kill -INT -- "-$JOB"
	eventually got "TERM HUP TERM INT"
	sleep 0.1
	flush_signals
	got "TERM HUP TERM INT USR1"
	touch finish
	job_ends_with 3
	equal "$(query 'SELECT state, exit_code FROM run')" "interrupted|3"
	equal "$(query 'SELECT tool, exit_code FROM processes')" "signals|3"
}

@test "a signal to the recorder or to its group reaches the command once" {
	each_mode check_forwarding
}

@test "a command in a process group of its own still gets the group's signals" {
	start_signals own-group
	kill -INT -- "-$JOB"
	eventually got INT
	touch finish
	job_ends_with 3
}

@test "an ignored SIGHUP does not interrupt the recording" {
	run -0 nohup stackpulse-run -q -- sh -c "kill -HUP \$PPID; sleep 0.1"
	equal "$(query 'SELECT state FROM run')" complete
}

check_second_interrupt() {
	start_signals
	kill -INT -- "-$JOB"
	eventually got INT
	flush_signals
	sleep 0.1
	kill -INT -- "-$JOB"
	job_ends_with 130
	is_untraced "$COMMAND"
	eventually got "INT USR1 INT"
	touch finish
	equal "$(query 'SELECT state FROM run')" interrupted
}

@test "a second Ctrl-C ends the recorder while the command lives" {
	each_mode check_second_interrupt
}

@test "a signal that comes twice, as timeout sends it, still leaves a whole recording" {
	in_background signals
	local target=$JOB
	eventually test -s ready
	start_recording --pid "$target"
	eventually test -s run.db
	for _ in {1..20}; do kill -INT "$JOB" 2>/dev/null || break; done
	job_ends_with 0
	touch finish
	equal "$(query 'SELECT state FROM run')" complete
}

@test "a signal ends --wait-all once the command has gone" {
	start_recording --wait-all -- sh -c 'signals & exit 4'
	eventually test -s ready
	read -r orphan _ <ready
	eventually grep -q "^PPid:.$JOB$" "/proc/$orphan/status"
	kill -TERM "$JOB"
	job_ends_with 4
	touch finish
	equal "$(query 'SELECT state FROM run')" interrupted
}

check_stop_of_command() {
	start_signals
	kill -STOP "$COMMAND"
	eventually state_is "$COMMAND" Tt
	touch finish
	sleep 0.1
	state_is "$COMMAND" Tt
	kill -CONT "$COMMAND"
	job_ends_with 3
}

@test "the command can be stopped and continued behind the recorder's back" {
	each_mode check_stop_of_command
}

@test "a stop and a continue sent to the recorder alone are passed on" {
	start_signals
	kill -TSTP "$JOB"
	eventually state_is "$JOB" T
	got TSTP
	kill -CONT "$JOB"
	eventually got "TSTP CONT"
	touch finish
	job_ends_with 3
}

type_in() {
	printf '%b' "$1" >&8
}

check_terminal() {
	mkfifo -m 666 keys
	exec 8<>keys
	in_background sh -c "SHELL=/bin/sh exec script -qfec 'bash --norc -i' /dev/null <keys >screen 8>&-"
	type_in "stackpulse-run -q --capture $CAPTURE -- sh -c 'tty >tty; head -n 1 >line; exec signals'\n"
	eventually test -s tty
	contains "$(cat tty)" /dev/pts/
	type_in 'typed\n'
	eventually test -s ready
	equal "$(cat line)" typed
	type_in '\032'
	eventually grep -q Stopped screen
	got TSTP
	type_in 'fg; exit\n'
	eventually got "TSTP CONT"
	type_in '\003'
	eventually got "TSTP CONT INT"
	touch finish
	job_ends_with 3
	got "TSTP CONT INT"
	equal "$(query 'SELECT state FROM run')" interrupted
}

@test "on a terminal, typing, Ctrl-Z, fg and Ctrl-C work" {
	need_command script
	each_mode check_terminal
}
