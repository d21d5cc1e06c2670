#!/usr/bin/env bats
# Whatever becomes of the recorder, the status is the command's and comes when the command ends.
# shellcheck disable=SC2016,SC2030,SC2031 # Inner shells expand; each test sets its own mode.
load common
load background

BUSY=': >started; until [ -e finish ]; do env true || exit; done; exit 7'

check_recorder_killed() {
	in_background sh -c 'exec stackpulse-run -q --capture "$0" -- sh -c "$1" 2>said' \
		"$CAPTURE" "$BUSY"
	eventually test -e started
	kill -KILL "$(recorder_pid)"
	touch finish
	job_ends_with 7
	contains "$(cat said)" "the recorder died (killed by SIGKILL)"
}

@test "a killed recorder leaves the command's status, and a line that says so" {
	each_mode check_recorder_killed
}

@test "any signal to the group, or to stackpulse-run alone, is the command's to handle" {
	local job='trap "echo got" "$0"; kill -s "$0" "${1:-$PPID}"; sleep 0.2 & wait; exit 4'
	for signal in XCPU PROF PWR RTMIN+3 SEGV; do
		run -4 setsid -w stackpulse-run -q -F 0 -- bash -c "$job" "$signal" 0
		equal "$signal $output" "$signal got"
		equal "$(query 'SELECT state, exit_code FROM run')" "complete|4"
	done
	run -4 stackpulse-run -q -F 0 -- bash -c 'trap "exit 4" PWR; kill -PWR $PPID; while :; do :; done'
}

@test "a stopped recorder holds no tracee" {
	USER_KIND=confined start_recording -- sh -c "$BUSY"
	eventually test -e started
	kill -STOP "$(recorder_pid)"
	touch finish
	job_ends_with 7
	equal "$(query 'SELECT state, exit_code FROM run')" "complete|7"
}

@test "a tracer that stands still lets go, and the recording says so" {
	need_root
	workload hold_thread
	CAPTURE=ptrace start_recording -- sh -c "$BUSY"
	eventually test -e started
	local thread
	thread=$(grep -lx trace "/proc/$(recorder_pid)"/task/*/comm | cut -d/ -f5)
	hold_thread "$thread"
	touch finish
	job_ends_with 7
	equal "$(query "SELECT state, kind FROM run, notes WHERE kind = 'stalled'")" \
		"interrupted|stalled"
}

@test "a command with handlers and timers of its own gets nothing from a dead recorder's timers" {
	workload own_signals
	touch finish
	own_signals handlers >expected
	rm finish ready
	USER_KIND=confined in_background sh -c 'exec stackpulse-run -q -- own_signals handlers >got'
	eventually test -e ready
	kill -KILL "$(recorder_pid)"
	touch finish
	job_ends_with 0
	diff expected got
}

@test "a write that the tracer was finishing ends whole after the recorder is killed" {
	need_command /usr/bin/python3
	cat >write.py <<-'END'
		import os, subprocess
		subprocess.Popen(["sh", "-c", "sleep 0.3; : >ended"])
		print(os.write(1, b"x" * 200000), file=open("written", "w"))
	END
	USER_KIND=confined start_recording -- sh -c \
		'/usr/bin/python3 write.py | { until [ -e finish ]; do sleep 0.01; done; wc -c >read; }'
	eventually test -e ended
	sleep 0.5
	kill -KILL "$(recorder_pid)"
	touch finish
	job_ends_with 0
	equal "$(cat written read | xargs)" "200000 200000"
}

serve_and_run() {
	exec 7<>/dev/fuse
	mount -i -t fuse -o fd=7,rootmode=40000,user_id=65534,group_id=65534 served mounted || exit
	exec setpriv --reuid=65534 --regid=65534 --clear-groups deny perf_event_open,bpf \
		timeout -s KILL 60 stackpulse-run -q "$@" -- sh -c '
		served_files real /dev/fd/7 & exec 7>&-
		seq 12 | xargs -P4 -I{} env mounted/split-{} 10 && ln -s x mounted/../link; status=$?
		kill -KILL $!; exit $status'
}

@test "a build that serves its own programs over FUSE finishes" {
	need_root
	[ -w /dev/fuse ] && unshare -m true || skip "needs FUSE and mount namespaces"
	workload served_files -lfuse3
	workload split
	workload deny
	mkdir real mounted
	for i in {1..12}; do cp "$SHARED/bin/split" "real/split-$i"; done
	export -f serve_and_run
	for option in --quiet --files; do
		rm -f link
		unshare -m bash -c 'serve_and_run "$0"' "$option"
		equal "$(query "SELECT count(*) FROM processes WHERE tool LIKE 'split-%'
			AND exit_code = 0 AND observed = 'full'")" 12
	done
}

@test "under gVisor, the status is the command's and the tree is recorded" {
	need_root
	need_command runsc
	local sandbox=(timeout 100 runsc --network=none --ignore-cgroups --root="$PWD/state" 'do')
	"${sandbox[@]}" true || skip "needs a kernel on which gVisor runs"
	! ldd "$SHARED/bin/stackpulse-run" | grep -q libasan || skip "needs a build without sanitizers"
	run -3 "${sandbox[@]}" sh -c 'stackpulse-run -q -- sh -c "sleep 0.2; env true; exit 3"; status=$?
		stackpulse-tree -C --status; exit $status'
	contains "$output" "sleep 0.2"
	contains "$output" "exit=3"
}
