#!/usr/bin/env bats
# The recording's file: what it replaces, and what becomes of it when things go wrong.
# shellcheck disable=SC2317 # each_mode calls the functions.

load common

teardown() {
	touch "$BATS_TEST_TMPDIR"/work/{go,over}
}

has_rows() {
	[ "$(query "SELECT count(*) FROM $1")" -gt 0 ]
}

# refused MESSAGE OPTION...: the recorder exits 125 with that message, and runs nothing.
refused() {
	run -125 --separate-stderr as "${USER_KIND:-self}" stackpulse-run "${@:2}" -- touch ran
	# shellcheck disable=SC2154 # Set by run.
	contains "$stderr" "$1"
	[ ! -e ran ]
}

@test "a recording is one private file, with a closing summary and no environment" {
	umask 0
	SECRET=hunter2 run -0 --separate-stderr stackpulse-run -- echo hello
	equal "$output" hello
	contains "$stderr" "exit 0, "
	contains "$stderr" "coverage: 100% of command lines"
	contains "$stderr" "stackpulse-tree --summary run.db"
	equal "$(stat -c '%n %a' run*)" "run.db 600"
	run -1 grep -q hunter2 run.db
	equal "$(query "PRAGMA integrity_check")" ok
	equal "$(query "SELECT command, cwd, kernel, cpus, length(run_id),
		abs(unixepoch(started_at) - unixepoch()) < 600 FROM run")" \
		"echo hello|$PWD|$(uname -r)|$(nproc)|36|1"
}

@test "a name ending in .zst is written compressed" {
	record -o run.db.zst -- echo first
	record -o run.db.zst -- echo second
	equal "$(stat -c '%n %a' run* | xargs)" "run.db.zst 600 run.db.zst.old 600"
	zstd -qd run.db.zst
	equal "$(query "SELECT command, state FROM run")" "echo second|complete"
}

@test "-F 0 records the tree alone" {
	workload split
	check() {
		record -F 0 -- split 30
		equal "$(query "SELECT sampler, event, frequency_hz, tool, samples, cpu_ns > 25e6
			FROM run, processes")" "none|NULL|0|split|0|1"
	}
	each_mode check
}

@test "the default rate yields to the kernel's limit, and a rate that was asked for does not" {
	need_root
	unshare --mount true || skip "needs mount namespaces"
	echo 250 >limit
	limited() {
		# shellcheck disable=SC2016 # For the inner shell.
		unshare --mount sh -c 'mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate &&
			exec stackpulse-run -q "$@" -- true' sh "$@"
	}
	run -0 limited
	contains "$output" "sampling at 250 Hz"
	equal "$(query "SELECT sampler, frequency_hz FROM run")" "perf|250"
	run -125 limited -F 999
	contains "$output" "no more than 250 Hz"
}

@test "an earlier recording is kept as .old, and any other file is refused without -f" {
	record -- echo first
	record -- echo second
	equal "$(query "SELECT command FROM run" run.db.old)" "echo first"

	echo precious | tee notes.txt >run.db.old
	sqlite3 other.db 'CREATE TABLE t (x)'
	refused "notes.txt exists and is not a recording" -o notes.txt
	refused "other.db exists and is not a recording" -o other.db
	refused "run.db.old exists and is not a recording"
	equal "$(cat notes.txt run.db.old | xargs)" "precious precious"
	equal "$(query "SELECT command FROM run")" "echo second"

	record -f -o notes.txt -- true
	equal "$(query "SELECT command FROM run" notes.txt)" true
}

@test "an output that cannot be written is refused before the command starts" {
	USER_KIND=unprivileged
	mkdir -m 555 closed
	refused "Permission denied" -o closed/run.db
	refused "No such file or directory" -o missing/run.db
	refused "not a regular file" -f -o closed
	refused "not a regular file" -f -o /dev/null
}

@test "another user's file is never overwritten" {
	need_root
	record -- echo mine
	chmod 666 run.db
	USER_KIND=unprivileged refused "belongs to another user" -f
	equal "$(query "SELECT command FROM run")" "echo mine"
}

@test "a nonsense option gets one clear message, and leaves the earlier recording alone" {
	record -- echo first
	refused "--frequency" -F fast
	refused "--frequency" -F -1
	refused "--stack-size" --stack-size 1G
	refused "auto, bpf, ptrace" --capture magic
	refused "no event 'cycels'" --counters cycels
	refused "--duration goes with --pid" --duration 1s
	refused "not both" --pid 1
	refused "--files needs" --files --capture proc
	refused "missing" --debug-dir missing
	refused "unrecognized option" --nonsense
	run -125 stackpulse-run
	contains "$output" "no command"
	equal "$(echo run*):$(query "SELECT command FROM run")" "run.db:echo first"
}

@test "a mode that is asked for by name and is denied is an error" {
	without_leak_checks
	workload deny
	for denial in bpf:--capture=bpf ptrace:--capture=ptrace perf_event_open:--capture=proc \
		perf_event_open:--sampler=perf ptrace:--sampler=ptrace bpf,ptrace,perf_event_open:-q; do
		run -125 deny "${denial%:*}" stackpulse-run "${denial#*:}" -- touch ran
		contains "$output" "hint: "
		equal "$(ls)" ""
	done
}

@test "without bpf and ptrace, auto falls back to proc and says so in one line" {
	perf_allowed self || skip "needs perf"
	without_leak_checks
	workload deny
	run -0 deny bpf,ptrace stackpulse-run -q -- true
	equal "${#lines[@]}" 1
	contains "$output" "no exit statuses"
	equal "$(query "SELECT capture, cmdline FROM run, processes")" "proc|true"
}

@test "a recording in progress can be read, refuses a second recorder, and outlasts a reader" {
	record -- sh -c 'until [ -e go ]; do sleep 0.05; done' 3>&- &
	recorder=$!
	eventually has_rows processes
	equal "$(query "SELECT state, end_ns FROM run, processes WHERE id = 1")" "recording|NULL"
	refused "in use by another recorder" -f

	sqlite3 run.db "BEGIN; SELECT count(*) FROM processes" \
		".shell touch go; until [ -e over ]; do sleep 0.05; done" 3>&- &
	wait "$recorder"
	touch over
	wait $!
	equal "$(query "SELECT state FROM run")" complete
	equal "$(echo run*)" run.db
}

@test "a killed recorder leaves the build running, and all but the last two seconds" {
	check() {
		# shellcheck disable=SC2016 # For the inner shell.
		record -- sh -c 'sleep 0.1; sleep 2; kill -KILL $PPID; sleep 0.1; /bin/true && touch done' ||
			echo "$?" >status
		eventually test -e 'done'
		equal "$(cat status)" 137
		equal "$(query "PRAGMA integrity_check")" ok
		equal "$(query "SELECT state, end_ns > 0 FROM run, processes WHERE cmdline = 'sleep 0.1'")" \
			"recording|1"
		record -- true
		equal "$(query "SELECT count(*) FROM processes" run.db.old)" 3
	}
	each_mode_at_once check
}

@test "a recorder that is stopped counts what it loses, and misattributes nothing" {
	perf_allowed self || skip "needs perf"
	workload split
	check() {
		# shellcheck disable=SC2016 # For the inner shell.
		record -F $((2000 / SLOWDOWN)) -- sh -c 'recorder=$(pgrep -P $PPID -x stackpulse-run)
			kill -STOP $recorder; split $((150 * SLOWDOWN))
			for i in $(seq 1500); do /bin/true; done
			split $((200 * SLOWDOWN)) & sleep 0.05; kill -CONT $recorder; wait'
		between "$(query "SELECT lost_records FROM run")" 1 1e9
		equal "$(query "SELECT DISTINCT tool FROM samples WHERE module LIKE '%/split'")" split
		equal "$(query "SELECT count(*) FROM samples WHERE tool = 'split' AND module LIKE '%sh'")" 0
		equal "$(query "SELECT count(*) FROM processes WHERE end_ns IS NULL")" 0
	}
	# Under ptrace, the stand-in continues the recorder at once.
	each_mode_at_once check bpf proc
}

@test "when the disk fills, the build finishes and what was committed opens" {
	need_root
	unshare --mount true || skip "needs mount namespaces"
	mkdir small
	cat >build <<-'END'
		until [ "$(sqlite3 -readonly small/run.db 'SELECT count(*) FROM execs')" -gt 0 ]; do
			sleep 0.1
		done
		cat /dev/zero >small/filler 2>/dev/null
		for i in $(seq 20); do /bin/true "$(printf '%050000d' "$i")"; done
		exit 7
	END
	# shellcheck disable=SC2016 # For the inner shell.
	run -7 unshare --mount sh -c 'mount -t tmpfs -o size=2m none small
		stackpulse-run -o small/run.db -- sh build; status=$?
		stackpulse-tree small/run.db >tree && cp small/run.db* . && exit $status'
	equal "$(grep -c 'cannot write small/run.db: .*full' <<<"$output")" 1
	contains "$(cat tree)" sh
	equal "$(query "PRAGMA integrity_check")" ok
	equal "$(query "SELECT state != 'complete', cmdline FROM run, processes WHERE id = 1")" \
		"1|sh build"
}

@test "the recording is there at the end even if the build deletes it, or its directory" {
	record -- sh -c 'rm run.db*; /bin/true after'
	equal "$(stat -c '%n %a' run*)" "run.db 600"
	equal "$(query "SELECT state, max(cmdline = '/bin/true after') FROM run, execs")" "complete|1"

	mkdir -p out/logs
	record -o out/logs/run.db.zst -- rm -r out
	zstd -qdf out/logs/run.db.zst -o run.db
	equal "$(query "SELECT state, command FROM run")" "complete|rm -r out"
}

@test "a file that the build puts in the recording's place is not lost" {
	run -0 record -- sh -c 'rm run.db*; echo product >run.db'
	equal "$(cat run.db)" product
	equal "$(query "SELECT state FROM run" "${output##*the recording is in }")" complete
}

@test "work handed to a server that was already running gets a note that suggests --pid" {
	workload server
	server serve socket 3>&- &
	eventually test -S socket
	run stackpulse-run -- server ask socket
	kill $!
	contains "$output" "outside the tree"
	contains "$(query "SELECT message FROM notes WHERE kind = 'outside'")" "--pid $!"

	cp /bin/true gradlew
	record -- ./gradlew
	contains "$(query "SELECT message FROM notes WHERE kind = 'outside'")" "gradlew handed work"
	record -- sleep 0.3
	equal "$(query "SELECT count(*) FROM notes WHERE kind = 'outside'")" 0
}
