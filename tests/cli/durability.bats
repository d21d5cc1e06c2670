#!/usr/bin/env bats
# A recording survives kills, other programs' locks, odd file systems and other users.
# shellcheck disable=SC2016,SC2317 # Scripts for the inner shell; each_mode calls the functions.

load common

# These expect no lost record, and an emulated recorder cannot keep up with the usual rate.
# shellcheck disable=SC2034 # `record` reads it.
RECORD_OPTIONS=("${SLOWER_SAMPLES[@]}")

# A workload calls `wait_for DB NAME`, which returns once a copy of DB alone shows `true NAME`.
setup() {
	common_setup
	cat >helpers <<-'END'
		wait_for() {
			for _ in $(seq 600); do
				cp "$1" peek.db && rm -f peek.db-* &&
					stackpulse-tree -C peek.db 2>/dev/null | grep -q ") /bin/true $2" && return
				sleep 0.1
			done
			exit 99
		}
	END
}

# holds_all DB COUNT: the recording is whole and alone, and has this many processes of `true`.
holds_all() {
	equal "$(query "PRAGMA integrity_check" "$1")" ok
	equal "$(query "SELECT state, lost_records, (SELECT count(*) FROM processes WHERE tool = 'true')
		FROM run" "$1")" "complete|0|$2"
	equal "$(echo "$1"*)" "$1"
}

@test "after SIGKILL the output file alone opens, by any name, and says that it may lack the end" {
	stackpulse-run -q -o build.db.zst -- sh -c '. ./helpers; /bin/true early
		wait_for build.db.zst early; touch seen; until [ -e over ]; do sleep 0.05; done' 3>&- &
	eventually test -e seen
	kill -KILL $!
	wait $! || true
	touch over
	mkdir kept
	cp build.db.zst kept/
	run -0 stackpulse-tree -C kept/build.db.zst
	contains "$output" ") /bin/true early"
	contains "$output" "-wal"
	run -0 stackpulse-tree build.db.zst
	[[ $output != *-wal* ]]
	equal "$(query "PRAGMA integrity_check" kept/build.db.zst)" ok
}

@test "a user's write lock only delays the recording, even one that outlasts the command" {
	cat >lock <<-'END'
		printf '%s\n' '.timeout 30000' 'BEGIN IMMEDIATE;' 'CREATE INDEX mine ON process (pid);' \
			".shell touch $1.held; until [ -e $1.over ]; do sleep 0.05; done" 'COMMIT;' |
			sqlite3 "$1" >/dev/null 2>&1 &
		until [ -e "$1.held" ]; do sleep 0.05; done
		rm "$1.held"
	END
	record -F $((999 / SLOWDOWN)) -o brief.db -- sh -c '. ./helpers; sh lock brief.db
		/bin/true held; sleep 1.2; touch brief.db.over; wait_for brief.db held; rm brief.db.over' 3>&- &
	record -F $((999 / SLOWDOWN)) -o long.db -- sh -c 'sh lock long.db; /bin/true held' 3>&-
	holds_all long.db 1
	touch long.db.over
	wait $!
	holds_all brief.db 1
}

@test "cutting the -shm and -wal files short does no harm" {
	record -- sh -c '. ./helpers; /bin/true one; wait_for run.db one
		: >run.db-shm; : >run.db-wal; /bin/true two'
	holds_all run.db 2
}

@test "where files cannot be locked, a recording is made and read" {
	workload no_locks
	no_locks stackpulse-run -q -- sh -c '. ./helpers; /bin/true one; wait_for run.db one'
	holds_all run.db 1
	contains "$(no_locks stackpulse-tree -C)" ") /bin/true one"
}

@test "on FUSE with direct_io, a recording is made, read while it grows, and read when it is finished" {
	need_root
	need_command bindfs
	mkdir real mounted
	unshare --mount sh -c 'bindfs real mounted && umount mounted' || skip "needs FUSE"
	record -o real/killed.db -- /bin/true logged
	sqlite3 real/killed.db "PRAGMA journal_mode = WAL" ".dbconfig no_ckpt_on_close on" \
		"UPDATE tool SET name = 'renamed'"
	cat >build <<-'END'
		/bin/true one
		until stackpulse-tree -C mounted/run.db 2>/dev/null | grep -q ') /bin/true one'; do sleep 0.1; done
	END
	unshare --mount sh -ec 'bindfs --direct-io real mounted || bindfs -o direct_io real mounted
		trap "umount mounted" EXIT
		stackpulse-run -q -o mounted/run.db -- sh build
		stackpulse-run -q -o mounted/gone.db.zst -- sh -c "rm mounted/gone.db.zst; /bin/true two"
		for name in run.db gone.db.zst; do stackpulse-tree -C mounted/$name; done
		stackpulse-tree mounted/killed.db' >trees 3>&-
	holds_all real/run.db 1
	contains "$(cat trees)" "/bin/true one"
	contains "$(cat trees)" ") /bin/true two"
	contains "$(cat trees)" renamed
}

@test "a disk that is full for a while loses nothing, and leaves the file readable meanwhile" {
	need_root
	unshare --mount true || skip "needs mount namespaces"
	mkdir small
	cat >build <<-'END'
		. ./helpers
		cat /dev/zero >small/filler 2>/dev/null
		for i in $(seq 5); do /bin/true "$(printf '%050000d' "$i")"; done
		sleep 1.2
		cp small/run.db meanwhile.db
		rm small/filler
	END
	unshare --mount sh -ec 'mount -t tmpfs -o size=2m none small
		stackpulse-run -q -o small/run.db -- sh build; cp small/run.db* .'
	holds_all run.db 5
	equal "$(query "PRAGMA integrity_check" meanwhile.db)" ok
}

# Makes build/, which belongs to nobody, and private/, which only root may enter.
share_folders() {
	need_root
	mkdir -m 700 private
	install -d -o 65534 build
	cd build || return
	words_for unprivileged
}

@test "root follows its own links to the output, and none of another user's" {
	share_folders
	: >../private/empty
	unprivileged ln -s ../private/empty run.db
	unprivileged ln -s ../private out
	ln -s out/run.db mine.db
	for name in run.db out/run.db mine.db; do
		run -125 stackpulse-run -f -o "$name" -- touch ran
		contains "$output" "is a link that another user has put there"
	done
	equal "$(find ../private -type f -printf '%f %s')" "empty 0"
	ln -s ../private own
	record -o own/run.db -- /bin/true
	holds_all ../private/run.db 1
}

@test "root writes into no link or folder that another user puts in the output's way" {
	share_folders
	mkdir -m 700 secret
	sleep 1 # A folder from the second in which the recording starts may be the build's own.
	for swap in 'mv out gone; ln -s ../private out' 'mv out gone; mv secret out' \
		'rm -rf out; mkdir out'; do
		unprivileged mkdir out
		TMPDIR=$BATS_TEST_TMPDIR run -0 record -o out/run.db -- "${AS_USER[@]}" sh -c "$swap; /bin/true"
		contains "$output" "that another user has put there"
		equal "$(find out/ ../private -mindepth 1)" ""
		holds_all "${output##*the recording is in }" 1
		rm -rf out gone
	done
}

@test "a journal or log that somebody puts beside the output is not played back into it" {
	workload no_locks
	no_locks stackpulse-run -q -- sh -c 'echo foreign | tee run.db-journal >run.db-wal; /bin/true'
	equal "$(cat run.db-journal run.db-wal | xargs)" "foreign foreign"
	rm run.db-*
	holds_all run.db 1
}

@test "root's own build may make the output's folder anew, in another user's folder" {
	share_folders
	mkdir out
	[ "$(stat -c %W out)" != 0 ] || skip "needs a file system with birth times"
	record -o out/run.db -- sh -c 'mv out old; mkdir out; /bin/true'
	holds_all out/run.db 1
}
