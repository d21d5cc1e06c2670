/* The chain of steps that set the wall time. */
#pragma once

#include "analyze/graph/graph.h"
#include "base/table.h"

struct path_request {
	const struct timing *timings; /* the graph's own, or those of a replay */
	bool all; /* every step, whether it is on the path or not */
	size_t fold_to; /* about this many rows, by merging runs of short steps; 0 merges none */
};

struct path_report {
	struct table *table;
	int64_t wall_ns;
	int64_t longest_ns; /* of the chains of dependencies: the wall time with unlimited slots */
};

/*
 * One row for each step, in time order. Columns: process_id, pid, tool, step (a short name),
 * target, cmdline, start_ns, end_ns, wall_ns, cpu_ns, slack_ns, waited_for ("dependency", "slot" or
 * "driver"), edge ("file", "named", "waited" or NULL), slot_wait_ns, critical and total_ns. With a
 * filter, the path ends with the last step that passes it. The caller destroys the table.
 */
struct path_report critical_path_report(const struct graph *graph, struct path_request request);

/* The table for the recorded path, with no step merged. */
struct table *critical_path_table(const struct graph *graph);
