# shellcheck shell=bash
# Comparing a recording with what make itself says under --debug=j.

# compare_with_make_log LOG DB: prints how many processes the log gives a target, and for how many of
# those the recording has the same one, none, and another. Then how many others have a rule.
compare_with_make_log() {
	sed -nE 's/.*(Putting|Live) child 0x[0-9a-f]+ \((.*)\) PID ([1-9][0-9]*).*/\3\t\2/p' "$1" |
		sort -u >"$1.tsv"
	sqlite3 -readonly -separator ' ' "$2" \
		'CREATE TEMP TABLE logged (pid INTEGER, name TEXT, PRIMARY KEY (pid, name))' \
		'.mode ascii' '.separator "\t" "\n"' ".import --schema temp '$1.tsv' logged" \
		'.mode list' '.separator " "' "
		WITH jobs AS (
			SELECT p.rule, p.target, p.pid IN (SELECT pid FROM logged) AS is_logged,
				(p.pid, p.target) IN (SELECT pid, name FROM logged) AS is_same
			FROM processes p JOIN processes parent ON parent.id = p.parent_id
			WHERE parent.tool = 'make')
		SELECT (SELECT count(*) FROM logged),
			count(*) FILTER (WHERE is_logged AND is_same AND rule = target),
			count(*) FILTER (WHERE is_logged AND target ISNULL),
			count(*) FILTER (WHERE is_logged AND target NOTNULL AND NOT is_same),
			count(*) FILTER (WHERE NOT is_logged AND target NOTNULL)
		FROM jobs"
}
