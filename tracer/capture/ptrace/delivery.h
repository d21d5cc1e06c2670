/* The stop at which a signal is about to be delivered. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/*
 * Takes a sample if the signal is our timer's, and repairs a call that was cut short. Returns the
 * signal that the tracee is to get, or 0. Call it with 0 for the stop at an interrupt.
 */
int delivery_handle(struct tracer *tracer, struct tracee *tracee, int signal);

/* Call these before and after a dead process is handed to its parent, which then gets SIGCHLD. */
void delivery_before_child_signal(struct tracer *tracer, pid_t forked_by);
void delivery_after_child_signal(struct tracer *tracer, pid_t forked_by);
