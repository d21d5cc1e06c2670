/*
 * Noting since when a thread has slept. A wait that is cut short must be made again for the rest of
 * its timeout, and the kernel does not say when it began.
 */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* Call it now and then, with the thread's CPU time. */
void sleep_note_update(struct tracee *tracee, int64_t cpu_ns);

/* Call it before doing what may wake the thread. */
void sleep_note_before_waking(struct tracee *tracee);

/* For a thread in a stop: its note, if it has come straight from that sleep; or NULL. */
const struct sleep_note *sleep_note_find(const struct tracee *tracee,
					 const struct proc_status *status);
