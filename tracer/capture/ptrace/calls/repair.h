/*
 * Undoing what a needless wake-up did to a system call. A tracee is woken by signals that it
 * ignores, and by the tracer's interrupts. Untraced, its call would have gone on.
 */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/*
 * Call it at the stop for a signal that is about to be delivered, or with 0 at a stop after which
 * none is.
 */
void repair_call(struct tracer *tracer, struct tracee *tracee, const struct stopped_thread *stopped,
		 int signal);

/* For a thread that another part of the product has interrupted: repeats a call that failed. */
void repair_interrupted(pid_t tid);
