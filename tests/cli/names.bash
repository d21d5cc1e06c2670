# shellcheck shell=bash
# What the tests of stacks and names share. They record many programs at once, and ask by tool.
load common

export SOURCES=$TESTS/workloads/names

# split_as OUTPUT [FLAG...]: builds the 3:1 program, optimised and without frame pointers.
split_as() {
	cc -O2 -fomit-frame-pointer -o "$1" "$TESTS/workloads/split.c" "${@:2}"
}

# sample [OPTION...] -- COMMAND...: records at the same rate whichever sampler there is.
sample() {
	record -F 999 "$@"
}

# sample_each [OPTION...]: records the programs in ./bin, two at a time, for 60 ms each.
sample_each() {
	printf '%s\n' bin/* | sample "$@" -- xargs -P2 -I{} env {} 60
}

# stacks TOOL: prints "MS END root;...;leaf" for the tool's user stacks, commonest first. It goes by
# weight, since on a busy machine the ptrace sampler takes few samples that stand for much.
stacks() {
	query "WITH sampled AS (SELECT weight, stack_end, stack_id FROM samples WHERE tool = '$1'),
		paths AS (SELECT stack_id, group_concat(function, ';') AS path FROM (
			SELECT stack_id, function FROM stack_frames
			WHERE stack_id IN (SELECT stack_id FROM sampled) AND coalesce(module, '') != '[kernel]'
			ORDER BY stack_id, depth DESC) GROUP BY stack_id)
		SELECT ((sum(weight) + 999999) / 1000000) || ' ' || stack_end || ' ' || path
		FROM sampled JOIN paths USING (stack_id) WHERE path IS NOT NULL
		GROUP BY stack_end, path ORDER BY sum(weight) DESC"
}

# count_stacks TOOL REGEX: for how many milliseconds its stacks match, as "END root;...;leaf".
count_stacks() {
	stacks "$1" | REGEX=$2 awk '{ n = $1; sub(/^[0-9]+ /, "") }
		$0 ~ ENVIRON["REGEX"] { sum += n } END { print sum + 0 }'
}

# has_stack TOOL REGEX: its stacks match for several milliseconds.
has_stack() {
	[ "$(count_stacks "$1" "$2")" -ge 3 ] && return
	printf 'too few stacks of %s match %s:\n' "$1" "$2" >&2
	stacks "$1" | head | cut -c -400 >&2
	return 1
}

# has_split_stack TOOL: the usual stack of the 3:1 program, whole.
has_split_stack() {
	has_stack "$1" '^complete _start;.*;main;heavy;spin(;burn_ms)?$'
}

# symbols_of NAME: where the names of the module with this file name came from.
symbols_of() {
	query "SELECT symbols FROM modules WHERE path GLOB '*/$1'"
}

# places MODULE FUNCTION: prints "FILE:LINE INLINED" for the frames of that function.
places() {
	query "SELECT DISTINCT file || ':' || line || ' ' || inlined FROM frames
		WHERE module GLOB '*/$1' AND function = '$2'"
}

# call_places MODULE FUNCTION CALLEE: the same, in the stacks in which it calls that one. Elsewhere
# a sample may find it on its first or last line.
call_places() {
	query "SELECT DISTINCT file || ':' || line || ' ' || inlined
		FROM stack_frames JOIN frames USING (function, module, file, line)
		WHERE module GLOB '*/$1' AND function = '$2'
			AND stack_id IN (SELECT stack_id FROM stack_frames WHERE function = '$3')"
}

# marked FILE TEXT: prints "FILE:LINE" for the line that holds the text.
marked() {
	echo "$1:$(grep -n -F "$2" "$1" | cut -d: -f1)"
}

# recorded NAME: runs record_NAME once for all tests, and goes to its directory.
recorded() {
	once "names-$1" "record_$1"
	cd "$SHARED/names-$1" || return
}
