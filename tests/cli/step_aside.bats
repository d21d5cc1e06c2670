#!/usr/bin/env bats
# Programs that ptrace would break work under the recorder.
# shellcheck disable=SC2016,SC2030,SC2031 # Inner shells expand; each test sets its own mode.
load common

setup() {
	common_setup
	# The workloads' own leak reports must reach their standard error.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:log_path=stderr LSAN_OPTIONS=log_path=stderr
}

# The tool's row is marked if ptrace had to leave it, and what ran after it is still seen.
left_and_went_on() {
	[ "$CAPTURE" != ptrace ] ||
		equal "$(query "SELECT DISTINCT observed FROM processes WHERE tool = '$1'")" partial
	equal "$(query "SELECT observed, end_ns > 0 FROM processes WHERE parent_id IS NULL")" "full|1"
}

# then_more COMMAND...: records it as the child of a shell that goes on afterwards.
then_more() {
	record "${OPTIONS[@]}" -- sh -c '"$@"; status=$?; env true; exit $status' sh "$@"
}

build_leakers() {
	echo 'void *malloc(unsigned long); void *volatile p;
		int main(int n, char **v) { for (int i = 1; i < n * 9 - 9; i++) p = malloc(9); return 0; }' >leak.c
	cc -fsanitize=address -o "$SHARED/bin/leak-shared" leak.c &&
		cc -fsanitize=address -static-libasan -s -o "$SHARED/bin/leak-static" leak.c &&
		cc -o "$SHARED/bin/leak-plain" leak.c
}

check_sanitizer() {
	run -0 then_more leak-shared
	silent "$output"
	left_and_went_on leak-shared
}

@test "a sanitized program passes its leak check" {
	once leakers build_leakers
	each_mode check_sanitizer
}

@test "a leak checker that is linked in or preloaded finds its leak, under --files too" {
	once leakers build_leakers
	CAPTURE=ptrace OPTIONS=(--files)
	run -1 then_more leak-static leak
	contains "$output" "detected memory leaks"
	run -23 then_more env LD_PRELOAD="$(cc -print-file-name=liblsan.so)" leak-plain leak
	contains "$output" "detected memory leaks"
}

check_strace() {
	then_more strace -f -o log -e trace=execve sh -c 'env true; sleep 0.1'
	equal "$(grep -c 'execve(.* = 0$' log)" 4
	left_and_went_on strace
	between "$(query "SELECT max(wall_ns) / 1e6 FROM processes WHERE tool = 'strace'")" 50 60000
}

@test "strace works, and is not taken to have finished when ptrace leaves it" {
	each_mode check_strace
}

check_gdb() {
	run -0 then_more gdb -nx -batch -readnever -ex starti -ex continue true
	contains "$output" "exited normally"
	left_and_went_on gdb
}

@test "gdb works" {
	need_command gdb
	each_mode check_gdb
}

check_nested() {
	run -6 then_more stackpulse-run -q --capture ptrace -o inner.db -- sh -c 'env true; exit 6'
	equal "$(query 'SELECT group_concat(tool) FROM execs' inner.db)" sh,env,true
	left_and_went_on stackpulse-run
}

@test "a nested recorder works" {
	each_mode check_nested
}

# The programs only print, and belong to "daemon" rather than to root.
make_privileged() {
	need_root
	workload privileges
	install -m 4755 -o 1 "$SHARED/bin/privileges" setuid
	install -m 2755 -g 1 "$SHARED/bin/privileges" setgid
	PROGRAMS=$PWD
	[[ $(unprivileged ./setuid) = "euid 1 "* ]] || skip "needs a file system that honours setuid"
}

same_as_untraced() {
	local program=$PROGRAMS/$1
	equal "$(KEPT=yes then_more "$program" '' 'two words')" \
		"$(KEPT=yes as "$USER_KIND" "$program" '' 'two words')"
}

check_setuid() {
	same_as_untraced setgid
	same_as_untraced setuid
	if [[ $USER_KIND != self && $CAPTURE = ptrace ]]; then
		left_and_went_on setuid
		equal "$(query "SELECT count(*) FROM execs WHERE tool = 'setuid'")" 1
	fi
}

@test "setuid and setgid programs keep their privileges, arguments and environment" {
	make_privileged
	each_mode check_setuid
}

@test "a program with file capabilities keeps them, under --files too" {
	make_privileged
	need_command setcap
	cp "$SHARED/bin/privileges" capable
	setcap cap_wake_alarm+p capable || skip "needs a file system with capabilities"
	USER_KIND=unprivileged CAPTURE=ptrace OPTIONS=(--files)
	same_as_untraced capable
	contains "$(unprivileged ./capable)" "capabilities 800000000"
}

@test "a setuid program as the command itself keeps its privileges and its status" {
	make_privileged
	USER_KIND=unprivileged CAPTURE=ptrace run -9 record -- ./setuid fail
	contains "$output" "euid 1 "
	equal "$(query 'SELECT tool, exit_code, observed FROM processes')" "setuid|9|partial"
}

@test "a program that may be run but not read runs, with a note" {
	need_root
	install -m 111 "$(type -P echo)" hidden
	USER_KIND=unprivileged CAPTURE=ptrace run -0 then_more ./hidden hello
	contains "$output" hello
	equal "$(query "SELECT observed FROM processes WHERE cmdline = './hidden hello'")" partial
	contains "$(query 'SELECT message FROM notes')" "ptrace had to leave hidden"
}

# minds KIND: builds tests/workloads/minds_tracer.c into a program, and into a program's library.
minds() {
	local source=$TESTS/workloads/minds_tracer.c main='int check(void); int main(void) { return check(); }'
	cc "-D$1" -o program "$source" -x c - <<<"$main"
	cc "-D$1" -shared -fPIC -o libminds.so "$source"
	cc -o linked -x c - -L. -lminds -Wl,-rpath,"$PWD" <<<"$main"
	USER_KIND=confined CAPTURE=ptrace
	# The second run finds the verdict in the tracer's memory.
	record -- sh -c './program && ./linked && ./program && ./linked && env true'
	equal "$(query "SELECT observed FROM processes WHERE tool = 'true'")" full
}

@test "a program or library that asks whether it is being debugged is not" {
	minds ASKS
}

@test "a program or library that imports ptrace can use it" {
	minds IMPORTS
}

@test "a program or library that calls ptrace by its number can use it" {
	minds NUMBER
}

@test "a debugger inside the tree can attach to a process of the tree, which has no timer left" {
	need_command gdb
	need_root
	cc -pthread -g -x c -o crashes - <<-'END'
		#include <pthread.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <time.h>
		#include <unistd.h>
		static void *spin(void *unused) { for (;;) continue; }
		int failing_step(void) {
			char line[99];
			sprintf(line, "gdb -nx -batch -ex bt -p %1$d; cat /proc/%1$d/timers", getpid());
			return system(line);
		}
		int main(void) {
			pthread_t thread;
			pthread_create(&thread, NULL, spin, NULL);
			for (struct timespec t = {}; t.tv_nsec < 50000000;) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
			failing_step();
		}
	END
	CAPTURE=ptrace OPTIONS=(--sampler ptrace)
	run -0 then_more ./crashes
	contains "$output" "in failing_step"
	equal "$(grep -c ClockID <<<"$output")" 0
	left_and_went_on crashes
}

@test "Valgrind works where perf is denied" {
	need_command valgrind
	workload split
	USER_KIND=confined record -- valgrind -q --tool=none split 100
}
