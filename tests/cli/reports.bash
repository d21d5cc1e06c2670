# shellcheck shell=bash
# What the tests of profile, phases, sources, diff and sql share.

make_made_up() {
	record -- true
	sqlite3 run.db <"$TESTS/fixtures/reports.sql"
	edit run.db ''
}

# Copies the recording of tests/fixtures/reports.sql to run.db, or to the file given.
made_up() {
	once reports-made-up make_made_up
	install -m 644 "$SHARED/reports-made-up/run.db" "${1:-run.db}"
}

# edit DB SQL: runs it, and then splits each command line at its spaces into arguments.
edit() {
	sqlite3 "$1" "PRAGMA synchronous = OFF; $2;
		UPDATE command SET argv_raw = CAST(replace(cmdline || ' ', ' ', char(0)) AS BLOB)"
}

# shows ARGUMENT...: stackpulse-analyze must succeed and print what standard input holds.
shows() {
	stackpulse-analyze "$@" >shown </dev/null
	diff -u - shown
}

# rows JQ ARGUMENT...: applies the filter to each row of the report, and prints one line for all.
rows() {
	stackpulse-analyze "${@:2}" --format json >rows.json 2>notes ||
		{ echo "exit status $?" && cat notes >&2 && return 1; }
	jq -r "[.[] | $1] | join(\" \")" rows.json
}

# rejects STATUS TEXT ARGUMENT...: it must exit so, and say TEXT on standard error.
rejects() {
	local status=0
	stackpulse-analyze "${@:3}" >shown 2>said </dev/null || status=$?
	equal "$status" "$1" && contains "$(cat said)" "$2"
}
