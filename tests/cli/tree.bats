#!/usr/bin/env bats
# stackpulse-tree: on a real compile, against SQL, and on a recording whose figures are known.
load common
load checked
load tree
load views

# Prints what stackpulse-tree shows on a terminal of 60 columns.
on_terminal() {
	LC_ALL=C.UTF-8 TERM=xterm checked script -qec "stty cols 60; stackpulse-tree $*" /dev/null </dev/null |
		tr -d '\r'
}

@test "a real compile is gcc over cc1, as and collect2, with ld under that" {
	hello_recording
	equal "$(checked stackpulse-tree -f | sed 's/[0-9]*) //')" $'gcc\n  cc1\n  as\n  collect2\n    ld'
	run -0 stackpulse-tree -SC
	contains "${lines[0]}" "gcc -o hello hello.c: exit 0, "
	equal "${lines[1]}" "5 processes"
	contains "$output" $'\n0 processes running\n3 maximum processes\n'
	contains "$output" "coverage: 100% of command lines"
	contains "$output" ") gcc -o hello hello.c start=0.0"
}

@test "JSON has the figures of the views" {
	hello_recording
	stackpulse-tree -S --format json >tree.json
	local columns='id, parent_id, depth, pid, tool, exe, cmdline, cwd, source, output, start_ns,
		end_ns, wall_ns, cpu_ns, user_ns, sys_ns, queued_ns, held_ns, blocked_ns, oom_killed, max_rss_bytes,
		read_bytes, write_bytes, threads, exit_code, signal, samples, observed'
	diff <(jq "[.processes[] | {$columns}]" tree.json) \
		<(sqlite3 -json run.db "SELECT $columns FROM processes" | jq .)
	columns='tool, processes, cpu_ns, user_ns, sys_ns, wall_ns, max_rss_bytes, samples'
	diff <(jq "[.summary.tools[] | {$columns}]" tree.json) \
		<(sqlite3 -json run.db "SELECT $columns FROM tools ORDER BY cpu_ns DESC" | jq .)
}

@test "the summary" {
	known_recording
	change "INSERT INTO note VALUES (1, 0, 'stuck', 'first' || char(10) || 'second')"
	prints --summary <<-'EOF'
		make -j2: exit 2, 10.00 s wall, 10.00 s CPU, 1.0 of 2 CPUs busy
		7 processes
		  count tool        user     sys   cpu%  peak RSS  hottest function
		      2 cc1         7.00    1.00   80.0   200 MiB  optimize
		      1 as          0.50    0.25    7.5    10 MiB
		      2 gcc         0.50    0.00    5.0   2.0 MiB
		      1 make        0.25    0.25    5.0   3.0 MiB
		      0 sh          0.25    0.00    2.5         -
		      1 sleep       0.00    0.00    0.0   1.0 MiB
		1 processes running
		    107 sleep 100
		5 maximum processes
		process time: 10.00 s running, 1.75 s queued for a CPU, 19.75 s blocked
		coverage: 100% of command lines, 8 samples, 87.5% complete stacks, 0 records lost
		not sampled: 2.00 s (20.0%) of 10.00 s; as lacks 750 ms of 750 ms, make 500 ms of 500 ms, gcc 500 ms of 500 ms
		note: first
		      second
		compilers took 80% of the CPU; to see on what: stackpulse-analyze phases
	EOF
}

@test "a filtered summary counts only what is selected" {
	known_recording
	run -0 stackpulse-tree --summary --pid 102
	equal "${lines[0]}" "make -j2: exit 2, 10.00 s wall, 4.50 s CPU in the selected processes"
	equal "${lines[3]}" "      1 cc1         3.00    0.50   77.8   100 MiB  parse"
	contains "$output" $'2 maximum processes\n'
	contains "$output" "4 samples, 100% complete stacks"
	run -0 stackpulse-tree --summary --tool as
	[[ $output != *phases* ]]
}

@test "proctree's letters turn things on and off, and the last one wins" {
	known_recording
	prints <<-'EOF'
		101) make start=0.00 finish=10.00
		  102) gcc start=1.00 finish=6.00
		    104) cc1 start=1.00 finish=5.00
		    106) as start=5.00 finish=6.00
		  103) gcc start=2.00 finish=8.00
		    105) cc1 start=2.00 finish=7.00
		  107) sleep start=9.00 finish=- (running)
	EOF
	checked stackpulse-tree | prints -tSCfu -TscFU
	checked stackpulse-tree --summary | prints -St
	prints --depth 0 -Cfu <<<'101) make -j2 utime=0.25 stime=0.25'
	prints --depth 0 -Cf -w 7 <<<'101) make...'
}

@test "more on each line" {
	known_recording
	prints -f --pid 103 --waits --memory --io --threads --status <<-'EOF'
		101) make running=0.50 queued=0.25 blocked=9.25 rss=3.0MiB read=2.0KiB write=1B threads=1 exit=2
		  103) gcc running=0.25 queued=0.25 blocked=5.50 rss=2.0MiB read=2.0KiB write=3B threads=1 exit=1
		    105) cc1 running=4.50 queued=0.25 blocked=0.25 rss=200MiB read=2.0KiB write=5B threads=1 signal=SIGSEGV
	EOF
	prints -fv --threads --match '^(as|sleep) ' <<-'EOF'
		101) make threads=1
		  102) gcc threads=1
		    106) as threads=1
		        source: /src/a.c
		        output: /src/a.o
		        thread: 116 worker cpu=0.75
		  107) sleep threads=1 (running)
		      was: sh -c nap
	EOF
}

@test "a filter keeps the ancestors of what it matches" {
	known_recording
	pids() { checked stackpulse-tree "$@" | grep -o '^ *10.' | xargs; }
	equal "$(pids --tool as)" "101 102 106"
	equal "$(pids --pid 102)" "101 102 104 106"
	equal "$(pids --pid 102 --depth 0)" "101 102"
	equal "$(pids --depth 1)" "101 102 103 107"
	equal "$(pids --match 'cc1 b\.c$')" "101 103 105"
	equal "$(pids --min-time 5500ms)" "101 103"
	equal "$(pids --failed)" "101 103 105"
	equal "$(pids --from 8.5s)" "101 107"
	equal "$(pids --to 1.5 --tool cc1)" "101 102 104"
	equal "$(checked stackpulse-tree --tool as --format json | jq -c '[.processes[].matched]')" \
		"[false,false,true]"
	run -0 stackpulse-tree --tool as --failed
	equal "$output" "stackpulse-tree: no process passes the filters"
}

@test "--collapse folds like siblings, and pools their children" {
	known_recording
	prints --collapse -u --status <<-'EOF'
		101) make start=0.00 finish=10.00 utime=0.25 stime=0.25 exit=2
		  2 x gcc start=1.00 finish=8.00 utime=0.50 stime=0.00 failed=1
		    2 x cc1 start=1.00 finish=7.00 utime=7.00 stime=1.00 failed=1
		    106) as start=5.00 finish=6.00 utime=0.50 stime=0.25 exit=0
		  107) sleep start=9.00 finish=- utime=0.25 stime=0.00 exit=- (running)
	EOF
}

@test "--hot and --cumulative" {
	known_recording
	prints -f --tool cc1 --hot 2 <<-'EOF'
		101) make
		    not sampled: 500 ms (100.0%) of 500 ms
		  102) gcc
		      not sampled: 250 ms (100.0%) of 250 ms
		    104) cc1
		         75.0%   3.00 s  parse  cc1
		         25.0%   1.00 s  optimize  cc1
		  103) gcc
		      not sampled: 250 ms (100.0%) of 250 ms
		    105) cc1
		        100.0%   4.00 s  optimize  cc1
		        not sampled: 500 ms (11.1%) of 4.50 s
	EOF
	prints -fu --memory --cumulative --hot 1 --depth 1 --match gcc <<-'EOF'
		101) make utime=8.50 stime=1.50 rss=200MiB
		     62.5%   5.00 s  optimize  cc1
		    not sampled: 2.00 s (20.0%) of 10.00 s
		  102) gcc utime=3.75 stime=0.75 rss=100MiB
		       75.0%   3.00 s  parse  cc1
		      not sampled: 500 ms (11.1%) of 4.50 s
		  103) gcc utime=4.25 stime=0.50 rss=200MiB
		      100.0%   4.00 s  optimize  cc1
		      not sampled: 750 ms (15.8%) of 4.75 s
	EOF
}

@test "counters are in the summary, with instructions per cycle, and in the tree" {
	known_recording
	change "INSERT INTO string VALUES (8, 'instructions'), (9, 'cycles');
		INSERT INTO counter VALUES (4, 8, 3000, 0), (4, 9, 2000, 0), (6, 8, 1000, 0),
			(6, 9, 3000, 1)"
	run -0 stackpulse-tree -Sf
	contains "$output" "200 MiB         3,000   2,000  1.50  optimize"
	contains "$output" "counters: 4,000 instructions, 5,000 cycles (estimated: multiplexed), 0.80 "
	contains "$output" "106) as instructions=1,000 cycles=3,000"
	equal "$(checked stackpulse-tree -S --cumulative --format json |
		jq -c '[.summary.counters.cycles, .processes[0].counters.cycles, .summary.ipc]')" \
		"[5000,5000,0.8]"
}

@test "what was missed is shown, and never rounded away" {
	known_recording
	change "UPDATE process SET command_id = NULL, partial = 1 WHERE id = 6;
		UPDATE recording SET lost_records = 3, state = 'interrupted', signal = 2;
		UPDATE sample_total SET samples = 99999 WHERE function_id = 1"
	run -0 stackpulse-tree -SCf
	contains "${lines[0]}" "killed by SIGINT, interrupted, "
	contains "$output" "85.7% of command lines, 100,004 samples, 99.9% complete stacks, 3 records"
	contains "$output" "106) as (partial)"
	run -0 stackpulse-tree
	contains "${lines[1]}" "run.db lost 3 records"
}

@test "the limits of a container, and the time that the recorder held a process" {
	known_recording
	change "UPDATE recording SET cpus = 8, cpu_quota = 1.5, throttled_ns = 3.2e9, oom_kills = 1,
			memory_bytes = 1 << 30, memory_limit_bytes = 256 << 20;
		UPDATE process SET held_ns = 0.1e9, oom_killed = 1, signal = 9 WHERE id = 5"
	run -0 stackpulse-tree -Sf --waits --status
	equal "${lines[0]}" "make -j2: exit 2, 10.00 s wall, 10.00 s CPU, 1.0 of 1.5 CPUs busy"
	contains "$output" "1.75 s queued for a CPU, 0.10 s held by the recorder, 19.65 s blocked
limits: a quota of 1.5 CPUs on a machine with 8, throttled for 3.20 s, 256 MiB of memory, 1 OOM kill"
	contains "$output" "queued=0.25 held=0.10 blocked=0.15 signal=SIGKILL (out of memory)"

	change "UPDATE recording SET cpu_quota = 16, throttled_ns = 0, oom_kills = 0,
		memory_limit_bytes = 2 << 30"
	run -0 stackpulse-tree --summary
	contains "${lines[0]}" "1.0 of 8 CPUs busy"
	[[ $output != *limits:* ]]
}

@test "the hottest function is that with the most weight, in every report" {
	known_recording
	change "UPDATE recording SET sampler = 'ptrace';
		UPDATE sample SET weight = 2e9 WHERE stack_id = 1;
		UPDATE sample_total SET weight = samples * iif(function_id = 1, 2e9, 1e9)"
	local hottest='.summary.tools[0].hottest_function'
	equal "$(checked stackpulse-tree --summary --format json | jq -r "$hottest")" parse
	equal "$(checked stackpulse-tree --summary --tool cc1 --format json | jq -r "$hottest")" parse
	equal "$(checked stackpulse-analyze profile --format json | jq -r '.[0].function')" parse
}

after_an_exec() {
	record -- bash -c 'for ((i = 0; i < 100000; i++)); do :; done; exec split 150'
	local hot
	hot=$(checked stackpulse-tree --tool split --hot 1 --format json |
		jq -c '.processes[0].hot[0] | [.function, .weight, (.percent * 1000 | round)]')
	equal "$hot" "$(checked stackpulse-analyze profile --tool split --format json |
		jq -c '.[0] | [.function, .self_ns, (.self_percent * 1000 | round)]')"
	equal "$(jq '.[1]' <<<"$hot")" \
		"$(query "SELECT sum(weight) FROM samples WHERE tool = 'split' AND
			function = '$(jq -r '.[0]' <<<"$hot")'")"
}

@test "--tool with --hot leaves out what a process ran before its exec, as profile does" {
	workload split
	each_mode after_an_exec confined self:proc
}

same_coverage() {
	local line
	as "$USER_KIND" stackpulse-run --capture "$CAPTURE" -- \
		sh -c '(exec true); (:); split 50; env true' 2>closing
	line=$(grep -o 'coverage: .*' closing)
	contains "$line" "% of command lines, $(query 'SELECT count(*) FROM samples') samples"
	equal "$(checked stackpulse-tree --summary | grep ^coverage)" "$line"
	equal "$(checked stackpulse-analyze profile | grep ^coverage)" "$line"
	equal "coverage: $(checked stackpulse-analyze html | page_data .run.coverage)" "$line"
}

@test "the recorder, the summary, the profile and the page give one coverage" {
	workload split
	each_mode same_coverage confined self:proc
}

@test "the summary sees that cc is clang" {
	need_command clang
	ln -s "$(command -v clang)" cc
	record -- ./cc -O2 -c "$TESTS/workloads/phases.cc"
	run -0 stackpulse-tree --summary
	contains "$output" "compilers took"
	contains "$output" "-ftime-trace"
}

@test "CPU time whose split is not known is shown whole" {
	known_recording
	change "UPDATE process SET user_ns = NULL WHERE id = 5; UPDATE exec SET user_ns = NULL WHERE id = 5"
	run -0 stackpulse-tree -Sfu
	equal "${lines[3]}" "      2 cc1            -       -    8.00   80.0   200 MiB  optimize"
	contains "$output" "105) cc1 utime=- stime=- cpu=4.50"
}

@test "a terminal gets guides, colour unless NO_COLOR is set, and lines that fit" {
	known_recording
	change "UPDATE command SET cmdline = printf('%.99c', 'x') WHERE id = 7"
	contains "$(NO_COLOR='' on_terminal)" $'\e[1mmake\e[0m'
	NO_COLOR=1 on_terminal -Cf >shown
	diff - shown <<-'EOF'
		101) make -j2
		├─ 102) gcc -c a.c
		│  ├─ 104) cc1 a.c
		│  └─ 106) as -o a.o
		├─ 103) gcc -c b.c
		│  └─ 105) cc1 b.c
		└─ 107) xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx... (running)
	EOF
}

@test "the workload's text is inert" {
	known_recording
	local evil="char(27) || ']0;x' || char(7, 13, 155) || CAST(x'ff' AS TEXT)"
	change "UPDATE tool SET name = id || $evil; UPDATE command SET cmdline = $evil;
		UPDATE string SET text = $evil; UPDATE function SET name = $evil;
		UPDATE module SET path = $evil; UPDATE recording SET command = $evil, host = $evil;
		INSERT INTO note VALUES (1, 0, $evil, $evil); INSERT INTO counter VALUES (1, 1, 1, 0)"
	stackpulse-tree -SCv --threads --hot 1 >text
	stackpulse-tree -S --threads --hot 1 --format json >tree.json
	contains "$(cat text)" '101) \x1b]0;x'
	run -1 env LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f\x9b\xff]' text tree.json
	equal "$(jq '.processes | length' tree.json)" 7
}

@test "a chain 10,000 deep needs no deep stack" {
	known_recording
	change "INSERT INTO process (id, parent_id, depth, pid, start_ns, end_ns, cpu_ns,
			user_ns, tool_id, samples, execs, partial)
		SELECT value, value - 1, 0, 1000 + value, 9e9, 10e9, 1e6, 1e6, 5, 0, 0, 0
		FROM generate_series(8, 10007)"
	ulimit -s 256
	equal "$(checked stackpulse-tree -S --cumulative --collapse --hot 1 | grep 11007  | tr -cd ' ' | wc -c)" \
		$((2 * 10001 + 3))
	equal "$(checked stackpulse-tree --pid 11007 --format json | jq '.processes[-1].depth')" 10001
}

@test "bad usage exits 2, and a name that is not there exits 1 with the nearest" {
	known_recording
	refuses 1 "did you mean cc1?" --tool cc2
	refuses 1 "no process with pid 7" --pid 7
	refuses 2 "regular expression" --match '('
	refuses 2 "such as 500ms" --min-time soon
	refuses 2 "text or json" --format xml
	refuses 2 "whole number" --depth -1
	refuses 2 "earlier than --from" --from 2 --to 1
	refuses 2 "one recording" run.db run.db
	run -1 bash -c 'stackpulse-tree >/dev/full'
	contains "$output" "cannot write"
}
