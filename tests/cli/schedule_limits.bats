#!/usr/bin/env bats
# The reports on a build's schedule, in a container and beside other work.
# shellcheck disable=SC2016 # make expands what is in single quotes.
load common
load schedule

@test "under a quarter of a CPU, the advice is about the quota and not about -j" {
	need_cgroups
	# Each job outlasts several of the quota's periods, so that one pause cannot decide the result.
	printf 'all: a b c d\na b c d: ; job $@ 200\n' >Makefile
	USER_KIND=confined limited --cpus 0.25 record -F 0 -- make -s
	equal "$(report advice '.[].kind')" throttled
	equal "$(finding throttled message)" "A quota of 0.25 CPUs throttled the build."
	says "of 0.25 CPUs busy" timeline
	says "Limits: a quota of 0.25 CPUs" critical-path
	says "Within the recorded quota of 0.25 CPUs" critical-path --jobs 4
	between "$(report critical-path '.[0].total_ns' --jobs 4)" 2e8 4e8
}

@test "a quota bounds the gain of more jobs, and its own gain matches that worked out on paper" {
	invent <<-EOF
		1 0 0 4000 0 1 make
		2 1 0 1000 1000 1 cc a
		3 1 1000 2000 1000 1 cc b
		4 1 2000 3000 1000 1 cc c
		5 1 3000 4000 1000 1 cc d
	EOF
	sqlite3 run.db "UPDATE recording SET cpu_quota = 2, throttled_ns = 0"
	equal "$(report advice '.[] | .kind, (.gain_ns / 1e9 | round), .next_step')" \
		"serial 2 Run make with -j 2."
	invent <<-EOF
		1 0 0 4000 0 1 make -j2
		2 1 0 4000 1000 1 cc a
		3 1 0 4000 1000 1 cc b
	EOF
	sqlite3 run.db "UPDATE recording SET cpu_quota = 0.5, throttled_ns = 6e9;
		UPDATE process SET queued_ns = 3e9 WHERE id > 1"
	equal "$(report advice '.[] | .kind, (.gain_ns / 1e9 | round)')" "throttled 3"
}

@test "jobs that pass a memory limit are reported as killed for it, and fewer are advised" {
	need_cgroups
	makefile <<-'EOF'
		all: a b c
		a b c: ; job $@ 300 70
	EOF
	USER_KIND=confined run -2 limited --memory 160M record -F 0 -- make -s -j3
	contains "$(finding failed evidence)" "The kernel killed it for want of memory"
	contains "$(finding memory message)" "of 160 MiB"
	between "$(report memory '.[0].safe_jobs')" 1 2
	between "$(report memory '.[0].peak_bytes / 1048576')" 100 160
	says "for want of memory" memory
}

@test "a job that was killed when it ran alone fits at no -j" {
	invent <<-EOF
		1 0 0 1000 0 1 make
		2 1 0 1000 1000 90 cc big
	EOF
	sqlite3 run.db "UPDATE recording SET memory_limit_bytes = 100 << 20, oom_kills = 1;
		UPDATE process SET oom_killed = id = 2"
	says "No -j fits in 100 MiB" memory
	says "Any -j fits in 1.0 GiB" memory --budget 1G
}

@test "time held by the recorder is no wait of the build's" {
	invent <<-EOF
		1 0 0 4000 0 1 make
		2 1 0 4000 500 1 cc a
	EOF
	sqlite3 run.db "UPDATE process SET threads = 1, held_ns = 0"
	equal "$(report advice '.[].kind') $(report timeline '.[0].kind')" "idle idle"
	sqlite3 run.db "UPDATE process SET held_ns = 3.5e9 WHERE id = 2"
	equal "$(report advice length) $(report timeline '.[].kind')" "0 serial"
	equal "$(report timeline '.[] | .queued_threads, (.held_threads * 8 | round)' --slices 1)" "0 7"
}

@test "time in the run queue does not make one job at a time look parallel or idle" {
	invent <<-EOF
		1 0 0 4000 10 1 make
		2 1 400 4000 600 1 cc a
	EOF
	sqlite3 run.db "UPDATE process SET threads = 1, queued_ns = iif(id = 1, 2000e6, 3000e6);
		INSERT INTO gauge (process_id, time_ns, cpu_ns) VALUES (2, 1000e6, 10e6),
			(2, 2000e6, 500e6), (2, 3000e6, 510e6)"
	equal "$(report timeline '.[].kind')" serial
}

@test "the timeline never shows more CPUs busy than there are" {
	invent <<-EOF
		1 0 0 4000 0 1 make -j2
		2 1 0 2000 1600 1 cc a
		3 1 0 4000 2400 1 cc b
	EOF
	set_cpus 1
	equal "$(report timeline '.[].busy_cpus * 100 | round' --slices 2)" "100 100"
}
