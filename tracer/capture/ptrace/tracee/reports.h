/*
 * What the kernel has to report of the calling thread's tracees. Where it can, this only peeks: a
 * zombie can be read until it is reaped, and a stopped tracee keeps its signal even if the recorder
 * is killed.
 */
#pragma once

#include <sys/types.h>

#include "tracer/capture/ptrace/tracee/trials.h"

struct report {
	pid_t tid;
	bool dead;
	int status; /* a wait status if it is dead; or else the signal, and the event above it */
};

/* Finds a report of `tid`, or of anyone if that is 0. Returns false if there is none. */
bool report_next(const struct trials *trials, pid_t tid, struct report *report);

/* Leaves a task in its stop, but has it reported no more. Returns its status, or 0. */
int report_dismiss_stop(const struct trials *trials, pid_t tid);

/* Hands a dead task on to its parent. */
void report_reap(const struct trials *trials, pid_t tid);

/* Whether the task is a tracee of the calling thread, alive or not yet reaped. */
bool report_is_expected(pid_t tid);
