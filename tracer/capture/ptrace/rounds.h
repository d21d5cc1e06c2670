/* The tracer's periodic look at every tracee. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/*
 * If a round is due: notes who sleeps, posts how long each process has been held, and interrupts
 * the threads that have begun to run without a timer, or whose socket's timeout has passed.
 */
void rounds_make(struct tracer *tracer);
