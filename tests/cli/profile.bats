#!/usr/bin/env bats
# stackpulse-analyze profile and sources, and the formats that every report shares.
load common
load checked
load reports

profile_of_split() {
	record -- split 400
	local share
	share=$(rows 'select(.function == "heavy") | .total_percent' profile --callers spin)
	between "$share" 60 88
	between "$(rows 'select(.function == "spin") | .total_ns' profile)" 250e6 600e6
}

@test "a real program's time goes to the callers that it spent it in" {
	workload split
	each_mode profile_of_split ptrace
}

@test "the flat profile counts recursion once, and says what the samples miss" {
	made_up
	shows profile <<-'EOF'
		6.00 s of CPU time in 600 samples; not sampled: 2.00 s (25.0%) of 8.00 s; as lacks 900 ms of 900 ms, make 500 ms of 500 ms, ld 400 ms of 400 ms
		coverage: 100% of command lines, 600 samples, 91.6% complete stacks, 0 records lost
		stacks: 8.3% cut short and under [truncated]

		  self  self%   total  total%  module     function
		2.00 s  33.3%  2.50 s   41.7%  cc1        walk<tree>
		1.50 s  25.0%  2.50 s   41.7%  cc1        c_parse_file
		1.50 s  25.0%  1.50 s   25.0%  libc.so.6  malloc
		500 ms   8.3%  5.50 s   91.7%  cc1        main
		500 ms   8.3%  500 ms    8.3%  cc1        lra
		     0   0.0%  2.50 s   41.7%  cc1        cgraph_node::expand
		     0   0.0%  500 ms    8.3%  -          [truncated]
	EOF
	equal "$(rows .function profile --sort total --limit 1)" main
}

@test "by module, line and thread" {
	made_up
	equal "$(rows '.module, .self_ns / 1e9' profile --by module --limit 2)" \
		"/usr/lib/cc1 4.5 /lib/libc.so.6 1.5"
	equal "$(rows 'select(.line) | .file, .line, .samples' profile --by line)" \
		"/gcc/alloc.cc 42 150"
	equal "$(rows '.pid, .tid, .thread // "-", .samples' profile --by thread)" \
		"104 114 worker 400 105 105 - 200"
}

@test "the call tree, and the callers and callees of a function" {
	made_up
	stackpulse-analyze profile --tree >whole
	tail -n +5 whole >shown
	diff -u - shown <<-'EOF'
		  self  self%   total  total%  function
		     0   0.0%  6.00 s  100.0%  cc1
		500 ms   8.3%  5.50 s   91.7%  +- main
		1.50 s  25.0%  2.50 s   41.7%  |  +- c_parse_file
		1.00 s  16.7%  1.00 s   16.7%  |  |  malloc
		     0   0.0%  2.50 s   41.7%  |  +- cgraph_node::expand
		     0   0.0%  2.50 s   41.7%  |     walk<tree>
		2.00 s  33.3%  2.50 s   41.7%  |     walk<tree>
		500 ms   8.3%  500 ms    8.3%  |     malloc
		     0   0.0%  500 ms    8.3%  +- [truncated]
		500 ms   8.3%  500 ms    8.3%     lra
	EOF
	local row='"\(.depth):\(.function):\(.total_ns / 1e9)"'
	equal "$(rows "$row" profile --callers malloc --min-percent 50)" \
		"0:malloc:1.5 1:c_parse_file:1 2:main:1"
	equal "$(rows "$row" profile --callees walk)" "0:walk<tree>:2.5 1:walk<tree>:2.5 2:malloc:0.5"
}

@test "filters narrow the samples" {
	made_up
	local samples='select(.samples > 0) | .function, .samples'
	equal "$(rows "$samples" profile --pid 103)" "c_parse_file 150 main 50"
	equal "$(rows "$samples" profile --match 'cc1 b')" "c_parse_file 150 main 50"
	equal "$(rows "$samples" profile --from 3s --to 3595ms)" "malloc 50 lra 10"
	rejects 1 "pass the filters" profile --tool ld
}

@test "--wall halves the samples of the time when two CPUs were busy, even under a filter" {
	made_up
	equal "$(rows '.pid, .self_ns / 1e9' profile --wall --by thread)" "104 3 105 1"
	equal "$(rows '.self_ns / 1e9' profile --wall --by thread --pid 105)" 1
}

@test "--off-cpu shows waits, and samples of another event are counts" {
	made_up
	rejects 1 "recorded without --off-cpu" profile --off-cpu
	edit run.db "INSERT INTO wait VALUES (4, 4, 3, 7e9, 0, 4, 0);
		UPDATE recording SET event = 'page-faults'; UPDATE sample SET weight = 3"
	equal "$(rows '.function, .self_ns / 1e9' profile --off-cpu --limit 1)" "malloc 7"
	edit run.db "UPDATE frame SET kind = 1 WHERE id = 3"
	equal "$(rows .function profile --off-cpu --limit 1)" c_parse_file
	equal "$(rows .function profile --off-cpu --callees c_parse_file)" "c_parse_file malloc"
	equal "$(rows .self_events profile --limit 1)" 600
	contains "$(cat notes)" "1,800 page-faults in 600 samples"
	rejects 1 "says nothing of wall time" profile --wall
}

@test "--code shows the code samples, in a profile and in the exports" {
	made_up
	rejects 1 "holds no readings" profile --code
	rejects 2 "--wall and --code exclude each other" profile --code --wall
	rejects 2 "folded, svg or pprof" export --code --format perf-script
	edit run.db "INSERT INTO function (id, name) VALUES (101, '/src/big.h'), (102, 'Table<int>');
		INSERT INTO frame (id, function_id, inlined, kind) VALUES (101, 101, 0, 3), (102, 102, 0, 4);
		INSERT INTO stack (id, parent_id, frame_id) VALUES (101, NULL, 101), (102, 101, 102);
		INSERT INTO code_sample (process_id, exec_id, stack_id, weight, time_ns, stack_end)
		VALUES (4, 4, 102, 3e9, 2e9, 0), (4, 4, 101, 1e9, 1e9, 0)"
	equal "$(rows '.function, .self_ns / 1e9, .total_ns / 1e9' profile --code)" \
		"Table<int> 3 3 /src/big.h 1 4"
	contains "$(cat notes)" "4.00 s of CPU time in 2 readings"
	shows export --code --format folded <<-'EOF'
		cc1;/src/big.h 1000000000
		cc1;/src/big.h;Table<int> 3000000000
	EOF
}

@test "bad input gets the cause and the nearest names" {
	made_up
	rejects 1 "did you mean malloc?" profile --callers maloc
	rejects 1 "did you mean cc1" profile --tool cc2
	rejects 2 "did you mean profile?" profil
	rejects 2 "function, module, line" profile --by file
	rejects 2 "not for call trees" profile --tree --by module
	rejects 2 "exclude each other" profile --wall --off-cpu
	rejects 2 "takes a percentage" profile --tree --min-percent 1,5
	record -F 0 -o none.db -- true
	rejects 1 "sampling off" profile none.db
	rejects 1 "sampling off" phases none.db
}

@test "ids that point nowhere are unknown, and a damaged page is an error" {
	made_up
	edit run.db "UPDATE stack SET parent_id = 7 WHERE id = 4; UPDATE frame SET function_id = 99;
		INSERT INTO sample (process_id, exec_id, stack_id, weight, time_ns, thread_id, stack_end)
		VALUES (99, 99, 99, -5, -1, 99, 99)"
	equal "$(rows '.function, .samples' profile)" "[unknown] 601"
	stackpulse-analyze sources >shown
	printf 'junk' | dd of=run.db conv=notrunc status=none bs=1 seek="$(query "
		SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size
		WHERE name = 'sample'")"
	rejects 1 "is damaged" profile
}

@test "a recording that is compressed, or has rows in its log, gives the same profile" {
	made_up
	stackpulse-analyze profile >expected
	zstd -q run.db
	shows profile run.db.zst <expected
	edit run.db "CREATE TABLE kept AS SELECT * FROM sample; DELETE FROM sample"
	sqlite3 run.db '.dbconfig no_ckpt_on_close on' 'PRAGMA journal_mode = WAL' \
		'INSERT INTO sample SELECT * FROM kept'
	[ -s run.db-wal ]
	shows profile <expected
}

@test "a name from the workload is inert in every format" {
	made_up
	edit run.db "UPDATE function SET name = '=cmd|\"x\",' || char(27) || '[2J' WHERE id = 5"
	contains "$(checked stackpulse-analyze profile)" '=cmd|"x",\x1b[2J'
	contains "$(checked stackpulse-analyze profile --format csv)" ",\"'=cmd|\"\"x\"\",\\x1b[2J\""
	equal "$(rows .function profile --limit 1)" $'=cmd|"x",\e[2J'
}

@test "sources count a driver's helpers in, and their wall time once" {
	made_up
	shows sources <<-'EOF'
		   cpu   cpu%    wall  peak RSS  phase     phase%  instructions  source
		5.00 s  62.5%  5.00 s   100 MiB  optimize   62.5%        12,000  /old/src/a.c
		2.10 s  26.2%  2.00 s   200 MiB  parse      75.0%         8,000  /old/src/lib/b.c
	EOF
	edit run.db "UPDATE string SET text = '/old/src/b.c' WHERE id = 3"
	equal "$(rows '.source, .cpu_ns / 1e9, .wall_ns / 1e9, .processes' sources --by directory)" \
		"/old/src 7.1 7 5"
	equal "$(rows '.source, .cpu_ns / 1e9, .wall_ns / 1e9' sources --tool as)" "/old/src/a.c 0.9 1"
}
