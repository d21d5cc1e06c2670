#!/usr/bin/env bats
# Drives every thread of the recorder and of diff, in programs built with ThreadSanitizer.
# shellcheck disable=SC2317 # each_mode calls the functions.
load ../cli/common

setup() {
	common_setup
	grep -q __tsan_init "$SHARED/bin/stackpulse-run"
	export TSAN_OPTIONS="log_path=$PWD/race exitcode=0"
	cat >Makefile <<-EOF
		.PHONY: all wait
		all: a.o b.o wait
		%.o: ; echo '-O2 -c $PWD/split.c' >\$*.rsp && cc @\$*.rsp -o \$@ && cc \$@ -o \$* && ./\$* 150
		wait: ; sleep 0.7
	EOF
	cp "$TESTS"/workloads/{split.c,burn.h} .
}

no_races() {
	! cat "$BATS_TEST_TMPDIR"/work/race.* 2>/dev/null | grep ''
}

@test "the recorder has no data race while it records a build" {
	check() {
		local options=(--stuck-after 200ms)
		[ "$CAPTURE" = proc ] || options+=(--files)
		! perf_allowed "$USER_KIND" || options+=(--counters page-faults)
		[ "$USER_KIND" != self ] || [ "$EUID" != 0 ] || options+=(--off-cpu)
		record "${options[@]}" -- make -s -j3 -f ../Makefile
		equal "$(query 'SELECT state FROM run')" complete
		between "$(query "SELECT count(*) FROM stack_frames WHERE function = 'heavy'")" 1 1e9
	}
	each_mode check self:bpf self:proc unprivileged:ptrace confined
	no_races
}

@test "the recorder has no data race while it is attached" {
	check() {
		make -s -j3 -f ../Makefile 3>&- &
		record --pid $!
		equal "$(query 'SELECT state FROM run')" complete
	}
	need_root
	each_mode check self:bpf self:ptrace
	no_races
}

@test "diff has no data race" {
	record -o old.db -- make -s a.o
	record -o new.db -- make -s b.o
	stackpulse-analyze diff old.db new.db
	stackpulse-analyze diff --by function old.db new.db
	no_races
}
