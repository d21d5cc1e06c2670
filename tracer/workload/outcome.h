/* How a workload ended. */
#pragma once

#include "base/units.h"
#include "tracer/events/event.h"

/* The status of stackpulse-run when it could not start recording, and ran nothing. */
#define EXIT_CANNOT_RECORD 125

/* The longest that a SIGTERM is held back, for the recorder to see who is running. */
#define LAST_LOOK_PATIENCE_NS (250 * NS_PER_MS)

struct workload_outcome {
	int64_t end_ns; /* when the wait ended, on the clock of events */
	bool interrupted; /* the wait was cut short; Ctrl-C is the normal end of an attached one */
	bool ran; /* false if the command could not be executed */

	/* These are UNKNOWN if the command still runs, or was attached to. */
	int64_t root_end_ns; /* before end_ns if descendants were waited for */
	struct event_process_exit root; /* its own totals and its wait status */
	int64_t tree_cpu_ns; /* the kernel's total for it and for every orphan that was reaped */
};

#define OUTCOME_UNKNOWN                                           \
	((struct workload_outcome){ .ran = true,                  \
				    .root_end_ns = UNKNOWN,       \
				    .root = PROCESS_EXIT_UNKNOWN, \
				    .tree_cpu_ns = UNKNOWN })
