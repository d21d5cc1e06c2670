#!/usr/bin/env bats
# Sampling where perf_event_open is denied.
load common

setup() {
	common_setup
	workload deny
}

# without_perf [OPTION...] -- COMMAND...: records as in a container, with no flag for it.
without_perf() {
	as "${USER_KIND:-self}" deny "${DENIED:-perf_event_open,bpf}" stackpulse-run -q "$@"
}

# The milliseconds of CPU in samples with this function on their stack, unstretched.
ms_under() {
	query "SELECT total(weight) / 1e6 / $SLOWDOWN FROM samples
		WHERE stack_id IN (SELECT stack_id FROM stack_frames WHERE function = '$1')"
}

check_split() {
	without_perf -- split $((600 * SLOWDOWN))
	equal "$(query 'SELECT capture, sampler FROM run')" "ptrace|ptrace"
	between "$(ms_under heavy)" 400 500
	between "$(ms_under light)" 100 200
	between "$(query "SELECT avg(stack_end = 'complete') FROM samples")" 0.95 1
}

@test "with perf and bpf denied, the 3:1 split shows with no flag" {
	workload split
	each_mode check_split ptrace
}

@test "arguments and stacks are read without process_vm_readv too" {
	workload split
	DENIED=perf_event_open,bpf,process_vm_readv without_perf -- split $((200 * SLOWDOWN))
	equal "$(query 'SELECT cmdline FROM processes')" "split $((200 * SLOWDOWN))"
	between "$(ms_under main)" 120 220
}

check_beside_capture() {
	record --sampler ptrace -- sh -c "split $((200 * SLOWDOWN)); true"
	equal "$(query 'SELECT count(*) FROM processes')" 2
	between "$(ms_under main)" 120 220
}

@test "the ptrace sampler works beside the other captures" {
	workload split
	each_mode check_beside_capture bpf proc
}

@test "weights follow CPU time across threads, sleeps and a library that is loaded late" {
	workload shifts
	without_perf -- shifts
	between "$(ms_under steady)" 240 330
	between "$(ms_under bursty)" 90 180
	between "$(query "SELECT total(weight) / 1e6 FROM samples WHERE module LIKE '%libm.so%'")" \
		$((30 * SLOWDOWN)) $((130 * SLOWDOWN))
	equal "$(query "SELECT count(*) FROM threads WHERE name = 'steady'")" 1
}

@test "a sleeping thread is never interrupted" {
	cat >watch <<-'END'
		sleep 60 &
		until grep -q '(sleep) S' /proc/$!/stat; do :; done
		grep ^voluntary /proc/$!/status >before
		sleep 0.3
		grep ^voluntary /proc/$!/status >after
		kill $!
	END
	without_perf -- sh watch
	equal "$(cat after)" "$(cat before)"
}

@test "the workload sees no EINTR and no short read" {
	workload undisturbed
	without_perf -F 2000 -- undisturbed 300
	between "$(query 'SELECT count(*) FROM samples')" 10 5000
	without_perf -F 2000 --files -- undisturbed 150
}

@test "a read that takes longer than the sampling period is whole, and counts once" {
	without_perf -F 2000 -- dd if=/dev/urandom of=random bs=8M count=2 status=none
	equal "$(stat -c %s random)" $((16 << 20))
	equal "$(query 'SELECT read_bytes >> 20 FROM processes')" 16
}

# share_is_true WRAPPER...: on one CPU, beside a busy neighbour, the share is within 5 points.
share_is_true() {
	local cpu truth
	workload wakes_others
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	taskset -c "$cpu" timeout 100 sh -c 'until [ -e finish ]; do :; done' 3>&- &
	truth=$("$@" confined taskset -c "$cpu" stackpulse-run -q -F 1000 -- \
		wakes_others $((800 * SLOWDOWN)))
	touch finish
	between "$(query "SELECT 100 * total(weight * (function = 'compute')) / total(weight)
		FROM samples")" $((truth - 5)) $((truth + 5))
}

@test "beside a busy neighbour and under a quota, a function's share is that of its own clock" {
	need_cgroups
	share_is_true limited --cpus 0.4
}

@test "a thread that blocks every signal is sampled, and finds none pending" {
	workload own_signals
	equal "$(without_perf -- own_signals masked)" "pending 0, taken 0"
	between "$(ms_under masked)" 100 170
}

@test "a thread that cannot be sampled is counted, and runs" {
	workload own_signals
	workload split
	# The second filter is one that the recorder has not tried its calls under.
	without_perf -- sh -c 'own_signals masked-directly && deny pidfd_open split 100'
	contains "$(query "SELECT message FROM notes WHERE kind = 'unsampled'")" \
		"2 threads could not be sampled"
}

@test "the timers of threads that have ended are deleted" {
	[ -e /proc/self/timers ] || skip "needs /proc/PID/timers"
	workload own_signals
	between "$(without_perf -- own_signals many-threads)" 1 20
}

@test "the timers' signal still kills when someone else sends it" {
	# A parent that used posix_spawn leaves it ignored.
	# shellcheck disable=SC2016 # For the inner shell.
	local job='kill -33 $$; exit 0' expected=0
	sh -c "$job" || expected=$?
	run "-$expected" without_perf -- sh -c "$job"
}

@test "a library that takes the place of another has its own names" {
	for name in first second; do
		cc -O1 -shared -fPIC -I"$TESTS/workloads" -x c -o "$name.so" - <<-END
			#include "burn.h"
			static NOINLINE void ${name}_hot(void) { burn_ms(40 * slowdown); }
			void go(void) { ${name}_hot(); KEEP_FRAME(); }
		END
	done
	cc -x c -o swaps - -ldl <<-'END'
		#include <dlfcn.h>
		int main(void) {
			for (int i = 0; i < 4; i++) {
				void *library = dlopen(i % 2 ? "./second.so" : "./first.so", RTLD_NOW);
				((void (*)(void))dlsym(library, "go"))();
				dlclose(library);
			}
		}
	END
	without_perf -- ./swaps
	equal "$(query "SELECT function FROM samples WHERE function LIKE '%_hot' ORDER BY time_ns" |
		uniq | xargs)" "first_hot second_hot first_hot second_hot"
}
