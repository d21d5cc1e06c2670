#!/usr/bin/env bats
# stackpulse-run --pid.
# shellcheck disable=SC2317 # each_mode calls the functions.

load common

teardown() {
	find "$BATS_TEST_TMPDIR/work" -type d -exec touch {}/go \;
}

# Fails in the modes in which Yama keeps this user from tracing what is not its own child.
may_attach() {
	[ "$CAPTURE" != ptrace ] || [ "$USER_KIND:$(id -u)" = self:0 ] ||
		[ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ]
}

# start SCRIPT: runs it in the background as the mode's user, and sets $target to its pid.
start() {
	as "${USER_KIND:-self}" sh -c "echo \$\$ >pid.new; mv pid.new pid; $1" 3>&- &
	eventually test -e pid
	target=$(cat pid)
}

@test "attaching in the middle of make -j2 gives the ancestors, the running steps and later ones" {
	workload split
	check() {
		may_attach || { skip_mode "Yama forbids attaching" && return; }
		cat >Makefile <<-EOF
			all: a b
			a b:; split $((100 * SLOWDOWN)); touch \$@.ready; \\
			until [ -s run.db ]; do sleep 0.02; done; split 120
		EOF
		start 'exec make -s -j2'
		eventually test -e a.ready -a -e b.ready
		record --pid "$target"
		equal "$(query "SELECT attached_pid, command, state FROM run")" "$target|make -s -j2|complete"
		equal "$(query "SELECT tool, depth, start_ns < -90e6, cpu_ns < 90e6 * $SLOWDOWN, end_ns > 0
			FROM processes WHERE depth < 2" | xargs)" "make|0|1|1|1 sh|1|1|1|1 sh|1|1|1|1"
		equal "$(query "SELECT cmdline, depth, start_ns > 0 FROM processes WHERE tool = 'split'" |
			xargs)" "split 120|2|1 split 120|2|1"
		between "$(query "SELECT count(DISTINCT process_id) FROM samples JOIN stack_frames f
			USING (stack_id) WHERE f.function = 'heavy'")" 2 2
		equal "$(query "SELECT count(*) - count(DISTINCT pid) FROM processes")" 0
	}
	each_mode_at_once check
}

@test "a running program has named stacks, counts once, and is left as it was" {
	workload split
	check() {
		may_attach || { skip_mode "Yama forbids attaching" && return; }
		start "exec split $((60000 * SLOWDOWN))"
		eventually grep -q ' (split) R \([^ ]* \)\{10\}[1-9][0-9]' "/proc/$target/stat"
		record --pid "$target" --duration $((400 * SLOWDOWN))ms
		status=$(grep -E '^(State|TracerPid)' "/proc/$target/status" | xargs)
		kill "$target"
		equal "$status" "State: R (running) TracerPid: 0"
		equal "$(query "SELECT tool, end_ns, cpu_ns < 1.05 * r.wall_ns, r.wall_ns >= 400e6
			FROM processes, run r")" "split|NULL|1|1"
		equal "$(query "SELECT function FROM functions ORDER BY self_samples DESC LIMIT 1")" burn_ms
		between "$(query "SELECT 1.0 * sum(weight) / cpu_ns FROM samples, processes")" 0.5 1.5
	}
	each_mode check
}

@test "a child that is found between its fork and its exec has one exec" {
	check() {
		may_attach || { skip_mode "Yama forbids attaching" && return; }
		mkfifo -m 666 gate
		start '(: >forked; read -r _ <gate; exec sleep 0.3); :'
		eventually test -e forked
		record --pid "$target" 3>&- &
		eventually test -s run.db
		echo >gate
		wait $!
		equal "$(query 'SELECT e.cmdline FROM execs e JOIN processes p ON p.id = e.process_id
			WHERE depth = 1')" 'sleep 0.3'
	}
	each_mode_at_once check bpf ptrace
}

@test "attaching to a tree that forks all the time counts nothing twice, and Ctrl-C ends it" {
	check() {
		may_attach || { skip_mode "Yama forbids attaching" && return; }
		# shellcheck disable=SC2016 # For the inner shell.
		start 'i=0; until [ -e go ]; do /bin/true $((i += 1)); done'
		as "$USER_KIND" timeout --preserve-status -s INT "$SLOWDOWN" \
			stackpulse-run -q --capture "$CAPTURE" --pid "$target"
		touch go
		equal "$(query "SELECT state, count(*) > 2, count(*) - count(DISTINCT pid),
			sum(parent_id IS NULL), (SELECT max(seq) FROM execs) FROM run, processes")" \
			"complete|1|0|1|1"
	}
	each_mode_at_once check
}

@test "a missing pid and another user's process get errors that say so" {
	run -125 stackpulse-run --pid 2147483647
	contains "$output" "no process"
	need_root
	run -125 unprivileged stackpulse-run --pid $$
	contains "$output" "another user"
	equal "$(ls)" ""
}
