/* Running a recorded graph again on paper, to estimate how long it would take otherwise. */
#pragma once

#include "analyze/graph/graph.h"

/* What differs from the recording. A zeroed one only rids the machine of other work. */
struct replay_options {
	int cpus; /* may be JOBS_UNLIMITED */
	int slots; /* in every pool; the same */
	int min_slots; /* for the pools that had fewer */
	bool longest_first; /* start the job with the longest chain after it first */
	int64_t split_above_ns; /* a longer step is split into pieces of this length */
};

/* Returns a timing for each node, which the caller frees. The last ends with the build. */
struct timing *replay(const struct graph *graph, struct replay_options options);

/* Only the wall time of that. */
int64_t replay_wall_ns(const struct graph *graph, struct replay_options options);
