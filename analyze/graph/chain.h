/* What a set of timings says: which nodes set the wall time, and how much slack each node has. */
#pragma once

#include "analyze/graph/graph.h"

/* The causes of a node, back to the start of the recording, in time order; and the node itself. */
u32_vec chain_to(const struct graph *graph, const struct timing *timings, uint32_t node);

struct leeway {
	/* How much longer it could take without delaying a build with unlimited slots. */
	int64_t slack_ns;
	int64_t slot_wait_ns; /* from when its dependencies were met until it got a slot */
	/* The enum edge_kind of its cause. A driver's first child takes that of the driver. */
	uint8_t reason;
};

/* Returns an entry for each node, which the caller frees, and the wall time of such a build. */
struct leeway *chain_leeways(const struct graph *graph, const struct timing *timings,
			     int64_t *longest_ns);
