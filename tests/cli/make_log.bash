# shellcheck shell=bash
# Comparing a recording with what make itself says under --debug=j.

# compare_with_make_log LOG DB: prints three numbers. They are the jobs in the log, how many of them
# the recording has with the same pid and target, and how many children of make have another target.
compare_with_make_log() {
	sed -nE 's/.*(Putting|Live) child 0x[0-9a-f]+ \((.*)\) PID ([1-9][0-9]*).*/\3 \2/p' "$1" |
		sort -u >"$1.logged"
	sqlite3 -readonly "$2" "SELECT child.pid || ' ' || child.target
		FROM processes child JOIN processes parent ON parent.id = child.parent_id
		WHERE parent.tool = 'make' AND child.target NOTNULL" | sort -u >"$1.recorded"
	echo "$(wc -l <"$1.logged")" "$(comm -12 "$1.logged" "$1.recorded" | wc -l)" \
		"$(comm -13 "$1.logged" "$1.recorded" | wc -l)"
}
