#!/usr/bin/env bats
# The reports and the advice on the readings of compilers.
load common
load code

# finding KIND FIELD: that field of each finding of the kind.
finding() {
	stackpulse-analyze advice --format json >advice.json
	jq -r ".[] | select(.kind == \"$1\") | .$2" advice.json
}

# Records four sources that include util.h, which brings in <regex> if $1 is `with`.
record_project() {
	printf '%s\n' '#include <utility>' "$([ "$1" != with ] || echo '#include <regex>')" >util.h
	for name in a b c d; do printf '#include "util.h"\nint %s;\n' $name >$name.cc; done
	record -o "$1.db" -- g++ -c a.cc b.cc c.cc d.cc
}

with_regex() {
	once code-with-regex record_project with
	cp "$SHARED/code-with-regex/with.db" run.db
}

@test "a header's row has its whole cost, its compiles and its chain" {
	with_regex
	local util=$SHARED/code-with-regex/util.h regex
	regex=$(g++ -H -E -x c++ - <<<'#include <regex>' 2>&1 >/dev/null | sed -n 's/^\. //p')
	equal "$(code '.[] | "\(.name) \(.processes) \(.through)"' --header regex)" "$regex 4 $util:2"
	equal "$(field_of header "$regex" total_ns)" "$(query "SELECT sum(cpu_ns) FROM code_samples
		WHERE stack_id IN (SELECT stack_id FROM stack_frames WHERE function = '$regex')")"
	equal "$(code '[.[].self_ns] | add' --by header)" "$(query "SELECT sum(cpu_ns) FROM code_samples
		WHERE stack_id IN (SELECT stack_id FROM stack_frames WHERE kind = 'header')")"
	equal "$(code '.[0].processes' --by header --match 'a\.cc')" 1
	stackpulse-analyze code >report
	grep -E ' 4  <regex> +util.h:2$' report
	stackpulse-analyze export --code --format folded >stacks
	grep -F "$util;$regex" stacks
	run -1 stackpulse-analyze code --header egex
	run -2 stackpulse-analyze code --header regex --by pass
}

@test "diff names the header that is new, once, with its files and its way in" {
	with_regex
	record_project without
	stackpulse-analyze diff without.db run.db >report
	equal "$(grep -cE '(>|\.h) is new in ' report)" 1
	grep -E '\+[0-9.]+ m?s +<regex> is new in 4 files, through util.h:2$' report
	stackpulse-analyze diff run.db without.db >report
	contains "$(<report)" "<regex> is gone from 4 files, through util.h:2"
}

@test "advice: cut the include that nobody uses" {
	with_regex
	contains "$(finding header message)" "util.h:2 brings <regex> into 4 compiles."
}

@test "advice: precompile, and then mend a precompiled header that is not used" {
	plant 2
	for name in a b c d e f g h; do echo '#include "large.h"' >$name.cc; done
	record -- g++ -fsyntax-only ./?.cc
	equal "$(finding header message)" "Precompile large.h."
	record -- sh -c 'g++ -x c++-header large.h -o large.h.gch && g++ -fsyntax-only ?.cc'
	equal "$(finding header message)" ""
	record -- g++ -fno-exceptions -fsyntax-only a.cc b.cc
	contains "$(finding header message)" "large.h was precompiled, but 2 compiles rejected"
}

@test "advice: a dear function with its size and pass, and a template that is repeated" {
	plant 6
	record -- g++ -O2 -DNO_LARGE -DNO_SMALL -DNO_TEMPLATE -c planted.cc
	contains "$(finding function message)" "plant::Mill::grind (planted.cc:21) is slow to compile."
	contains "$(finding function evidence)" ' for 604 lines. The dearest pass was "'
	record -- g++ -DNO_LARGE -DNO_SMALL -DNO_FUNCTION -fsyntax-only planted.cc planted.cc planted.cc
	contains "$(finding template message)" "is instantiated again in each of 3 compiles."
}

@test "advice: debug information, only with -g" {
	{ seq 9000 | sed 's/.*/struct s& { int a, b, c, d; } v&;/'; } >types.c
	record -- gcc -g -c types.c types.c types.c
	contains "$(finding flag message)" "Debug information (-g) is a large part of 3 compiles."
	record -- gcc -g -g0 -c types.c types.c types.c
	equal "$(finding flag message)" ""
}

@test "advice: link-time optimization" {
	plant 6
	g++ -O2 -flto -DNO_LARGE -DNO_SMALL -DNO_TEMPLATE -fPIC -c planted.cc
	record -- g++ -O2 -flto -shared -o planted.so planted.o
	contains "$(finding flag message)" "Link-time optimization (-flto)"
}
