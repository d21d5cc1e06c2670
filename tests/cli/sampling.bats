#!/usr/bin/env bats
# What perf and BPF sample: each process in proportion to its CPU time, and nothing else.
# shellcheck disable=SC2016,SC2317 # The workload's shells expand it, and each_mode calls functions.
load common
load background

# Prints the time that the samples of the matching processes stand for, in percent of a column.
sampled_percent() {
	query "SELECT 100 * (SELECT sum(weight) FROM samples WHERE process_id IN
		(SELECT id FROM processes WHERE $2)) / sum($1) FROM processes WHERE $2"
}

@test "a process that forks often gets the samples that its CPU time calls for" {
	workload forker
	check() {
		perf_allowed "$USER_KIND" || { skip_mode "needs perf" && return; }
		# The forker is a child, since the kernel treats the events of the command itself apart.
		record "${SLOWER_SAMPLES[@]}" -- sh -c 'forker 600 $((400 * SLOWDOWN)) >spun_ns; :'
		between "$(query "SELECT 100 * sum(weight) / $(cat spun_ns) FROM samples
			WHERE stack_id IN (SELECT stack_id FROM stack_frames WHERE function = 'spin')")" 80 125
	}
	each_mode check bpf unprivileged:ptrace self:proc
}

@test "under bpf, processes of under a millisecond are sampled too" {
	check() {
		record "${SLOWER_SAMPLES[@]}" -- sh -c 'for i in $(seq 500); do /bin/true; done'
		between "$(sampled_percent cpu_ns 'depth = 1')" 80 125
	}
	each_mode check bpf
}

@test "under bpf, nothing of a busy process outside the tree reaches the recording" {
	check() {
		cp /bin/sh outsider-sh
		cp /bin/true outsider-true
		in_background ./outsider-sh -c 'while :; do ./outsider-true; : >outsider-file; done'
		record --files --off-cpu -- sh -c 'sleep 0.3; :'
		kill "$JOB"
		equal "$(query 'SELECT group_concat(tool) FROM processes')" sh,sleep
		between "$(query 'SELECT count(*) FROM samples')" 0 \
			"$(query 'SELECT 10 + sum(cpu_ns) / 500000 FROM processes')"
		equal "$(query 'SELECT lost_records FROM run')" 0
		run -1 grep -c outsider run.db
	}
	each_mode check bpf
}

@test "under bpf, a stranger who takes a pid of the tree is not recorded" {
	check() {
		cp /bin/sh outsider
		mkfifo pid finished
		unshare -pf --mount-proc sh -c '
			stackpulse-run -q -- sh -c "sh -c \"echo \\$\\$\" >seen; cat seen >pid; read -r _ <finished" &
			read -r pid <pid
			# A short-lived thread of the recorder may take the pid first.
			for _ in $(seq 100); do
				echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
				./outsider -c "echo \$\$ >taken; [ \$\$ = $pid ] || exit
					i=0; while [ \$((i += 1)) -lt 50000 ]; do :; done" && break
				sleep 0.01
			done
			echo >finished
			wait'
		equal "$(cat taken)" "$(cat seen)"
		equal "$(query "SELECT count(*) FROM processes WHERE pid = $(cat taken)")" 1
		run -1 grep -c outsider run.db
	}
	each_mode check bpf
}

@test "a list of online CPUs that lxcfs has invented hides no work" {
	need_root
	[ "$(nproc)" -gt 1 ] || skip "needs two CPUs"
	workload forker
	check() {
		local last list
		last=$(taskset -cp $$ | grep -oE '[0-9]+$')
		for list in 0 0,4000-4003; do
			echo "$list" >online
			unshare -m sh -c 'mount --bind online /sys/devices/system/cpu/online && exec "$@"' sh \
				taskset -c 0 stackpulse-run -qf --capture "$CAPTURE" -- \
				taskset -c "$last" sh -c 'forker 100 >/dev/null; :'
			equal "$(query "SELECT count(*) FROM processes WHERE tool = 'forker'")" 101
			between "$(query "SELECT count(*) FROM stack_frames WHERE function = 'spin'")" 1 9999
		done
	}
	each_mode check self:bpf self:proc
}

@test "in a time namespace, processes count once, at their times, and frames have names" {
	need_root
	unshare -T --fork true || skip "needs time namespaces"
	workload forker
	check() {
		local offset
		words_for "$USER_KIND"
		for offset in 100000 -2; do
			unshare -T --monotonic "$offset" --boottime 777 --fork "${AS_USER[@]}" \
				stackpulse-run -qf --capture "$CAPTURE" -- sh -c 'forker 1 60000 >/dev/null; :'
			equal "$(query 'SELECT count(*), sum(start_ns BETWEEN 0 AND end_ns AND
				end_ns <= (SELECT wall_ns + 1e8 FROM run)) FROM processes')" '3|3'
			between "$(query "SELECT count(*) FROM stack_frames WHERE function = 'spin'")" 1 9999
		done
	}
	each_mode check
}

@test "a wait ends when the thread is woken, not when it gets a CPU" {
	local cpu
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	check() {
		[ -z "$(mode_lacks self:bpf)" ] || { skip_mode "needs BPF" && return; }
		in_background taskset -c "$cpu" sh -c 'while :; do :; done'
		record --off-cpu -- taskset -c "$cpu" chrt -b 0 \
			perl -e 'select undef, undef, undef, 0.001 for 1..60'
		kill "$JOB"
		between "$(query 'SELECT queued_ns / 1000000 FROM processes')" 20 1e9
		between "$(query 'SELECT ((SELECT sum(wait_ns) FROM waits) + queued_ns + cpu_ns) * 100 /
			(end_ns - start_ns) FROM processes')" 60 105
	}
	each_mode check self:bpf self:ptrace
}
