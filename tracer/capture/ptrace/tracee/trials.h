/* Trying what the tracer relies on, in children that are made for it. */
#pragma once

#include "base/macros.h"

struct trials {
	/* waitid tells a ptrace stop from a death, and can leave the report. gVisor's may not. */
	bool can_peek;
	const char *why_no_timers; /* NULL if the sampler may give tracees timers */
	bool restart_allowed; /* by the seccomp filters that the recorder and the command share */
	bool has_map_files; /* /proc/PID/map_files */

	/* Those filters, to tell a tracee that has added its own. */
	int64_t seccomp_mode, seccomp_filters;
	bool no_new_privileges;
};

struct proc_status;

struct trials trials_run(bool sampling);

/* Whether a task has a seccomp filter that the trials did not run under. */
bool trials_miss_filter(const struct trials *trials, const struct proc_status *status);
