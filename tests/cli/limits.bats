#!/usr/bin/env bats
# What a recording says of its cgroup, and of processes that no source could see.
# shellcheck disable=SC2016,SC2317 # Scripts for the inner shell; each_mode calls the functions.

load common

@test "the CPU quota, the time throttled and the memory limit are stored and shown" {
	need_cgroups
	workload split
	run -0 limited --cpus 0.2 --memory 300M confined stackpulse-run -- split 100
	contains "$output" "limits: "
	equal "$(query "SELECT cpu_quota, memory_limit_bytes, oom_kills, throttled_ns > 0, oom_killed
		FROM run, processes")" "0.2|$((300 << 20))|0|1|0"
}

@test "a process that the OOM killer ended is marked, and one that was sent SIGKILL is not" {
	need_cgroups
	check() {
		limited --memory 200M record -F 0 -- sh -c 'sh -c "kill -KILL \$\$" before; sleep 0.5
			tail /dev/zero; sleep 0.5; sh -c "kill -KILL \$\$" after; exit 0' 2>/dev/null
		equal "$(query "SELECT tool, oom_killed, oom_kills FROM processes, run
			WHERE processes.signal = 9 ORDER BY id" | xargs)" "sh|0|1 tail|1|1 sh|0|1"
	}
	each_mode check confined self:bpf
}

@test "under ptrace alone, a child made with CLONE_UNTRACED is found, or its CPU time is missed aloud" {
	workload untraced_child
	USER_KIND=confined record -- untraced_child $((700 * SLOWDOWN)) 2>/dev/null
	equal "$(query "SELECT parent_id, observed FROM processes" | xargs)" "NULL|full 1|partial"
	USER_KIND=confined record -- untraced_child 2 100 2>/dev/null
	contains "$(query "SELECT message FROM notes WHERE kind = 'missing'")" "belongs to no recorded process"
	USER_KIND=confined record -- sh -c 'for _ in $(seq 100); do /bin/true; done' 2>/dev/null
	equal "$(query "SELECT count(*) FROM notes WHERE kind = 'missing'")" 0
}
