/* Sampling stacks without perf, at the signals of the threads' timers (timers.h). */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* If the thread is owed CPU time, posts a sample of that weight. It may start an errand. */
void sampler_take(struct tracer *tracer, struct tracee *tracee);
