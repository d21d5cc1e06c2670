#!/usr/bin/env bats
# A signal that a program ignores wakes it when it is traced. No system call may show that.
load common

setup() {
	common_setup
	workload cut_calls
}

# passes CASE: untraced, and then in the current mode, with calls watched and without.
passes() {
	cut_calls "$1"
	record -- cut_calls "$1"
	record --files -- cut_calls "$1"
}

@test "a large write or read moves every byte, once" {
	[ "$(uname -m)" != aarch64 ] || skip "needs a kernel that shows an ended call's first argument"
	USER_KIND=confined passes transfers
}

@test "a wait ends on time under endless signals, and makes no call that its filter forbids" {
	[ "$(uname -m)" != aarch64 ] || skip "needs a kernel that shows an ended call's first argument"
	USER_KIND=confined passes waits
}

@test "a handler still ends a call that ignored signals did not" {
	[ "$(uname -m)" != aarch64 ] || skip "needs a kernel that shows an ended call's first argument"
	USER_KIND=confined passes handlers
}

@test "a child that ends late in a wait does not start it again" {
	# A wait that started again would overrun by 1800 ms.
	between "$(USER_KIND=confined record -- cut_calls late-child)" -1 1200
}

@test "a child's end cuts no wait while another thread is being sampled" {
	USER_KIND=confined record -F 1000 -- cut_calls threads
	USER_KIND=confined record -F 1000 --files -- cut_calls threads
}

@test "a child's end cuts no wait of another thread while the one that forks is stopped" {
	[ "$(uname -m)" != aarch64 ] || skip "needs a kernel that shows an ended call's first argument"
	USER_KIND=confined passes bystander
}

check_python_output() {
	local script='import subprocess; p = subprocess.Popen(["sleep", "0.1"]); print("x" * 200000)'
	equal "$(record -- sh -c "/usr/bin/python3 -uc '$script' | { sleep 0.6; wc -c; }")" 200001
}

@test "unbuffered Python loses no output when its child ends" {
	need_command /usr/bin/python3
	each_mode_at_once check_python_output ptrace
}

in_namespace() {
	CAPTURE=ptrace record -- timeout -s KILL 20 unshare -Urpf --kill-child "$@"
}

@test "the init of a pid namespace ignores a SIGSTOP from inside, and dies of its own fault" {
	unshare -Urpf true || skip "needs user and pid namespaces"
	equal "$(in_namespace sh -c 'kill -STOP 1; kill -TERM 1; echo survived')" survived
	cc -x c -o faulty - <<<'int main(void) { *(volatile int *)0 = 0; }'
	ulimit -c 0
	run -139 in_namespace ./faulty
}
