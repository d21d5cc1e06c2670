# shellcheck shell=bash
# For tests that act on a recorder while it runs.

# in_background COMMAND...: starts it as the current mode's user, with no signal ignored, as the
# leader of a process group in this session. Sets $JOB to its pid.
in_background() {
	local AS_USER
	words_for "${USER_KIND:-self}"
	set -m
	"${AS_USER[@]}" env --default-signal "$@" 3>&- </dev/null &
	JOB=$!
	set +m
	echo "$JOB" >>"$BATS_TEST_TMPDIR/jobs"
}

# start_recording [OPTION...] -- COMMAND...: `record`, in the background.
start_recording() {
	in_background stackpulse-run -q --capture "${CAPTURE:-auto}" "$@"
}

# job_ends_with STATUS
job_ends_with() {
	local status=0
	wait "$JOB" || status=$?
	equal "$status" "$1"
}

# state_is PID STATES: whether the letter of its state is one of these.
state_is() {
	grep -qE "^State:.[$2]" "/proc/$1/status"
}

is_untraced() {
	! grep -qE '^TracerPid:.[1-9]' "/proc/$1"/task/*/status
}

is_traced() {
	! is_untraced "$1"
}

# A failed test must not leave its processes to hold up the run.
teardown() {
	local job
	[ -z "${BATS_TEST_COMPLETED:-}" ] && [ -e "$BATS_TEST_TMPDIR/jobs" ] || return 0
	while read -r job; do
		kill -KILL -- "-$job" 2>/dev/null || true
	done <"$BATS_TEST_TMPDIR/jobs"
}

# Prints the pid of the recorder, which is a child of the stand-in that $JOB is.
recorder_pid() {
	pgrep -P "$JOB" -x stackpulse-run
}
