#!/usr/bin/env bats
# The view wait_causes, the waits report, and the cause in the `idle` finding.
# shellcheck disable=SC2016 # The recorded shell expands what is in single quotes.
load common
load schedule
load background

# cause COMMAND: the kind, object and holder of the last wait of the process with that command line.
cause() {
	query "SELECT kind, object, holder_pid FROM wait_causes JOIN processes p ON p.id = process_id
		WHERE cmdline = '$1' ORDER BY wait_causes.start_ns DESC LIMIT 1"
}

pid_of() {
	query "SELECT min(pid) FROM processes WHERE cmdline = '$1'"
}

write_waiters() {
	printf 'all: a b\na b:\n\t@exec sleep 105\n' >Makefile
	cat >waiters <<-'EOF'
		mkfifo fifo locked
		flock 'é lock' sh -c 'echo >locked; exec sleep 101' &
		read -r line <locked
		flock 'é lock' true &
		sleep 102 | cat -u &
		cat fifo &
		sh -c 'x=$(sleep 103)' &
		make -s -j2 &
		for mode in tcp nothing unix terminal ofd thread; do blocked $mode & done
		wait
	EOF
}

all_are_named() {
	equal "$(cause 'sleep 101')" "sleep|NULL|NULL" &&
		equal "$(cause "flock ''é lock'' true" | cut -d'|' -f1,2)" "lock|$PWD/é lock" &&
		equal "$(cause 'cat -u')" "pipe|sleep ($(pid_of 'sleep 102'))|$(pid_of 'sleep 102')" &&
		equal "$(cause 'cat fifo')" "pipe|$PWD/fifo|NULL" &&
		equal "$(cause 'blocked tcp')" "socket|$(<tcp)|NULL" &&
		equal "$(cause 'blocked thread')" "socket|$(<thread)|NULL" &&
		equal "$(cause 'blocked unix')" "socket|$(<unix)|NULL" &&
		equal "$(cause 'blocked terminal')" "terminal|$(<terminal)|NULL" &&
		equal "$(cause 'blocked nothing')" "other|an event or its timeout|NULL" &&
		equal "$(query "SELECT DISTINCT holder_pid FROM wait_causes WHERE object = '$PWD/ofd.lock'")" "$(<ofd)"
}

names_each_kind() {
	write_waiters
	start_recording -F 0 -- sh waiters
	eventually all_are_named
	kill -TERM -- "-$JOB"
	job_ends_with 143

	holder=$(query "SELECT parent.pid FROM processes p JOIN processes parent ON parent.id = p.parent_id
		WHERE p.cmdline = 'sleep 101'")
	says "a lock on é lock, held by flock ($holder)" waits
	says "a socket to $(<tcp)" waits
	equal "$(query "SELECT DISTINCT tid FROM wait_causes JOIN threads t ON t.id = thread_id
		WHERE object = '$(<thread)'")" "$(<tid)"
	# An event loop that wakes twice a second has still waited only for its socket.
	equal "$(query "SELECT DISTINCT kind FROM wait_causes JOIN processes p ON p.id = process_id
		WHERE cmdline = 'blocked tcp' AND kind != 'disk'")" socket
	equal "$(query "SELECT count(*) FROM wait_causes w JOIN processes p ON p.id = process_id
		WHERE w.start_ns < p.start_ns OR w.start_ns + wait_ns > p.end_ns OR wait_ns <= 0")" 0
	lacks "$(report waits '.[] | select(.kind != "disk") | .command')" "make -s"
	lacks "$(report waits '.[] | select(.kind != "disk") | .command')" "sleep 103)"
	contains "$(report waits '.[] | select(.kind == "child") | .command' --all)" "make -s"
}

@test "each kind of wait is named while it lasts, with its object and its holder" {
	workload blocked
	each_mode_at_once names_each_kind bpf confined
}

@test "a wait is as long as the process was blocked, and ends when it works again" {
	mkfifo -m 666 fifo
	USER_KIND=confined start_recording -F 0 -- sh -c 'read -r line <fifo; exec job after 400'
	waited() { query "SELECT coalesce(sum(wait_ns), 0) FROM wait_causes WHERE kind = 'pipe'"; }
	is_seen() { [ "$(waited)" -gt 0 ]; }
	eventually is_seen
	so_far=$(waited)
	echo >fifo
	job_ends_with 0
	between "$(waited)" "$so_far" "$(query 'SELECT end_ns - start_ns - 3e8 FROM processes')"
}

@test "sleeps that are too short for a poll to see still count" {
	USER_KIND=confined record -F 0 -- sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 0.05; done'
	between "$(report waits '.[] | select(.kind == "sleep") | .processes')" 6 8
	between "$(report waits '.[] | select(.kind == "sleep") | .wait_ns')" 1e8 \
		"$(query 'SELECT wall_ns FROM run')"
}

# Gives an invented run.db the waits in lines of "PROCESS START_MS WAIT_MS KIND HOLDER [OBJECT]".
invent_waits() {
	local id start wait kind holder object number=1000
	local -A kinds=([other]=0 [sleep]=1 [child]=2 [pipe]=3 [socket]=4 [lock]=5 [unheard-of]=99)
	{
		echo "BEGIN; DELETE FROM wait_cause;"
		while read -r id start wait kind holder object; do
			number=$((number + 2))
			[ -z "$object" ] || echo "INSERT INTO string VALUES ($number, '$object');"
			echo "INSERT INTO string SELECT $number + 1, tool FROM processes WHERE id = $holder;
				INSERT INTO wait_cause VALUES (NULL, $id, NULL, $start * 1000000,
				$wait * 1000000, ${kinds[$kind]}, iif(${#object}, $number, NULL),
				nullif($holder, 0), iif($holder, $number + 1, NULL), nullif($holder, 0));"
		done
		echo "COMMIT;"
	} | sqlite3 -bail run.db
}

invent_build() {
	invent <<-'EOF'
		1 0 0 60000 10 1 make
		2 1 0 38000 10 1 cargo build
		3 1 0 10000 10 1 cargo test
		4 1 38000 59000 10 1 curl mirror
		5 1 0 9000 9000 1 cc1 a.c
		6 1 0 9000 10 1 as
		7 1 59000 59500 1 1 sleep 0.5
		8 1 59500 60000 1 1 sleep 0.5
	EOF
	invent_waits <<-'EOF'
		1 0 60000 child 0
		2 0 38000 lock 5 /src/Cargo.lock
		3 0 10000 lock 5 /src/Cargo.lock
		4 38000 21000 socket 0 10.0.0.5:443
		6 0 9000 pipe 5 cc1 (5)
		7 59000 500 sleep 0
		8 59500 500 sleep 0
	EOF
}

ROW='.[] | "\(.kind):\(.wait_ns / 1e9):\(.wall_ns / 1e9):\(.processes):\(.process_id)"'

@test "waits adds up each cause, and leaves out waits for the build's own work" {
	invent_build
	equal "$(report waits "$ROW")" "lock:48:38:2:2 socket:21:21:1:4 sleep:1:1:2:7"
	equal "$(report waits '.[0] | .object, .holder_pid, .waited_for')" \
		"/src/Cargo.lock 5 a lock on /src/Cargo.lock, held by cc1 (5)"
	equal "$(report waits '.[].kind' --all)" "child lock socket pipe sleep"
	equal "$(report waits '.[3].waited_for' --all)" "a pipe to cc1 (5)"
	equal "$(report waits "$ROW" --from 30s --to 40s)" "lock:8:8:1:2 socket:2:2:1:4"
	equal "$(report waits "$ROW" --tool curl)" "socket:21:21:1:4"
	says "no process that passes the filters was seen waiting" waits --tool make
}

@test "idle names the cause of the waits on the critical path" {
	invent_build
	equal "$(finding idle process_id)" 2
	contains "$(finding idle message)" "for a lock on /src/Cargo.lock, held by cc1 (5)."
	contains "$(finding idle evidence)" "21.00 s in curl for a socket to 10.0.0.5:443"

	sqlite3 run.db 'DELETE FROM wait_cause'
	lacks "$(finding idle message)" ", for "
	contains "$(finding idle next_step)" "--off-cpu"
}

@test "idle counts the short sleeps of a loop, and names their command" {
	{
		echo '1 0 0 1000 5 1 sh poll'
		for i in $(seq 0 39); do echo "$((i + 2)) 1 $((i * 25)) $((i * 25 + 24)) 1 1 sleep 0.02"; done
	} | invent
	for i in $(seq 0 39); do echo "$((i + 2)) $((i * 25)) 20 sleep 0"; done | invent_waits
	contains "$(finding idle evidence)" "800 ms in sleep 0.02 for a timer"
}

@test "an event loop that watches only its own socket pair does not wait for a socket" {
	need_command perl
	perl -e 'exit(syscall(438, syscall(434, $$ + 0, 0), 1, 0) < 0)' || skip "needs pidfd_getfd"
	start_recording -F 0 --capture ptrace -- perl -e 'socketpair(A, B, 1, 1, 0);
		vec($set, fileno(A), 1) = 1; select($set, undef, undef, undef)'
	is_named() {
		contains "$(query 'SELECT kind, object FROM wait_causes')" "other|an event or its timeout"
	}
	eventually is_named
	kill -TERM -- "-$JOB"
	job_ends_with 143
}

@test "a FIFO is called one, and a hang is blamed on the process that its headline names" {
	invent <<-'EOF'
		1 0 0 5000 10 1 make
		2 1 0 5000 10 1 tac
		3 1 0 5000 10 1 cat
	EOF
	invent_waits <<<'3 0 4000 pipe 0 /src/queue'
	equal "$(report waits '.[].waited_for')" "the FIFO /src/queue"
	sqlite3 run.db "INSERT INTO note (time_ns, kind, message) VALUES (4e9, 'stuck',
		'blocked (likely): cat (3) waits' || char(10) || '> 2 S' || char(10) || '> 3 S')"
	equal "$(finding stuck process_id)" 3
}

@test "waits survives rows that no recorder writes, and keeps the workload's text inert" {
	invent <<<'1 0 0 5000 10 1 make'
	invent_waits <<-EOF
		77 0 1000 lock 0 nobody
		1 -5 1000 lock 0 early
		1 0 -1000 lock 0 backwards
		1 4000 9000000000000 socket 0 endless
		1 0 2000 unheard-of 88 $(printf '\033[2Jtitle')
	EOF
	equal "$(report waits "$ROW")" "other:2:2:1:1 socket:1:1:1:1"
	says '\x1b[2Jtitle' waits
}
