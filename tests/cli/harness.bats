#!/usr/bin/env bats
# The helpers of common.bash, on which the other tests' verdicts rest.

load common

# inner BODY: runs a test with that body, and leaves its TAP output in $output.
inner() {
	printf 'load %q\n%s inner {\n%s\n}\n' "$BATS_TEST_DIRNAME/common" @test "$1" >inner.bats
	STACKPULSE_BUILD=$PWD ONLY_MODE='' run "$BATS_ROOT/bin/bats" --tap inner.bats
}

@test "a test with no mode left is skipped, and one with a misspelt mode fails" {
	inner 'lack() { skip_mode "needs a unicorn"; }; each_mode lack confined'
	contains "$output" "ok 1 inner # skip confined:ptrace (needs a unicorn)"
	inner 'each_mode true ptarce'
	contains "$output" "not ok 1"
}

@test "a mode that is left out is named" {
	# shellcheck disable=SC2016
	inner 'half() { [ $USER_KIND = self ] || skip_mode why; }; each_mode half self:ptrace confined'
	equal "$status" 0
	contains "$output" "# skipped modes of 'inner': confined:ptrace (why)"
}

@test "a limited command has its status, its limit and no cgroup left behind" {
	need_cgroups
	run -7 limited --cpus 0.5 confined sh -c 'cat /proc/self/cgroup; exit 7'
	[[ $output =~ stackpulse-test-[0-9]+ ]]
	equal "$(find /sys/fs/cgroup -name "${BASH_REMATCH[0]}" 2>/dev/null)" ""
	run -137 limited --memory 16M dd if=/dev/zero of=/dev/null bs=64M count=1
}
