# shellcheck shell=bash
# What the tests of the probes and of their reports share.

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
