#!/usr/bin/env bats
# What is read from a real bash: the system's, or the one whose path is in $PROBED_BASH.
# shellcheck disable=SC2016 # The recorded shell expands what is in single quotes.
load common
load code
load origins

SHELL_PROGRAM=${PROBED_BASH:-bash}
EXACT_MODES=(self:bpf self:ptrace confined)

scripts() {
	marked main.sh <<-'EOF'
		env true HERE
		twice() {
			env true HERE
			x=$(env true HERE; env true HERE)
		}
		twice
		cd lib
		. ./more.sh
		cd ..
		env true HERE | env true HERE
		env true HERE &
		wait
		(
			env true HERE
			twice
			:
		)
		for i in 1 2; do
			if env true HERE; then eval 'env true HERE'; fi
		done
		cat <(env true HERE; :)
		sh -c 'env true HERE; :'
		trap 'env true in-trap' EXIT
	EOF
	marked lib/more.sh <<-'EOF'
		from_lib() {
			env true HERE
		}
		env true HERE
		from_lib
	EOF
}

@test "each command has its file and line: in functions, sourced files, subshells and pipelines" {
	lines() {
		# Armv8.1 brought both atomics and access flags that the processor sets.
		if [ "$CAPTURE:$(uname -m)" = bpf:aarch64 ] && ! grep -qw atomics /proc/cpuinfo; then
			skip_mode "needs a processor that sets access flags" && return
		fi
		scripts
		record -F 0 -- "$SHELL_PROGRAM" main.sh
		all_marks_hold 19
		equal "$(query "SELECT origin_line FROM processes WHERE cmdline = 'true in-trap'")" NULL
	}
	each_mode lines "${EXACT_MODES[@]}"
}

@test "the proc capture gives no wrong line, and a script's commands do not take the makefile's" {
	polled() {
		scripts
		echo "all: ; @$SHELL_PROGRAM main.sh" >Makefile
		record -F 0 -- make
		no_mark_is_contradicted
	}
	each_mode polled self:proc
}

@test "a name that could be either of two files gives no origin, nor does a function from -c" {
	ambiguous() {
		mkdir sub
		echo 'env true outer' >lib.sh
		echo 'env true inner; :' >sub/lib.sh
		touch environment main
		record -F 0 -- "$SHELL_PROGRAM" -c 'f() { env true f; :; }; f; cd sub; . ./lib.sh; :'
		equal "$(query 'SELECT count(*), count(origin_file) FROM processes')" "3|0"
	}
	each_mode ambiguous "${EXACT_MODES[@]}"
}

@test "the lines of a substitution stay within its command" {
	printf 'x=$(\n\tenv true\n\n\tenv true\n\t:\n)\n:\n:\n:\n' >main.sh
	confined stackpulse-run -q -F 0 -- "$SHELL_PROGRAM" main.sh
	equal "$(query 'SELECT count(*) FROM processes WHERE origin_line BETWEEN 1 AND 6')" 3
}

# Spins for about half a second in a function of a sourced file, within a subshell.
slow_script() {
	printf '%s\n' 'spin() {' '	for ((i = 0; i < 200000; i++)); do :; done' '}' >lib.sh
	printf '%s\n' '. ./lib.sh' 'outer() {' '	spin' '}' 'env true' '(outer; :)' >main.sh
}

@test "a reading is the functions that are running, with their files and lines" {
	slow_script
	confined stackpulse-run -q -F 0 -- "$SHELL_PROGRAM" main.sh
	equal "$(code 'max_by(.self_ns) | "\(.name) \(.file)"' --by script)" "spin $PWD/lib.sh"
	equal "$(field_of script outer file)" "$PWD/main.sh"
	equal "$(names script | sort -u | paste -sd ,)" "(top level),outer,spin"
	equal "$(code 'max_by(.self_ns) | "\(.file):\(.line)"' --by line)" "$PWD/lib.sh:2"
	contains "$(code 'map("\(.file):\(.line)") | join(" ")' --by line)" "$PWD/main.sh:3"
}

@test "an unknown release gives one note and no names" {
	local version
	version=$("$SHELL_PROGRAM" -c 'echo "${BASH_VERSION:0:3}"')
	as_release "$SHELL_PROGRAM" "$version" 9.9
	slow_script
	LD_LIBRARY_PATH=$(dirname "$SHELL_PROGRAM")/../lib confined stackpulse-run -q -F 0 -- ./bash main.sh
	equal "$(query "SELECT count(*) FROM notes WHERE message LIKE 'this release of bash%'")" 1
	equal "$(query 'SELECT count(origin_file) FROM processes')" 0
	equal "$(query 'SELECT count(*) FROM code_samples')" 0
}

@test "the diagnosis of a hang has the functions, and the line that waits" {
	local line=:3
	"$SHELL_PROGRAM" -c '((BASH_VERSINFO[0] * 10 + BASH_VERSINFO[1] >= 51))' || line=
	printf '%s\n' 'hang() {' '	:' '	cat started go' '}' 'hang' >main.sh
	diagnose "$SHELL_PROGRAM" "$PWD/main.sh"
	equal "$(<script-frames)" "hang at $PWD/main.sh$line
(top level) at $PWD/main.sh:5"
}
