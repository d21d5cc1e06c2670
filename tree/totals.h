/* What each tool cost. Over a whole recording, these are the figures of the `tools` view. */
#pragma once

#include "base/vec.h"
#include "tree/filter.h"

/* What the forest must have. */
#define TOTALS_FOREST_PARTS (FOREST_EXECS | FOREST_MEMORY)

/* CPU is charged exec by exec, and the rest to each process's last tool. Sums may be UNKNOWN. */
struct tool_total {
	uint32_t tool_id;
	int64_t processes, cpu_ns, user_ns, sys_ns, wall_ns, max_rss_bytes;
};

typedef VEC(struct tool_total) tool_total_vec;

/*
 * One row for each tool that the selected processes ran, most CPU first. A process that is alive
 * in the selected span counts whole. The caller frees the array.
 */
tool_total_vec totals_by_tool(const struct selection *selection);

/*
 * By process id: its CPU time, or with --tool the part that it spent as that tool. It is UNKNOWN
 * for a process that is not selected. The caller frees the array.
 */
int64_t *totals_cpu_by_process(const struct selection *selection);
