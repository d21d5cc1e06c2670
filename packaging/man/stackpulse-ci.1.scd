stackpulse-ci(1)

# NAME

stackpulse-ci - record a CI job, report on it, and fail it if it got slower

# SYNOPSIS

*stackpulse-ci record* _command_ [_argument_...]

*stackpulse-ci report*

# DESCRIPTION

*record* runs the command under *stackpulse-run*(1), and exits as it did.

*report* then writes *report.md*, *report.html* and *run.db.zst* into
_dir_/*artifacts*, with secrets masked. It compares the run with those in
_dir_/*baselines*, which the CI system must keep between jobs. A second *report*
does nothing.

# ENVIRONMENT

*STACKPULSE_DIR*
	_dir_, by default *.stackpulse*.

*STACKPULSE_KEEP*
	If it is *true*, a successful run becomes a baseline. One whose time changed
	beyond the limit and the noise replaces all the others.

*STACKPULSE_BASELINES*
	How many baselines are kept, 10 by default. The gate needs three.

*STACKPULSE_FAIL_ABOVE*
	The limit in percent, 10 by default. With *none* there is no gate.

*STACKPULSE_METRIC*
	*cpu*, the default, or *wall*.

*STACKPULSE_STUCK_AFTER*
	Diagnose a hang after this long without progress, *5m* by default.

*STACKPULSE_TIME_LIMIT*
	End the command after this long, with *timeout*(1).

*STACKPULSE_RUN_OPTIONS*
	More options for *stackpulse-run*, with spaces between them.

*STACKPULSE_PROGRAMS*
	The directory of the other programs. By default they are looked for beside
	this one, and then on the PATH.

*GITHUB_STEP_SUMMARY*
	A file to which *report.md* is appended.

# EXIT STATUS

*report* exits 3 if the job got slower, 1 if there is no recording to report on,
2 on bad usage, and otherwise 0, even if there is no verdict.

# SEE ALSO

*stackpulse-run*(1), *stackpulse-analyze*(1)
