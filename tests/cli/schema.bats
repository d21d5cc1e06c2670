#!/usr/bin/env bats
# docs/schema.md against a fresh recording, and against the fixture of each format version.

load common

DOC=$TESTS/../docs/schema.md

# The documented views, as "NAME|COLUMN, COLUMN...".
documented_views() {
	# shellcheck disable=SC2016 # Markdown's backquotes.
	sed -n '/^## Views/,/^## Columns/s/^| `\(.*\)` | .* | \(.*\) |$/\1|\2/p' "$DOC" | sort
}

run_cookbook() {
	awk '/^```$/ { out = "" } out { print >out } /^```sql/ { out = "query-" ++n ".sql" }' "$DOC"
	equal "$(find . -name 'query-*.sql' | wc -l)" 10
	for file in query-*.sql; do
		run -0 sqlite3 -readonly -bail "$1" ".read $file"
		[ -n "$output" ] || contains "$file gave no rows" "some"
	done
}

@test "the views are the documented ones, and every query of the cookbook finds something" {
	cp "$TESTS"/fixtures/build/* .
	run -2 record --files -- make -s -k -j2
	equal "$(query "SELECT v.name, group_concat(c.name, ', ')
		FROM sqlite_schema v, pragma_table_info(v.name) c WHERE v.type = 'view'
		GROUP BY v.name" | sort)" "$(documented_views)"
	run_cookbook run.db
	equal "$(query "$(cat query-3.sql)" | head -1 | cut -d'|' -f1)" "$PWD/large.c"
}

@test "sql shows every view of an old recording as sqlite3 does, and NULL or no rows for the rest" {
	local fixture view columns
	for fixture in format-2 format-1 format-1-ptrace; do
		zstd -qdf "$TESTS/fixtures/$fixture.db.zst" -o run.db
		for view in $(query "SELECT name FROM sqlite_schema WHERE type = 'view'"); do
			columns=$(query "SELECT group_concat(iif(name = 'argv_raw', 'hex(argv_raw)', name))
				FROM pragma_table_info('$view')")
			sql="SELECT json_array($columns) AS row FROM $view ORDER BY 1"
			stackpulse-analyze sql --format json --limit 0 "$sql" >rows.json
			diff <(jq -r '.[].row' rows.json) <(query "$sql")
		done
	done
	stackpulse-analyze sql --format csv "SELECT count(*) > 0, count(held_ns), count(oom_killed),
		count(cpu_quota), (SELECT count(*) FROM code_samples) FROM processes, run" >new.csv
	equal "$(tail -n 1 new.csv | tr -d '\r')" 1,0,0,0,0
	zstd -qdc "$TESTS/fixtures/$fixture.db.zst" | cmp - run.db
}

@test "the cookbook finds something in a recording of each format" {
	for fixture in "$TESTS"/fixtures/format-?.db.zst; do
		zstd -qdf "$fixture" -o run.db
		run_cookbook run.db
	done
}
