/* Simulating a recorded build, to estimate how long it would take in other conditions. */
#pragma once

#include "analyze/graph/graph.h"

/*
 * What differs from the recording. With all of them zero, the build has the same slots and CPUs,
 * but no other work competes for those CPUs and no recorder stops it.
 */
struct replay_options {
	double cpus; /* may be JOBS_UNLIMITED */
	int slots; /* in every pool; may be JOBS_UNLIMITED */
	int min_slots; /* for the pools that had fewer */
	bool longest_first; /* start the job with the longest chain after it first */
	int64_t split_above_ns; /* a longer step is split into pieces of this length */
	/* By process id, or NULL: the part of each step's CPU time that it no longer needs. */
	const int64_t *saved_cpu_ns;
	/*
	 * By process id, or NULL. What followed one of these only because a driver waited for it
	 * may start as soon as it has started.
	 */
	const bool *overlapped;
};

/* Returns a timing for each node, which the caller frees. The last ends with the build. */
struct timing *replay(const struct graph *graph, struct replay_options options);

/* Only the wall time of that. */
int64_t replay_wall_ns(const struct graph *graph, struct replay_options options);
