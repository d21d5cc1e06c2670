#!/usr/bin/env bats
# The advice `shell-call`: a recursive variable of make whose $(shell) runs again at each use.
# shellcheck disable=SC2016 # make expands what is in single quotes.
load common
load schedule

# build DEFINITION USE: records six recipes that each use a variable, which line 2 defines.
build() {
	printf '# Flags.\n%s\ngoal: a1 a2 a3 b1 b2 b3\na%% : ; @: %s\nb%% : ; @: %s\n' "$1" "$2" "$2" |
		makefile
	confined stackpulse-run -q -F 0 -- make
}

@test "it names the variable, its line and the gain, and is not said twice" {
	build 'FLAGS = $(shell job flags 60)' '$(FLAGS)'
	equal "$(finding shell-call message)" \
		'FLAGS, defined at Makefile:2, runs its $(shell) again at each use.'
	contains "$(finding shell-call evidence)" "It ran 6 times"
	contains "$(finding shell-call next_step)" "assign FLAGS with := at Makefile:2"
	between "$(finding shell-call gain_ns)" 2e8 "$(query 'SELECT wall_ns FROM run')"
	equal "$(finding repeated kind)" ""
}

@test "none once the variable is simple, nor if each use runs another command" {
	build 'FLAGS := $(shell job flags 60)' '$(FLAGS)'
	equal "$(finding shell-call kind)" ""
	build 'FLAGS = $(shell job $@ 60)' '$(FLAGS)'
	equal "$(finding shell-call kind)" ""
}

@test "more job slots are not advised for calls, which make runs in turn" {
	makefile <<<'goal: ; $(foreach name,a b c d,$(shell job $(name) 60))'
	confined stackpulse-run -q -F 0 -- make
	set_cpus 4
	equal "$(report critical-path '[.[] | select(.tool == "job")] | length' --jobs 4 --limit 0)" 4
	equal "$(finding serial kind)" ""
}

@test "a function that is called with the same arguments again is not told to become simple" {
	build 'probe = $(shell job $(1) 60)' '$(call probe,$*)'
	contains "$(finding shell-call evidence)" "the 3 that repeated"
	contains "$(finding shell-call next_step)" "Its command depends on the use."
}
