#!/usr/bin/env bats
# What the probe reads from a real GCC: the system's, or the one whose path is in $PROBED_GCC.
load common
load code

GCC=${PROBED_GCC:-gcc}
GXX=$(sed -E 's/gcc([^/]*)$/g++\1/' <<<"$GCC")
NAMES=$TESTS/workloads/dear_names.cc
FUNCTIONS=(shop::Till::Till 'shop::Till::operator<' shop::Till::take
	'shop::(anonymous namespace)::sweep' 'shop::open::{lambda}::operator()')

@test "the release's row is what its own headers give" {
	[ -e "$("$GCC" -print-file-name=plugin)/include/gcc-plugin.h" ] ||
		skip "needs the plugin headers of $GCC"
	"$TESTS/../scripts/gcc-layout" "$GCC" >row
	contains "$(<row)" ".release = $("$GCC" -dumpversion | cut -d. -f1),"
	contains "$(<"$TESTS/../tracer/probe/gcc/layouts.inc")" "$(<row)"
}

@test "planted costs have their names, places and chains, and most time has a reading" {
	plant 4
	record -- "$GXX" -O2 -c planted.cc
	equal "$(names header | head -n 1)" "$PWD/large.h"
	equal "$(field_of header "$PWD/small.h" through)" "$PWD/outer.h:2"
	equal "$(code '.[0] | "\(.name) \(.file) \(.line)"' --by function)" \
		"plant::Mill::grind $PWD/planted.cc $(line_of Mill::grind planted.cc)"
	equal "$(code '.[0] | "\(.name) \(.file)"' --by template)" "plant::Tree $PWD/planted.cc"
	between "$(query "SELECT 100 * (SELECT sum(cpu_ns) FROM code_samples WHERE stack_id) / cpu_ns
		FROM processes WHERE tool = 'cc1plus'")" 80 100
	# Every pass is a stage, or else one that GCC itself lists.
	"$GXX" -O2 -fdump-passes -S -x c++ - -o /dev/null <<<'void f() {}' 2>passes
	names pass | grep -vxE 'start-up|parsing|deferred instantiation|code generation' >read-passes
	between "$(wc -l <read-passes)" 2 400
	while read -r pass; do grep -qF -- "${pass##* }" passes || fail "no pass $pass"; done <read-passes
}

@test "names are those that the author wrote" {
	record -- "$GXX" -O1 -c "$NAMES"
	has_name template shop::Shelf shop::Clerk::count shop::Till::take
	has_name function "${FUNCTIONS[@]}"
	equal "$(field_of function shop::Till::Till line)" "$(line_of 'Till::Till' "$NAMES")"
	# A torn reading must never give a name that the source lacks.
	equal "$({ names template && names function; } | grep -v '^shop::')" ""
}

@test "lto1's functions and passes" {
	"$GXX" -O1 -flto -fPIC -DWITHOUT_CLERKS -c "$NAMES"
	record -- "$GXX" -O2 -flto -flto-partition=one -fPIC -r -nostdlib -flinker-output=nolto-rel \
		-o all.o dear_names.o
	has_name function "${FUNCTIONS[@]}"
	equal "$(query 'SELECT DISTINCT tool FROM code_samples')" lto1
	equal "$(field_of function shop::Till::Till file)" "$NAMES"
}

@test "an lto1 that is slow to start is read all the same" {
	# It measures the name of each built-in function that it declares.
	cc -shared -fPIC -fno-builtin -I"$TESTS/workloads" -x c -o slow.so - <<-'EOF'
		#include "burn.h"
		size_t strlen(const char *text) {
			static int builtins;
			size_t length = 0;
			while (text[length]) length++;
			if (length > 10 && text[2] == 'b' && text[9] == '_' && builtins++ < 30) burn_ms(10);
			return length;
		}
	EOF
	plant 2
	"$GXX" -O1 -flto -fPIC -DNO_LARGE -DNO_SMALL -DNO_TEMPLATE -c planted.cc
	record -- env LD_PRELOAD="$PWD/slow.so" "$GXX" -O2 -flto -flto-partition=none -fPIC -shared planted.o
	has_name function plant::Mill::grind
	equal "$(query "SELECT message FROM notes WHERE kind = 'probe'")" ""
}

@test "C, through macros, -include and -E" {
	{
		echo '#define DECLARE(n) struct s##n { int a; }; static inline int f##n(int a) { return a * n; }'
		seq 12000 | sed 's/.*/DECLARE(&)/'
	} >many.h
	{ echo 'int sum(volatile int *a) {' && seq 500 | sed 's/.*/if (a[&]) a[0]++;/' && echo '}'; } >a.c
	record -- "$GCC" -O1 -include many.h -c a.c
	equal "$(code '.[0] | "\(.name) \(.through)"' --by header)" "$PWD/many.h null"
	equal "$(names function | head -n 1)" sum
	record -- "$GCC" -E -include many.h -include many.h -include many.h a.c -o a.i
	equal "$(names header | head -n 1)" "$PWD/many.h"
}

@test "after a precompiled header, later headers keep their chains, and a rejected one shows" {
	plant 3
	"$GXX" -x c++-header large.h -o large.h.gch
	record -- "$GXX" -DNO_FUNCTION -DNO_TEMPLATE -Winvalid-pch -Werror -c planted.cc
	equal "$(field_of header "$PWD/small.h" through)" "$PWD/outer.h:2"
	equal "$(names header | grep -v /large.h | sort | xargs)" "$PWD/outer.h $PWD/small.h"
	equal "$(names pass | grep despite)" ""
	record -- "$GXX" -DNO_FUNCTION -DNO_TEMPLATE -DNO_SMALL -fno-exceptions -c planted.cc
	has_name pass 'parsing despite a precompiled header'
}
