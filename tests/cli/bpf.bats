#!/usr/bin/env bats
# What only the bpf capture has to get right: where the recorder runs, and who may load it.
load common

need_bpf() {
	[ -z "$(mode_lacks self:bpf)" ] || skip "$(mode_lacks self:bpf)"
}

@test "auto prefers bpf" {
	need_bpf
	record -- true
	equal "$(query 'SELECT capture FROM run')" bpf
}

@test "a recorder in a pid namespace has that namespace's pids, and no stranger's" {
	need_bpf
	# The stranger has the same pids, in a namespace of its own.
	unshare -pf --kill-child sh -c 'while [ ! -e done ]; do sleep 0.01; done' 3>&- &
	# shellcheck disable=SC2016 # The workload's shells expand it.
	unshare -pf --mount-proc stackpulse-run -q --capture bpf -- \
		sh -c 'echo $$; sh -c "echo \$\$"; exit 3' >pids || equal $? 3
	touch 'done'
	wait $!
	equal "$(query 'SELECT pid FROM processes ORDER BY id')" "$(cat pids)"
	equal "$(query 'SELECT group_concat(exit_code) FROM processes')" 3,0
}

@test "a recorder in a chroot has paths from its own root" {
	need_bpf
	mkdir jail
	unshare -m sh -c 'mount --rbind / jail && exec chroot jail "$@"' sh \
		env -C "$PWD" stackpulse-run -q --capture bpf -- /bin/true
	equal "$(query 'SELECT exe, cwd FROM processes')" "$(realpath /bin/true)|$(pwd -P)"
}

@test "CAP_BPF and CAP_PERFMON are enough" {
	need_bpf
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+bpf,+perfmon \
		--ambient-caps=+bpf,+perfmon stackpulse-run -q --capture bpf -- sh -c '/bin/true a; :'
	equal "$(query 'SELECT cmdline FROM processes WHERE depth = 1')" '/bin/true a'
}

@test "a user who may not load BPF is told what it takes" {
	need_bpf
	run -125 unprivileged stackpulse-run --capture bpf -- touch ran
	contains "$output" 'CAP_BPF and CAP_PERFMON'
	[ ! -e ran ]
}

@test "the files of a 32-bit program are recorded" {
	need_bpf
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	cc -m32 -O1 -nostdlib -static -o files "$TESTS/workloads/files_i386.c"
	./files || skip "needs a kernel that runs 32-bit programs"
	record --files -- ./files
	equal "$(query 'SELECT access, path FROM files ORDER BY time_ns' | sed "s|$(pwd -P)/||" | xargs)" \
		'write|old rename|new delete|new'
}

@test "without clang, the build leaves the capture out and says so" {
	[ -e "$TESTS/../Makefile" ] || skip "needs the sources"
	local objects=("$PWD"/tracer/capture/bpf/{absent,btf_excerpt,capture}.o "$PWD"/base/{alloc,error}.o)
	touch packages.ok
	run -0 make -s -C "$TESTS/.." BUILD="$PWD" BPF_CC=missing CFLAGS= SANITIZE= "${objects[@]}"
	contains "$output" 'Leaving out the bpf capture'
	cc -D_GNU_SOURCE -I"$TESTS/.." "${objects[@]}" -x c - <<-EOF
		#include "tracer/capture/bpf/capture.h"
		int main(void) { puts(bpf_capture_create(NULL, NULL)->message); }
	EOF
	contains "$(./a.out)" 'built without the bpf capture'
}
