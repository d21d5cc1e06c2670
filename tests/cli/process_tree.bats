#!/usr/bin/env bats
# The recorded tree, against what the workload, strace and the kernel say of it.
# shellcheck disable=SC2317 # each_mode calls the functions.

load common

# Each leaf of `family` as "NAME PID", like the lines that it prints.
recorded_leaves() {
	query "SELECT (argv ->> 2) || ' ' || pid FROM processes WHERE argv ->> 1 = 'leaf'" | sort
}

# On some kernels the proc capture has no totals, and says so.
cpu_was_polled() {
	[ "$CAPTURE:$(query "SELECT count(*) FROM notes WHERE kind = 'polled'")" = proc:1 ]
}

samples_in() {
	query "SELECT sum(total_samples) FROM functions WHERE function = '$1'"
}

@test "gcc runs cc1, as and collect2, which runs ld" {
	check() {
		echo 'int main(void) { return 0; }' >hello.c
		record -F $((999 / SLOWDOWN)) -- gcc -o hello hello.c
		equal "$(query "SELECT p.tool, parent.tool, p.depth, p.exit_code, p.observed
			FROM processes p LEFT JOIN processes parent ON parent.id = p.parent_id" | xargs)" \
			"gcc|NULL|0|0|full cc1|gcc|1|0|full as|gcc|1|0|full collect2|gcc|1|0|full ld|collect2|2|0|full"
		equal "$(query "SELECT cmdline, cwd, source, output FROM processes WHERE id = 1")" \
			"gcc -o hello hello.c|$PWD|$PWD/hello.c|$PWD/hello"
		equal "$(query "SELECT DISTINCT source FROM processes WHERE tool IN ('cc1', 'as')")" \
			"$PWD/hello.c"
		equal "$(query "SELECT state, capture, exit_code, lost_records FROM run")" \
			"complete|$CAPTURE|0|0"
		equal "$(query "SELECT (SELECT sum(cpu_ns) FROM tools) - sum(cpu_ns) FROM processes")" 0
	}
	each_mode check bpf ptrace
}

@test "a storm of 3,200 short processes has each with its own arguments" {
	check() {
		# shellcheck disable=SC2016 # For the inner shell.
		record -F $((999 / SLOWDOWN)) -- sh -c 'for a in $(seq 16); do
			for b in $(seq 200); do /bin/true $a $b; done &
		done; wait'
		equal "$(query "SELECT count(*) FROM processes WHERE tool = 'true' AND end_ns")" 3200
		equal "$(query "SELECT lost_records FROM run")" 0
		[ "$CAPTURE" = proc ] && return
		equal "$(query "SELECT count(DISTINCT cmdline) FROM execs WHERE tool = 'true'")" 3200
	}
	each_mode check self
}

small_build() {
	for name in a b c; do echo "int $name(void) { return 1; }" >$name.c; done
	echo 'int main(void) { return 0; }' >main.c
	# shellcheck disable=SC2016 # For make.
	printf '%s\n' 'app: main.o lib.a; $(CC) -o $@ $^ && ls | sort | wc -l' \
		'lib.a: a.o b.o c.o; ar rc $@ $^' >Makefile
}

@test "the execs of a build are those that strace sees, and its CPU time is the kernel's" {
	small_build
	strace -ff -qq -z -o trace -e trace=execve -e signal=none make -s -j2
	expected=$(sed -E 's/^execve\("[^"]*\/([^"]*)".*/\1/' trace.* | sort | xargs)
	check() {
		small_build
		record -- make -s -j2
		equal "$(query "SELECT tool FROM execs" | sort | xargs)" "$expected"
		! cpu_was_polled || { skip_mode "needs exact CPU times from perf"; return; }
		# The task clock, which is all that proc has, stops before a process is torn down.
		if [ "$CAPTURE" = proc ]; then error=30; else error=2; fi
		between "$(query "SELECT 100.0 * sum(cpu_ns) / command_cpu_ns FROM processes, run")" \
			$((100 - error)) $((100 + error))
	}
	each_mode check
}

@test "a process's memory and I/O are its own" {
	check() {
		run -3 record -- sh -c 'dd if=/dev/zero of=/dev/null bs=40M count=2 status=none; exit 3'
		between "$(query "SELECT max_rss_bytes >> 20 FROM processes WHERE tool = 'dd'")" 39 50
		equal "$(query "SELECT read_bytes >> 20, write_bytes >> 20, exit_code,
			max_rss_bytes < 20 << 20 FROM processes" | xargs)" "0|0|3|1 80|80|0|0"
	}
	each_mode check bpf ptrace
}

@test "vfork, posix_spawn, clone3 and a thread's fork each make a child process" {
	workload family
	check() {
		record -- family every-spawn >printed
		equal "$(recorded_leaves)" "$(sort printed)"
		equal "$(query "SELECT count(*), sum(parent_id = 1), sum(threads) FROM processes")" "5|4|6"
	}
	each_mode check
}

@test "each successful exec is a row, and samples go to the exec of their time" {
	workload family
	check() {
		PATH=/no/such:/nor/this:$PATH record -- family fork-then-exec
		equal "$(query "SELECT process_id, seq, argv ->> 1 FROM execs" | xargs)" \
			"1|1|fork-then-exec 2|1|second 2|2|leaf"
		equal "$(query "SELECT DISTINCT f.function, process_id, exec_id
			FROM samples JOIN stack_frames f USING (stack_id)
			WHERE f.function IN ('before_exec', 'after_exec') ORDER BY exec_id" | xargs)" \
			"before_exec|2|1 after_exec|2|2"
		[ "$CAPTURE" = proc ] && return
		between "$(query "SELECT cpu_ns / 1e6 FROM execs WHERE id = 2")" 0 $((119 * SLOWDOWN))
	}
	each_mode check
}

@test "a process whose main thread exits first ends with its last, and a rename is no exec" {
	workload family
	check() {
		run -5 record -- family main-exits-first
		equal "$(query "SELECT tool, threads, exit_code, cpu_ns > 95e6, wall_ns > 95e6,
			(SELECT count(*) FROM execs) FROM processes")" "family|2|5|1|1|1"
		! cpu_was_polled || { skip_mode "needs exact CPU times from perf"; return; }
		equal "$(query "SELECT name, cpu_ns > 80e6 * $SLOWDOWN FROM threads" | xargs)" \
			"family|0 renamed|1"
	}
	each_mode check
}

@test "an exec from another thread leaves one process" {
	workload family
	check() {
		record -- family thread-execs >printed
		equal "$(recorded_leaves)" "$(cat printed)"
		equal "$(query "SELECT threads, exit_code, observed, (SELECT count(*) FROM execs)
			FROM processes")" "2|0|full|2"
	}
	each_mode check
}

@test "an orphan keeps the parent that forked it" {
	workload family
	check() {
		record -- family orphan >printed
		equal "$(query "SELECT 'middle ' || parent.pid || ' orphan ' || p.pid
			FROM processes p JOIN processes parent ON parent.id = p.parent_id
			WHERE p.argv ->> 1 = 'leaf'")" "$(xargs <printed)"
		equal "$(query "SELECT cmdline FROM processes WHERE id = 2")" "family orphan"
	}
	each_mode check
}

@test "a reused pid makes a new process, and a recorder may be in a pid namespace" {
	need_root
	unshare --pid --fork --mount-proc true || skip "needs pid namespaces"
	workload family
	check() {
		unshare --pid --fork --mount-proc stackpulse-run -q --capture "$CAPTURE" family reuse-pid
		equal "$(query "SELECT parent_id, pid, argv ->> 2 FROM processes WHERE id > 1" | xargs)" \
			"1|500|first 1|500|second 1|500|third"
	}
	each_mode check self
}

@test "a child in a pid namespace of its own has its true parent" {
	workload family
	unprivileged unshare --user --pid --fork true || skip "needs user namespaces"
	check() {
		equal "$(record -- unshare --user --pid --fork family leaf inner)" "inner 1"
		equal "$(query "SELECT parent_id, pid > 1, cmdline FROM processes WHERE id > 1")" \
			"1|1|family leaf inner"
	}
	each_mode check
}

@test "a script is named after itself, however long the name, and keeps its interpreter" {
	check() {
		printf '#!/bin/sh -e\nsleep 0.1\n' >a-script-with-a-long-name
		chmod +x a-script-with-a-long-name
		record -- sh -c './a-script-with-a-long-name x; true'
		equal "$(query "SELECT tool, exe, cmdline FROM processes WHERE id = 2")" \
			"a-script-with-a-long-name|$(realpath /bin/sh)|/bin/sh -e ./a-script-with-a-long-name x"
	}
	each_mode check
}

@test "awkward arguments, and a megabyte of them, are stored exactly" {
	workload family
	arguments=(family leaf x '' $'two\nlines' $'\e[2J' $'\xff\xfe' "it's")
	for _ in $(seq 10); do arguments+=("$(printf '%0110000d' 7)"); done
	printf '%s\0' "${arguments[@]}" >expected
	check() {
		record -- xargs -0 -s 2000000 -a ../expected env
		query "SELECT writefile('stored', argv_raw) FROM execs WHERE tool = 'family'"
		cmp stored ../expected
		equal "$(query "SELECT json_array_length(argv), argv ->> 3, length(argv ->> 4)
			FROM processes WHERE tool = 'family'")" "18||9"
	}
	each_mode check
}

@test "a recorder pinned to one CPU covers all of them" {
	[ "$(nproc)" -gt 1 ] || skip "needs two CPUs"
	perf_allowed self || skip "needs perf"
	workload split
	cpus=$(taskset -pc $$ | sed 's/.*: //')
	taskset -c "${cpus%%[,-]*}" stackpulse-run -q -- \
		taskset -c "${cpus##*[,-]}" split $((100 * SLOWDOWN))
	between "$(samples_in spin)" $((50 * SLOWDOWN)) $((1000 * SLOWDOWN))
	equal "$(query "SELECT cpus FROM run")" 1
}

@test "with little lockable memory the buffers shrink, and the recording says so" {
	need_root
	perf_allowed unprivileged || skip "needs perf for unprivileged users"
	workload split
	# A user of its own, since the allowance is shared by all that a user runs.
	run -0 setpriv --reuid=64321 --regid=64321 --clear-groups prlimit --memlock=0 \
		stackpulse-run -q -- split 100
	contains "$output" "deep stacks will be cut"
	contains "$(query "SELECT message FROM notes")" "ulimit -l"
	between "$(samples_in spin)" 1 1000
}

@test "wall time splits into running, queued and blocked" {
	workload split
	check() {
		cpu=$(taskset -pc $$ | sed 's/.*[ ,-]//')
		record -- taskset -c "$cpu" sh -c "split $((100 * SLOWDOWN)) & split $((100 * SLOWDOWN)) &
			sleep $((400 * SLOWDOWN))e-3; wait"
		equal "$(query "SELECT DISTINCT cpu_ns > 95e6, queued_ns > 40e6 FROM processes
			WHERE tool = 'split'")" "1|1"
		equal "$(query "SELECT blocked_ns > 380e6 * $SLOWDOWN, cpu_ns < 50e6 * $SLOWDOWN
			FROM processes WHERE tool = 'sleep'")" "1|1"
	}
	each_mode check bpf ptrace
}
