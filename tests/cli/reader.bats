#!/usr/bin/env bats
# Opening a recording, whatever state its file is in. Every reader shares this code.
load common
load tree

# Leaves run.db as a killed recorder does: its last rows are only in the write-ahead log.
unfinished_recording() {
	known_recording
	sqlite3 run.db "PRAGMA journal_mode = WAL" ".dbconfig no_ckpt_on_close on" \
		"UPDATE tool SET name = 'logged' WHERE id = 1" >/dev/null
	[ -s run.db-wal ]
}

# poke OFFSET BYTES: overwrites part of run.db.
poke() {
	printf '%b' "$2" | dd of=run.db bs=1 seek="$1" conv=notrunc status=none
}

@test "a file that is no recording gets an error that names the cause" {
	refuses 1 "run.db: No such file or directory"
	: >empty
	refuses 1 "it is empty" empty
	refuses 1 "not a stackpulse recording" "$BASH"
	sqlite3 other.db "CREATE TABLE t (x)"
	refuses 1 "an SQLite database, but not a stackpulse recording" other.db
	refuses 1 "it is a directory" .
	mkfifo pipe
	refuses 1 "not a regular file" pipe
	refuses 1 "not a regular file" /dev/zero
}

@test "a truncated, newer or private recording gets one too" {
	known_recording
	for size in 7 60 5000 $(($(stat -c %s run.db) - 1)); do
		head -c "$size" run.db >cut.db
		refuses 1 "it is truncated" cut.db
	done
	chmod 0 cut.db
	run -1 unprivileged stackpulse-tree cut.db
	contains "$output" "recordings are private"
	change "PRAGMA user_version = 99"
	refuses 1 "a newer stackpulse wrote it"
}

@test "rows that no recorder writes are called damage" {
	local damage
	for damage in "UPDATE process SET parent_id = 5 WHERE id = 3" \
		"DELETE FROM process WHERE id = 3" "UPDATE process SET tool_id = 99" \
		"UPDATE exec SET id = 1 << 30 WHERE id = 8" "UPDATE exec SET process_id = 99" \
		"UPDATE process SET cpu_ns = 1 << 62" "UPDATE sample_total SET stack_end = stack_end + 9"; do
		known_recording
		change "$damage"
		refuses 1 "run.db is damaged" -S
	done
	known_recording
	poke $(($(query "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size
		WHERE name = 'process'"))) 'garbage'
	refuses 1 "run.db is damaged"
}

@test "a malformed batch, chain or packed block is called damage" {
	local damage
	local ends="exec_to = 3, stack_to = 3, weight_to = 3, time_to = 3, thread_to = 3, end_to = 3"
	for damage in "UPDATE sample SET batch = x'A123A1', process_to = 3, $ends" \
		"UPDATE sample SET batch = x'A123', process_to = 99, $ends" \
		"UPDATE sample SET batch = x''" "UPDATE stack SET callers = x'A1A1A1', width = 2" \
		"INSERT INTO packed VALUES ('process', 0, x'01')" \
		"INSERT INTO packed VALUES ('exec', 0, CAST(x'01' || zeroblob(15) || x'08' || zeroblob(15) AS BLOB))"; do
		known_recording
		change "$damage"
		refuses 1 "run.db is damaged" --hot 1
	done
}

@test "a table or column that a file of this format lacks is empty, unless the file is damaged" {
	known_recording
	stackpulse-tree -Sv >before
	change "DROP TABLE packed; ALTER TABLE frame DROP COLUMN last_line;
		ALTER TABLE process ADD COLUMN later DEFAULT 5; CREATE TABLE future (x)"
	prints -Sv <before
	change "DROP TABLE frame"
	refuses 1 "no such table: main.frame"
	known_recording
	change "ALTER TABLE sample RENAME COLUMN weight TO other"
	refuses 1 "no such column: weight" --hot 1
}

@test "a compressed recording reads alike, by any name, and leaves nothing behind" {
	known_recording
	zstd -q run.db -o packed
	mkdir scratch
	stackpulse-tree -Cv --hot 1 | TMPDIR=scratch prints -Cv --hot 1 packed
	equal "$(ls -A scratch)" ""
	{ head -c 50 run.db | zstd -q && tail -c +51 run.db | zstd -q; } >frames.zst
	stackpulse-tree | prints frames.zst
}

@test "a compressed recording needs no scratch directory" {
	grep -q sqlite3_deserialize "$(command -v stackpulse-tree)" || skip "needs SQLite 3.36"
	known_recording
	zstd -q run.db -o packed
	stackpulse-tree | TMPDIR=/nonexistent prints packed
}

@test "a compressed file that is cut, damaged or foreign is refused" {
	known_recording
	zstd -q run.db
	head -c -9 run.db.zst >cut.zst
	refuses 1 "it is truncated" cut.zst
	head -c 9000 run.db | zstd -q >cut.zst
	refuses 1 "it is truncated" cut.zst
	{ head -c -4 run.db.zst && printf 'xxxx'; } >damaged.zst
	refuses 1 "it is damaged" damaged.zst
	zstd -q </dev/null >empty.zst
	refuses 1 "it is empty" empty.zst
}

@test "a compressed file that would expand without bound is refused at once" {
	known_recording
	head -c 64M /dev/zero | zstd -q >zeros.zst
	for _ in $(seq 10); do
		cat zeros.zst zeros.zst >twice && mv twice zeros.zst
	done
	zstd -q <run.db | cat - zeros.zst >padded.zst
	poke 28 '\xff\xff\xff\xff'
	zstd -q <run.db | cat - zeros.zst >vast.zst
	ulimit -f 1024
	refuses 1 "not a stackpulse recording" zeros.zst
	refuses 1 "than its header says" padded.zst
	refuses 1 "expands to more than" vast.zst
}

@test "any file name will do" {
	known_recording
	for name in 'a?mode=rw#%41 b' ':memory:' 'file:x'; do
		cp run.db "$name"
		stackpulse-tree | prints "$name"
	done
}

@test "an unfinished recording opens from read-only media, with or without its companions" {
	mkdir media
	cd media
	unfinished_recording
	for lost in nothing run.db-shm run.db-wal; do
		rm -f "$lost"
		chmod a-w . ./*
		run -0 unprivileged stackpulse-tree -f --depth 0
		chmod u+w .
		equal "$output" "101) $([ "$lost" = run.db-wal ] && echo make || echo logged)"
	done
}

@test "a reader changes no recording and creates no file, even where it could" {
	unfinished_recording
	state() { ls && cat run.db run.db-wal 2>&1 | cksum; }
	for lost in nothing run.db-shm run.db-wal; do
		rm -f "$lost"
		before=$(state)
		stackpulse-tree -S >/dev/null
		equal "$(state)" "$before"
	done
}

@test "a recording can be read while it is made" {
	mkfifo gate
	record -- sh -c 'cat gate; exit 0' 3>&- &
	shows_cat() { stackpulse-tree -S >live && grep -q ') cat .*(running)' live; }
	eventually shows_cat || true
	: >gate
	wait $!
	contains "$(head -n 1 live)" "unfinished"
	contains "$(cat live)" "2 processes running"
	contains "$(stackpulse-tree --summary)" "0 processes running"
}
