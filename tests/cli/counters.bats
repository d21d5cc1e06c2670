#!/usr/bin/env bats
# --counters, --event and --off-cpu.

load common

setup() {
	common_setup
	perf_allowed unprivileged || need_root
}

# pmu_has PATTERN: whether a PMU has an event of such a name. QEMU's counts cycles alone.
pmu_has() {
	compgen -G "/sys/bus/event_source/devices/*/events/$1" >/dev/null
}

# count NAME CONDITION
count() {
	query "SELECT value FROM counters JOIN processes p ON p.id = process_id
		WHERE name = '$1' AND $2"
}

@test "a child's page faults are in its own row, and not in its parent's" {
	workload touch_pages
	check() {
		perf_allowed "$USER_KIND" || { skip_mode "needs perf" && return; }
		faults=$(record --counters page-faults -- sh -c 'sh -c "touch_pages 10000; :"; :')
		between "$(count page-faults "tool = 'touch_pages'")" 10000 $((faults + 20))
		between "$(count page-faults "depth = 1")" 1 1000
		between "$(count page-faults "depth = 0")" 1 1000

		record --counters faults -- touch_pages 10000
		between "$(count page-faults "depth = 0")" 10000 $((faults + 20))
	}
	each_mode check
}

@test "each of many short processes at once has its own exact counts" {
	workload touch_pages
	# shellcheck disable=SC2016 # For the inner shell.
	record -F $((999 / SLOWDOWN)) --counters page-faults,minor-faults -- sh -c '
		for a in 1 2 3 4 5 6 7 8; do
			for b in $(seq 25); do touch_pages $((b % 3 * 300)); done &
		done; wait' >/dev/null
	equal "$(query "SELECT count(*), sum(value - (argv ->> 1) BETWEEN 1 AND 250), sum(scaled)
		FROM counters JOIN processes p ON p.id = process_id WHERE tool = 'touch_pages'")" \
		"400|400|0"
	equal "$(query "SELECT lost_records FROM run")" 0
}

@test "hardware counters count where there is a PMU" {
	pmu_has 'inst*' || skip "needs a PMU that counts instructions"
	workload split
	record --counters instructions,cycles -- sh -c 'split 100; :'
	between "$(count instructions "tool = 'split'")" 1e7 1e10
	between "$(count instructions "tool = 'sh'")" 1e4 1e7
}

@test "cycles are counted and sampled where there is a PMU" {
	pmu_has 'cpu?cycles' || skip "needs a PMU"
	workload split
	record --counters cycles -- sh -c "split $((100 * SLOWDOWN)); :"
	between "$(count cycles "tool = 'split'")" 1e7 1e10
	between "$(count cycles "tool = 'sh'")" 1e4 "$(count cycles "tool = 'split'")"
	record -e cycles -- split $((100 * SLOWDOWN))
	equal "$(query "SELECT function FROM functions ORDER BY self_samples DESC LIMIT 1")" burn_ms
}

@test "a counter that the machine lacks is an error before the command starts" {
	! pmu_has 'cpu?cycles' || skip "needs a machine without a PMU"
	run -125 stackpulse-run --counters page-faults,instructions -- touch ran
	contains "$output" "cannot count instructions"
	run -125 stackpulse-run -e cycles -- touch ran
	contains "$output" "cannot sample cycles"
	equal "$(ls)" ""
}

@test "-e samples another event, weighted by its count" {
	workload touch_pages
	record -e page-faults -- touch_pages 30000
	equal "$(query "SELECT event FROM run")" page-faults
	equal "$(query "SELECT function FROM samples GROUP BY 1 ORDER BY sum(weight) DESC LIMIT 1")" touch
	between "$(query "SELECT sum(weight) FROM samples")" 10000 60000
}

@test "--off-cpu records where threads block, weighted by the wait" {
	need_root
	workload split
	record --off-cpu -- sh -c 'split 100 & split 100 & sleep 0.3; wait'
	between "$(query "SELECT sum(wait_ns) / 1e6 FROM waits WHERE tool = 'sleep' AND stack_id IN
		(SELECT stack_id FROM stack_frames WHERE function LIKE '%nanosleep%')")" 290 \
		"$(query "SELECT wall_ns / 1e6 FROM processes WHERE tool = 'sleep'")"
	equal "$(query "SELECT count(*) FROM waits JOIN stack_frames USING (stack_id)
		WHERE function = 'spin' AND tool = 'split'")" 0
}

@test "--off-cpu without the privilege is an error with a remedy" {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 2 ] || skip "needs perf_event_paranoid 2"
	run -125 unprivileged stackpulse-run --off-cpu -- touch ran
	contains "$output" "perf_event_paranoid"
	equal "$(ls)" ""
}
