/* The stop at which a signal is about to be delivered. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/*
 * Takes a sample if the signal is our timer's, and repairs a call that was cut short. Returns the
 * signal that the tracee is to get, or 0. Call it with 0 for the stop at an interrupt.
 */
int delivery_handle(struct tracer *tracer, struct tracee *tracee, int signal);

/* Reaps a dead task. If that ends a process, the thread `forked_by` gets SIGCHLD; else it is 0. */
void delivery_reap(struct tracer *tracer, pid_t tid, pid_t forked_by);
