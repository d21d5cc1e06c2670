/*
 * Which processes belonged to the workload at the time of a perf record. perf reports the forks,
 * execs and mappings of the whole machine, and no BPF program can filter those. The kernel's
 * `followed` map tells only the present, and a pid may have been reused since the record.
 */
#pragma once

#include "tracer/events/event.h"

struct adoption {
	pid_t pid;
	int64_t time_ns;
};

/* Set `followed_now`, and zero the rest. */
struct members {
	const uint64_t *followed_now; /* the kernel's map */
	uint64_t *followed; /* the same as of the last event */
	VEC(struct adoption) adoptions;
	size_t adopted; /* how many of those the events have reached */
};

void members_deinit(struct members *members);

/* The process, and all that it forks, belongs to the workload from this time. Times must rise. */
void members_adopt(struct members *members, pid_t pid, int64_t time_ns);

/* Takes perf's events in time order, and returns false for those of any other process. */
bool members_admit(struct members *members, const struct event *event);
