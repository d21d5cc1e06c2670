#!/usr/bin/env bats
# stackpulse-analyze sql, against the stock sqlite3 shell.
load common
load reports

@test "every listed view gives what sqlite3 gives, directly and through copies" {
	record -- sh -c 'ls -R /usr/include | sort >/dev/null'
	local views view copy
	views=$(stackpulse-analyze sql | sed -n '/^$/q; s/^  \([a-z_]*\) .*/\1/p' | grep .)
	equal "$views" "$(query "SELECT name FROM sqlite_master WHERE type = 'view'")"$'\nphases\nsteps\ntargets'
	for view in processes threads samples stack_frames tools functions; do
		sqlite3 -json run.db "SELECT * FROM $view" | jq -s 'add // []' >expected
		for copy in '' 'WHERE run_id NOTNULL'; do
			stackpulse-analyze sql --format json "SELECT * FROM $view $copy" |
				jq 'map(del(.run_id))' | diff - expected
		done
	done
}

@test "phases is a view" {
	made_up
	shows sql "SELECT source, cpu_ns / 1e9 AS s, NULL, x'00ff' AS b FROM Phases
		WHERE phase = 'parse' ORDER BY 2" <<-'EOF'
		source              s  NULL  b
		/old/src/a.c        1     -  00FF
		/old/src/lib/b.c  1.5     -  00FF
	EOF
}

@test "several recordings, more than SQLite attaches and compressed too, differ by run_id" {
	made_up
	made_up other.db
	edit other.db "UPDATE recording SET run_id = 'second'; DELETE FROM sample WHERE process_id = 5"
	zstd -q other.db
	equal "$(rows '.[]' sql 'SELECT run_id, sum(samples) FROM phases GROUP BY 1' \
		run.db other.db.zst)" "first 600 second 400"
	equal "$(rows '.[]' sql 'SELECT count(*) FROM processes JOIN execs USING (run_id, id)' \
		run.db other.db)" 14
	equal "$(rows '.[]' sql 'SELECT count(*) FROM run' run.db{,,,,,,,,,,,})" 12
}

@test "a query from standard input, a limit on an endless one, and repeated column names" {
	made_up
	equal "$(printf '\xef\xbb\xbf-- tools\r\nSELECT count(*) AS n FROM tools;\r\n' |
		stackpulse-analyze sql --format csv -)" $'n\n5'
	equal "$(rows .i sql --limit 3 'WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
		SELECT i FROM n')" "1 2 3"
	equal "$(rows '.a, ."a:1"' sql 'SELECT 1 AS a, 2 AS a')" "1 2"
}

@test "nothing is written" {
	made_up
	cp run.db before.db
	local statement
	for statement in 'DELETE FROM sample' 'DELETE FROM samples' "ATTACH 'made.db' AS made" \
		"VACUUM INTO 'made.db'" 'PRAGMA journal_mode = WAL' 'CREATE TEMP TABLE t (a)' COMMIT; do
		rejects 1 "sql only reads" sql "$statement"
	done
	rejects 2 "one statement" sql 'SELECT 1; DELETE FROM sample'
	cmp run.db before.db
	[ ! -e made.db ]
}

@test "a bad query gets SQLite's message and the nearest names" {
	made_up
	rejects 1 "no such table: proceses" sql 'SELECT * FROM proceses'
	contains "$(cat said)" "did you mean processes?"
	rejects 1 "did you mean cpu_ns?" sql 'SELECT t.cpu FROM tools t' run.db run.db
	rejects 1 "self_samples is a column of functions" sql 'SELECT self_samples FROM run'
	rejects 1 "did you mean count" sql 'SELECT cuont(*) FROM run'
	rejects 1 "syntax error" sql 'SELEC 1'
	rejects 1 "integer overflow" sql 'SELECT abs(-9223372036854775807 - 1)'
	rejects 2 "is a file, not a query" sql run.db 'SELECT 1'
}

@test "steps and targets are views, also of several recordings" {
	printf '%s\n' 'all: a b' a: $'\tsleep 0.1' $'\tsleep 0.2' b: $'\tsleep 0.1' >Makefile
	record --capture ptrace -- make -s
	equal "$(rows '.name, .processes' sql 'SELECT * FROM steps ORDER BY start_ns')" \
		"a: sleep 0.2 2 b: sleep 0.1 1"
	equal "$(rows .cmdline sql "SELECT p.cmdline FROM steps s JOIN processes p
		ON p.id = s.process_id WHERE s.target = 'a'")" "sleep 0.2"
	equal "$(rows .cpu_ns sql 'SELECT cpu_ns FROM targets ORDER BY target')" \
		"$(query "SELECT sum(cpu_ns) FROM processes WHERE depth GROUP BY target" | paste -sd ' ')"
	equal "$(rows .n sql "SELECT count(*) AS n FROM Targets JOIN steps USING (run_id, target)" \
		run.db run.db)" 8
}

@test "REGEXP and median" {
	made_up
	local numbers='WITH n (i) AS (VALUES (9), (NULL), (1), (2.5), (4))'
	equal "$(rows '.[]' sql "SELECT 'lib/a.cc' REGEXP '^lib/.*\.(c|cc)$' AS yes,
		'a.h' REGEXP 'c+$' AS no, NULL REGEXP 'a' IS NULL AS unknown")" "1 0 1"
	equal "$(rows .m sql "$numbers SELECT median(i) AS m FROM n" run.db run.db)" 3.25
	equal "$(rows .m sql "$numbers SELECT median(i) AS m FROM n WHERE i < 9")" 2.5
	equal "$(rows .m sql "$numbers SELECT median(i) IS NULL AS m FROM n WHERE 0")" 1
	rejects 1 "REGEXP takes an extended regular expression, not '('" sql "SELECT 'a' REGEXP '('"
	rejects 1 "write [0-9] for a digit" sql "SELECT 'a1' REGEXP '\d'"
	rejects 2 "write [0-9] for a digit" sources --match '\d'
	rejects 1 "median takes only numbers" sql "SELECT median(command) FROM run"
	rejects 1 "did you mean median" sql "SELECT medain(1)"
}
