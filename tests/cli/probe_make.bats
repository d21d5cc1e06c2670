#!/usr/bin/env bats
# What is read from a real GNU make: the system's, or the one whose path is in $PROBED_MAKE.
# shellcheck disable=SC2016 # make expands what is in single quotes.
load common
load code
load make_log
load origins

MAKE=${PROBED_MAKE:-make}
EXACT_MODES=(self:bpf self:ptrace confined)

recipes_and_calls() {
	marked Makefile <<-'EOF'
		NOW := $(shell true HERE)
		LAZY = $(shell true HERE)
		LAZY += appended
		include rules.mk
		all: a.x b.x long made sub ; @true $(LAZY) HERE
		long:
		>true HERE
		>true first \
		>   $(if ,,continued \
		>	twice)
		# A comment, and a blank line.

		ifdef UNSET
		>true left out
		else
		>-true HERE
		endif
		>true $(shell true HERE) HERE
		>true HERE; true HERE
		$(eval made: ; true HERE)
		.PHONY: sub
		sub:
		>$(MAKE) -C sub -I ../shared
	EOF
	printf '%%.x:\n\ttrue HERE\n\t@true $@ HERE\n' | marked rules.mk
	printf 'include found.mk\ninner: found\n\ttrue HERE\n.DEFAULT_GOAL = inner\n' | marked sub/Makefile
	printf '.RECIPEPREFIX = >\nfound:\n>true\n\n>true HERE\n.RECIPEPREFIX =\n' | marked shared/found.mk
	sed -i 's/^>/\t/; s/true /env true /g' Makefile
}

@test "each command of a recipe and each \$(shell) has its line, its rule and its target" {
	lines_and_rules() {
		recipes_and_calls
		record -F 0 -- "$MAKE" -s -j4 all
		all_marks_hold 16
		equal "$(query "SELECT origin_line, rule FROM processes
			WHERE cmdline = 'true first continued twice'")" "8|long"
		equal "$(query "SELECT group_concat(target, ' ') FROM (SELECT target FROM processes
			WHERE rule NOTNULL ORDER BY 1)")" \
			"a.x a.x all b.x b.x found found inner long long long long long made sub"
		# The shell's helpers have its target but no rule, and a call has neither.
		equal "$(query 'SELECT DISTINCT target, rule FROM processes
			WHERE depth = 2 AND origin_line = 19')" "long|NULL"
		equal "$(query 'SELECT origin_line, origin_variable FROM processes
			WHERE depth = 1 AND target ISNULL ORDER BY 1')" $'1|NULL\n2|LAZY\n18|NULL'
	}
	each_mode lines_and_rules "${EXACT_MODES[@]}"
}

many_short_jobs() {
	marked Makefile <<-'EOF'
		all: $(addsuffix .x,$(shell seq 40))
		%.x:
		>@true HERE
		>@true $(shell true HERE) HERE
	EOF
	sed -i 's/^>/\t/' Makefile
	LC_ALL=C record -F 0 -- "$MAKE" -j16 --debug=j >>log
}

@test "jobs of a millisecond under -j16 have the targets of make's own log" {
	short_jobs() {
		many_short_jobs
		equal "$(compare_with_make_log log run.db)" "80 80 0"
		all_marks_hold 120
	}
	each_mode short_jobs "${EXACT_MODES[@]}"
}

@test "the proc capture gives a job its own target and line, or none" {
	polled_jobs() {
		many_short_jobs
		equal "$(compare_with_make_log log run.db | cut -d' ' -f3)" 0
		no_mark_is_contradicted
		# This job lasts until the recording says whose it is.
		cat >Makefile <<-'EOF'
			slow: ; @until sqlite3 -readonly run.db 'SELECT rule FROM processes' | grep -q .; do sleep 0.1; done
		EOF
		record -F 0 -- "$MAKE"
		equal "$(query 'SELECT target, origin_line FROM processes WHERE depth = 1')" "slow|1"
	}
	each_mode polled_jobs self:proc
}

@test "CRLF, odd names, a missing program and a built-in rule" {
	odd_names() {
		mkdir -m 777 'é d'
		printf 'a\\ é: b.o\r\n\t-no-such-program\r\n\r\n\t@true 4\r\n' >'é d/my file'
		touch 'é d/b.c'
		record -F 0 -- "$MAKE" -s -C 'é d' -f 'my file' CC=true 2>errors
		equal "$(query "SELECT rule, origin_file, origin_line FROM processes
			WHERE tool = 'true' ORDER BY id")" "b.o|NULL|NULL
a é|$PWD/é d/my file|4"
	}
	each_mode odd_names "${EXACT_MODES[@]}"
}

@test "make in a pid namespace of its own" {
	need_root
	unshare --pid --fork true || skip "needs pid namespaces"
	in_namespace() {
		printf 'a b:\n\ttrue HERE\n\ttrue HERE\n' | marked Makefile
		record -F 0 -- unshare --pid --fork "$MAKE" -s -j2 a b
		all_marks_hold 4
	}
	each_mode in_namespace self:bpf self:ptrace
}

@test "--no-probes reads no origin" {
	no_probes() {
		echo 'a: ; true $(shell true)' >Makefile
		record -F 0 --no-probes -- "$MAKE" -s
		equal "$(query 'SELECT count(*), count(target), count(origin_file) FROM processes')" "3|0|0"
	}
	each_mode no_probes "${EXACT_MODES[@]}"
}

# Makes make expand a variable for about half a second.
slow_makefile() {
	echo 'include slow.mk' >Makefile
	cat >slow.mk <<-'EOF'
		WORDS := $(shell seq 700)
		SLOW = $(foreach a,$(WORDS),$(if $(foreach b,$(WORDS),$(subst x,y,$b)),))

		RESULT := $(SLOW)$(SLOW)
		all: ; @true
	EOF
}

@test "a program that is slow to load is read all the same" {
	slow_makefile
	# The loader calls this before it relocates the program.
	cc -shared -fPIC -I"$TESTS/workloads" -x c -o audit.so - <<-'EOF'
		#include "burn.h"
		unsigned la_version(unsigned version) { burn_ms(100); return version; }
	EOF
	confined stackpulse-run -q -F 0 -- env LD_AUDIT="$PWD/audit.so" "$MAKE"
	has_name macro SLOW
}

@test "a reading is the makefile being read and the variable being expanded" {
	slow_makefile
	confined stackpulse-run -q -F 0 -- "$MAKE"
	equal "$(field_of macro SLOW 'file + ":" + (.line | tostring)')" "$PWD/slow.mk:2"
	equal "$(names macro | grep -vxF "$PWD/Makefile" | sort | xargs)" "$PWD/slow.mk SLOW"
	between "$(code '100 * (.[] | select(.name == "SLOW").total_ns) / (map(.total_ns) | max)' \
		--by macro)" 60 100
}

@test "an unknown release gives one note and no names" {
	local version
	version=$("$MAKE" --version | sed -n '1s/.* //p')
	as_release "$MAKE" "$version" "9${version:1}"
	slow_makefile
	confined stackpulse-run -q -F 0 -- ./make
	equal "$(query "SELECT count(*) FROM notes WHERE message LIKE 'this release of make%'")" 1
	equal "$(query 'SELECT count(target), count(origin_file) FROM processes')" "0|0"
	equal "$(query 'SELECT count(*) FROM code_samples')" 0
}

@test "the diagnosis of a hang has the variable whose \$(shell) waits" {
	printf 'HANG = $(shell cat started go)\n\nX := $(HANG)\nall: ;\n' >Makefile
	diagnose "$MAKE" -s
	equal "$(<script-frames)" "HANG at $PWD/Makefile:1
$PWD/Makefile at $PWD/Makefile:3"
}

has_processes() {
	[ "$(query 'SELECT count(*) > 0 FROM processes')" = 1 ]
}

@test "a make that is attached to has the origins of its later jobs" {
	attached() {
		mkfifo started go
		printf 'all:\n\t@cat started go\n\t@true HERE\n\n\t@true HERE\n' | marked Makefile
		"$MAKE" 3>&- &
		: >started
		record -F 0 --pid $! 3>&- &
		eventually has_processes
		: >go
		wait $!
		all_marks_hold 2
	}
	each_mode attached self:bpf self:ptrace
}

@test "a job that ptrace must leave has its target" {
	cc -fsanitize=leak -o checked -x c - <<<'int main(void) { return 0; }' ||
		skip "needs LeakSanitizer"
	printf 'all: a b c\na b c:\n\t@./checked\n\t@./checked\n' >Makefile
	confined stackpulse-run -q -F 0 -- "$MAKE" -j3
	equal "$(query "SELECT target || origin_line FROM processes
		WHERE depth = 1 AND observed = 'partial' ORDER BY 1" | xargs)" "a3 a4 b3 b4 c3 c4"
}
