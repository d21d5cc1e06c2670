#!/usr/bin/env bats
# stackpulse-analyze export: each format is read by a real consumer, and compared with stock SQLite.
load common
load checked

# A name that would be markup, a formula, a separator or a terminal's command, were it not inert.
HOSTILE=$'=x;<a>&"\e[2J \xff\xef\xbf\xbf'

record_build() {
	mkdir include 'sub dir'
	echo '#define ANSWER 42' >include/answer.h
	printf '#include "answer.h"\nint one(void) { return ANSWER + FLAG; }\n' >one.c
	printf 'int one(void);\nint main(void) { return one() - 43; }\n' >main.c
	printf 'int sign(int x) { if (x) return 1; else return FLAG; }\n' >'sub dir/two.cc'
	cp main.c conftest.c
	cp "$SHARED/bin/split" "./$HOSTILE"
	cat >build <<-'END'
		split 120 &
		"./$1" 40 "$1"
		cc -c conftest.c
		cc -E -Iinclude one.c >/dev/null
		cc -Iinclude -DFLAG=1 one.c main.c -o program
		cd 'sub dir' && clang -DFLAG=0 -c two.cc
		wait
	END
	local options=(--files)
	if perf_allowed self; then
		options+=(--counters page-faults)
	else
		echo "# skipped modes of the exports: counters (needs perf)" >&3
	fi
	record "${options[@]}" -- sh build "$HOSTILE"
}

setup() {
	common_setup
	workload split
	once exported-build record_build
	BUILD=$SHARED/exported-build
	cp "$BUILD/run.db" .
}

export_as() {
	checked stackpulse-analyze export --format "$@"
}

sum_last_field() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

@test "folded stacks hold the tool, then frames from the root, and every sample" {
	export_as folded >all
	equal "$(sum_last_field <all)" "$(query 'SELECT count(*) FROM samples')"
	equal "$(export_as folded --weights | sum_last_field)" \
		"$(query 'SELECT sum(weight) FROM samples')"
	equal "$(grep -E '^split;_start;.*;main;heavy;spin[; ]' all | sum_last_field)" "$(query "
		SELECT count(*) FROM samples s JOIN stack_frames f USING (stack_id)
		JOIN stack_frames g ON g.stack_id = f.stack_id AND g.depth = f.depth + 1
		WHERE tool = 'split' AND f.function = 'spin' AND g.function = 'heavy'")"
	grep -qF '=x:<a>&"\x1b[2J ' all
	equal "$(export_as folded --tool split --to 100ms | sum_last_field)" \
		"$(query "SELECT count(*) FROM samples WHERE tool = 'split' AND time_ns <= 1e8")"
}

@test "pprof reads the profile, its stacks and its labels" {
	need_command go
	export_as pprof -o profile.pb.gz
	count() {
		go tool pprof -sample_index=samples -top -nodefraction=0 "$@" profile.pb.gz 2>&1 |
			sed -n 's/^Showing nodes accounting for \([0-9]*\),.*/\1/p'
	}
	equal "$(count)" "$(query 'SELECT count(*) FROM samples')"
	equal "$(count -tagfocus='tool=^split$' -focus='^heavy$')" \
		"$(query "SELECT total_samples FROM functions
			WHERE tool = 'split' AND function = 'heavy'")"
	equal "$(count -tagfocus='source=two.cc$')" \
		"$(query "SELECT sum(samples) FROM processes WHERE source LIKE '%/two.cc'")"
	run -0 go tool pprof -raw profile.pb.gz
	contains "$output" "samples/count cpu/nanoseconds"
	contains "$output" "heavy $TESTS/workloads/split.c:"
	[[ $output != *$'\e'* ]]
}

# bats test_tags=once
@test "a browser draws the flame graph, and speedscope imports the stacks and the trace" {
	need_command chromium
	[ -d "$TESTS/page/node_modules/speedscope" ] || skip "needs the packages of make check"
	export_as svg -o flame.svg
	export_as folded -o stacks.folded
	export_as perf-script -o samples.perf
	export_as perfetto -o trace.json
	sqlite3 -json run.db "SELECT count(*) AS samples, sum(weight) AS weight,
		sum(weight * (tool = 'split')) AS splitWeight,
		count(DISTINCT thread_id || ' ' || ifnull(tool, '')) AS tracks,
		(SELECT count(DISTINCT function) FROM functions
			WHERE function LIKE 'cc1+0x%') AS unnamed,
		(SELECT count(*) FROM processes) AS processes FROM samples" >truth.json
	node "$TESTS/page/export.js"
}

@test "the Perfetto trace has each process and its command line, in slices that nest" {
	export_as perfetto >trace.json
	equal "$(jq -c '[.traceEvents[] | select(.ph == "X") |
			{id: .args.process_id, tool: .name, cmdline: .args.cmdline, ts, dur}] |
			sort_by(.id)' trace.json)" \
		"$(sqlite3 -json run.db 'SELECT id, tool, cmdline, start_ns / 1000 AS ts,
			end_ns / 1000 - start_ns / 1000 AS dur FROM processes' | jq -c .)"
	equal "$(jq '[.traceEvents[] | select(.ph == "X")] | [.[] as $a | .[] | select(
		.tid == $a.tid and $a.ts < .ts and .ts < $a.ts + $a.dur and
		$a.ts + $a.dur < .ts + .dur
		)] | length' trace.json)" 0
	equal "$(export_as perfetto --tool cc1 |
		jq '[.traceEvents[] | select(.ph == "X")] | length')" 4
}

# rows VIEW [CONDITION]: as stock SQLite gives them, one object a line.
rows() {
	local columns
	columns=$(query "SELECT group_concat(
		iif(name = 'argv_raw', 'hex(argv_raw) AS argv_raw', name))
		FROM pragma_table_info('$1')")
	sqlite3 -json run.db "SELECT (SELECT run_id FROM run) AS run_id, $columns FROM $1
		WHERE ${2:-1}" | jq -c '.[]' | sort
}

@test "JSON Lines hold every view, row for row, with run_id" {
	export_as jsonl -o rows
	views=$(query "SELECT name FROM sqlite_master WHERE type = 'view' ORDER BY 1")
	equal "$(cd rows && printf '%s\n' * | sed 's/.jsonl$//' | LC_ALL=C sort)" "$views"
	for view in $views; do
		diff <(jq -c . "rows/$view.jsonl" | sort) <(rows "$view")
	done
	equal "$(export_as jsonl | grep -c '^{"view":"execs","run_id":')" \
		"$(wc -l <rows/execs.jsonl)"
}

@test "the ClickHouse tables have the columns of the views" {
	diff <(awk '/^CREATE/ { table = $6 } /^\t/ && $1 != "run_id" { print table "|" $1 }' \
		"$TESTS/../docs/clickhouse.sql" | sort) \
		<(query "SELECT v.name, c.name FROM sqlite_master v, pragma_table_info(v.name) c
			WHERE v.type = 'view' AND c.name != 'run_id'" | sort)
}

@test "filters select the rows of each view, and what the sums add up" {
	export_as jsonl --tool split -o rows
	for view in processes execs samples functions; do
		diff <(jq -c . "rows/$view.jsonl" | sort) <(rows "$view" "tool = 'split'")
	done
	diff <(jq -c . rows/stack_frames.jsonl | sort) \
		<(rows stack_frames \
			"stack_id IN (SELECT stack_id FROM samples WHERE tool = 'split')")
	equal "$(jq -c '[.tool, .processes]' rows/tools.jsonl)" '["split",1]'
	equal "$(jq -s '(map(.parent_id // empty) - map(.id)) | length' rows/stacks.jsonl)" 0
	between "$(wc -l <rows/stacks.jsonl)" 5 "$(query 'SELECT count(*) - 1 FROM stacks')"
}

@test "CSV loads into SQLite with the same totals, and no cell starts a formula" {
	export_as csv -o rows
	cmp rows/processes.csv <(export_as csv --view processes)
	loaded() { sqlite3 -cmd '.import --csv rows/processes.csv processes' :memory: "$1"; }
	equal "$(loaded 'SELECT count(*), sum(cpu_ns) FROM processes')" \
		"$(query 'SELECT count(*), sum(cpu_ns) FROM processes')"
	contains "$(loaded "SELECT tool FROM processes WHERE tool LIKE '%<a>%'")" "'=x;<a>"
	run -1 grep -rE $'(^|,)"?[=+@]|\e' rows
}

@test "--off-cpu exports where threads slept, for as long as they did" {
	need_root
	record --off-cpu -- sleep 0.2
	equal "$(export_as folded --off-cpu | sum_last_field)" \
		"$(query 'SELECT sum(wait_ns) FROM waits')"
	contains "$(export_as folded --off-cpu)" nanosleep
}

@test "a failed export says why, and leaves no file and an unharmed recording" {
	run -2 export_as flame
	contains "$output" "--format takes folded, svg, pprof"
	run -2 export_as csv
	contains "$output" "choose it with --view"
	run -2 export_as csv --view proceses
	contains "$output" "processes"
	run -2 export_as svg --view tools
	run -2 export_as perfetto --wall
	run -2 export_as folded -o ./run.db
	cmp run.db "$BUILD/run.db"
	run -1 export_as folded --tool splat
	contains "$output" "split"
	run -1 export_as svg -o /dev/full
	contains "$output" "No space left"
	run -1 export_as folded --off-cpu
	contains "$output" "recorded without --off-cpu"

	record -F 0 -- true
	for format in folded svg pprof perf-script; do
		run -1 export_as "$format" -o out
		contains "$output" "holds no samples"
		[ ! -e out ]
	done
	run -0 --separate-stderr export_as compile-commands
	equal "$(jq -c . <<<"$output")" "[]"
}
