#!/usr/bin/env bats
# stackpulse-analyze timeline and memory, and the totals of sources.
load common
load schedule

@test "the timeline holds all CPU time, and finds where the build slept" {
	record -F 0 -- sh -c 'job first 300; sleep 1; job last 300'
	between "$(report timeline 'map(.busy_cpus * .wall_ns) | add')" 6e8 7.5e8
	equal "$(report timeline 'map(select(.kind == "idle")) | max_by(.wall_ns).what')" "sleep 1"
	contains "$(report timeline '.[] | select(.kind == "serial") | .what')" "job last 300"
}

phases() {
	invent <<-EOF
		1 0 0 10000 0 1 make -j4
		2 1 0 2000 2000 100 generate
		3 1 2000 6000 4000 200 cc a
		4 1 2000 6000 4000 300 cc b
		5 1 2000 6000 4000 400 cc c
		6 1 6000 7000 0 1 sleep
		7 1 7000 10000 3000 500 ld
	EOF
}

@test "each stretch has its kind, its load and what ran in it" {
	phases
	equal "$(report timeline '.[] | .kind, .end_ns / 1e9, (.busy_cpus | round), .what')" \
		"serial 2 1 generate parallel 6 3 make: 3 processes, chiefly cc idle 7 0 sleep serial 10 1 ld"
	equal "$(report timeline '.[].busy_cpus' --slices 5)" "1 3 3 0.5 1"
	equal "$(report timeline '.[].busy_cpus' --slices 2 --from 4s --to 8s --tool cc)" "3 0"
}

@test "the chart is ASCII in a pipe, and fits a terminal" {
	phases
	run -0 stackpulse-analyze timeline
	equal "${lines[0]}" "1.7 of 4 CPUs busy over 10.00 s."
	equal "${lines[3]}" "         |              ###########################"
	need_command script
	run -0 env LC_ALL=C.UTF-8 NO_COLOR=1 script -qec \
		'stty cols 60; stackpulse-analyze timeline' /dev/null
	contains "$output" "████"
	between "$(tr -d '\r' <<<"$output" | LC_ALL=C.UTF-8 wc -L)" 50 60
}

@test "readings place CPU time and memory within a process's life" {
	invent <<<"1 0 0 10000 1000 300 late"
	sqlite3 run.db "INSERT INTO gauge VALUES (1, 100000000, 0, 100 << 20),
		(1, 8000000000, 0, 200 << 20), (1, 9000000000, 1000000000, 50 << 20)"
	equal "$(report timeline '.[].busy_cpus' --slices 5)" "0 0 0 0 0.5"
	equal "$(report memory '.[].rss_bytes / 1048576' --slices 10)" \
		"100 100 100 100 100 100 100 100 300 50"
}

@test "memory gives the peak, who was alive at it, and the -j that fits" {
	phases
	equal "$(report memory '.[0] | .peak_bytes / 1048576, .peak_ns / 1e9')" "901 2"
	equal "$(report memory '.[].cmdline')" "cc c cc b cc a make -j4"
	equal "$(report memory '.[0].safe_jobs' --budget 1201M)" 3
	equal "$(report memory '.[0].safe_jobs' --budget 1200M)" 2
	says "The largest safe -j for 1.0 GiB is 2" memory --budget 1G
	says "No -j fits" memory --budget 400M
	says "Any -j fits" memory --budget 2G
	says "summed RSS" memory
}

one_after_another() {
	record -F 0 -- sh -c 'job small 50 40; job large 50 80'
	between "$(report memory '.[0].peak_bytes / 1048576')" 78 115
	equal "$(report memory '.[0].cmdline')" "job large 50 80"
}

@test "the peak of real processes that run one after another is not their sum" {
	each_mode one_after_another bpf ptrace
}

@test "a script that runs itself through make counts its wall time once in sources" {
	printf '#!/bin/sh\n[ -n "$*" ] || make -s\nsleep 0.2\n' >script
	chmod +x script
	echo 'all: ; ./script inner' >Makefile
	record -F 0 -- ./script
	equal "$(report sources '.[].wall_ns')" "$(query 'SELECT wall_ns FROM processes WHERE id = 1')"
}
