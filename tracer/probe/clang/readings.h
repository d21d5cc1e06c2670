/* Turning a trace of clang's into readings like those of GCC. */
#pragma once

#include "tracer/probe/clang/spans.h"
#include "tracer/probe/probe.h"

/* Posts a reading for every few milliseconds of the trace, whose times are wall times. */
void clang_post_readings(const struct probed_process *process, const struct clang_trace *trace,
			 double cpu_share);
