# shellcheck shell=bash
# What the tests of timeline, critical-path, memory, files and advice share.

setup() {
	common_setup
	workload job
}

# Writes standard input as a Makefile, in which a recipe follows its rule after a semicolon.
makefile() {
	cat >Makefile
}

# report COMMAND FILTER [OPTION...]: the rows of a report on run.db, through jq, on one line.
# A command substitution loses the exit status, so a failure is also printed, and equals nothing.
report() {
	local rows
	if ! rows=$(stackpulse-analyze "$1" --format json "${@:3}") ||
		! rows=$(jq -r "$2" <<<"$rows"); then
		echo "REPORT FAILED"
		return 1
	fi
	paste -sd ' ' <<<"$rows"
}

# finding KIND FIELD [OPTION...]
finding() {
	report advice ".[] | select(.kind == \"$1\") | .$2" "${@:3}"
}

# says TEXT ARGUMENT...: stackpulse-analyze must succeed, and print the text.
says() {
	local said
	said=$(stackpulse-analyze "${@:2}" 2>&1) || fail "status $?: $said" || return
	contains "$said" "$1"
}

# lacks OUTPUT TEXT
lacks() {
	[[ $1 != *"$2"* && $1 != *"REPORT FAILED"* ]] || fail "got $1, which should not hold $2"
}

# Makes the recording say that it had this many CPUs, so that advice is the same on any machine.
set_cpus() {
	sqlite3 run.db "UPDATE recording SET cpus = $1, cpu_quota = 0"
}

# Makes run.db from lines of "ID PARENT START_MS END_MS CPU_MS RSS_MIB ARGUMENT...", on 4 CPUs.
invent() {
	record -F 0 -- true
	awk -v q="'" '
	BEGIN {
		print "BEGIN; DELETE FROM process; DELETE FROM exec; DELETE FROM thread;"
		print "DELETE FROM command; DELETE FROM tool; DELETE FROM gauge;"
	}
	{
		if (!($7 in tools)) {
			tools[$7] = ++count
			print "INSERT INTO tool VALUES (" count ", " q $7 q ");"
		}
		line = $7
		for (i = 8; i <= NF; i++)
			line = line " " $i
		raw = line
		gsub(/ /, q " || char(0) || " q, raw)
		print "INSERT INTO command (id, cmdline, argv, argv_raw) VALUES (" $1 ", " q line q ", NULL,"
		print "CAST(" q raw q " || char(0) AS BLOB));"
		print "INSERT INTO process (id, parent_id, depth, pid, start_ns, end_ns, cpu_ns,"
		print "queued_ns, max_rss_bytes, tool_id, command_id, samples, execs, partial, cwd_id)"
		print "VALUES (" $1 ", nullif(" $2 ", 0), 0, " $1 ", " $3 "000000, " $4 "000000,"
		print $5 "000000, 0, " $6 " << 20, " tools[$7] ", " $1 ", 0, 1, 0,"
		print "(SELECT id FROM string WHERE text = (SELECT cwd FROM run)));"
	}
	END {
		print "INSERT INTO exec (id, process_id, tool_id, seq) SELECT id, id, tool_id, 1"
		print "FROM process;"
		print "UPDATE recording SET cpus = 4, cpu_quota = 0, throttled_ns = NULL,"
		print "memory_limit_bytes = NULL, memory_bytes = 64 << 30, oom_kills = 0,"
		print "wall_ns = (SELECT max(end_ns) FROM process);"
		print "COMMIT;"
	}' | sqlite3 -bail run.db
}
