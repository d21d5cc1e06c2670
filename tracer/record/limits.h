/* What the command's cgroup did to the run: its limits, its throttling and its OOM kills. */
#pragma once

#include "tracer/model/process.h"
#include "tracer/procfs/cgroup.h"

/* Starts zeroed but for `cgroup`. */
struct limits {
	struct cgroup *cgroup;
	/* The kills that have been matched with a process, or taken to be of none of ours. */
	int64_t explained_kills;
	/* The count at an earlier time. Those kills that are still unmatched expire together. */
	int64_t earlier_kills, earlier_ns;
};

/* Brings the run's four cgroup figures up to date. */
void limits_update_run(struct limits *limits, struct run_row *run, int64_t now_ns);

/* Whether the OOM killer ended a process that has just ended with this status: 1, 0 or UNKNOWN. */
int64_t limits_judge_exit(struct limits *limits, int64_t wait_status);
