/* A thread has slept all along if it has left its CPU of its own accord only for the stop. */
#include "tracer/capture/ptrace/tracee/sleeps.h"

#include "base/clock.h"

static void confirm(struct tracee *tracee)
{
	struct sleep_note *note = &tracee->sleep;
	struct proc_status status;
	struct proc_call call;

	if (!procfs_status(tracee->tid, &status) || status.state == 'R')
		return;
	if (note->confirmed && note->voluntary_switches != status.voluntary_switches)
		note->since_ns = clock_now_ns();
	note->confirmed = true;
	note->voluntary_switches = status.voluntary_switches;
	note->call.number = NO_CALL;
	if (arch_loses_first_argument && procfs_call(tracee->tid, &call))
		note->call = (struct system_call){ call.number, { call.arguments[0] } };
}

void sleep_note_update(struct tracee *tracee, int64_t cpu_ns)
{
	if (cpu_ns != tracee->sleep.cpu_ns)
		tracee->sleep = (struct sleep_note){ cpu_ns, clock_now_ns() };
	else if (!tracee->sleep.confirmed)
		confirm(tracee);
}

void sleep_note_before_waking(struct tracee *tracee)
{
	if (!arch_loses_first_argument)
		return;
	if (!tracee->sleep.confirmed)
		tracee->sleep.since_ns = clock_now_ns();
	confirm(tracee);
}

const struct sleep_note *sleep_note_find(const struct tracee *tracee,
					 const struct proc_status *status)
{
	const struct sleep_note *note = &tracee->sleep;
	/* Where calls are watched, it has stopped at the end of this one too. */
	int64_t stops = 1 + tracee->calls_watched;

	if (!note->confirmed || !known(status->voluntary_switches) ||
	    status->voluntary_switches != note->voluntary_switches + stops)
		return NULL;
	return note;
}
