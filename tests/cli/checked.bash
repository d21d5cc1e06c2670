# shellcheck shell=bash

# checked COMMAND...: passes its output on only if it succeeds. A pipeline or a substitution drops
# the status, so the missing output is what fails the test there.
checked() {
	local kept status=0
	kept=$(mktemp -p "$BATS_TEST_TMPDIR")
	"$@" >"$kept" || status=$?
	[ "$status" != 0 ] || cat "$kept"
	return "$status"
}
