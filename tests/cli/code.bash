# shellcheck shell=bash
# What the tests of the probes and of their reports share.

# Readings do not depend on samples, which are dear on emulated processors.
# shellcheck disable=SC2034 # `record` reads it.
RECORD_OPTIONS=("${SLOWER_SAMPLES[@]}")

# code JQ ARGUMENT...: applies the filter to the rows of `stackpulse-analyze code`.
code() {
	stackpulse-analyze code --format json "${@:2}" >code.json 2>notes || fail "$(<notes)" || return
	jq -r "$1" code.json
}

# names KIND [ARGUMENT...]: the names of the kind, dearest first, one a line.
names() {
	code '.[].name' --by "$@"
}

# has_name KIND NAME...
has_name() {
	local all name
	all=$(names "$1") || return
	for name in "${@:2}"; do
		grep -qxF -- "$name" <<<"$all" || fail "no $1 $name among: $all" || return
	done
}

# field_of KIND NAME FIELD
field_of() {
	NAME=$2 code ".[] | select(.name == env.NAME) | .$3" --by "$1"
}

plant() {
	"$TESTS/workloads/plant" "$1"
}

# The stack with the most CPU time, from the outermost frame: "FUNCTION FILE:LINE" on each line.
dearest_stack() {
	query "SELECT function || coalesce(' ' || file || ':' || line, '') FROM stack_frames
		WHERE stack_id = (SELECT stack_id FROM code_samples WHERE stack_id GROUP BY 1
			ORDER BY sum(cpu_ns) DESC) ORDER BY depth DESC"
}

line_of() {
	grep -nF -- "$1" "$2" | head -n 1 | cut -d: -f1
}

# origin_of ARGUMENT: "FILE:LINE" of the process that has this last argument.
origin_of() {
	query "SELECT origin_file || ':' || origin_line FROM processes WHERE cmdline GLOB '* $1'"
}

# refuses_release NAME DEFINITIONS: a busy program of that name that exports these gets one note.
refuses_release() {
	cc -rdynamic -o "$1" -x c - <<-EOF
		#include <time.h>
		$2
		int main(void) { while (clock() < CLOCKS_PER_SEC * $SLOWDOWN / 8); }
	EOF
	record -- sh -c "./$1 && ./$1"
	equal "$(query 'SELECT count(*) FROM code_samples')" 0
	query "SELECT message FROM notes WHERE kind = 'probe'" >note
	equal "$(wc -l <note)" 1
	contains "$(<note)" "$PWD/$1"
}
