/* Sampling stacks without perf, at the signals of the threads' timers (timers.h). */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* Posts a sample that weighs the CPU time which the thread is owed. It may start an errand. */
void sampler_take(struct tracer *tracer, struct tracee *tracee);
