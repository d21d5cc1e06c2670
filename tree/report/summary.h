/* The figures of the summary: what the selected processes cost, and how well they were seen. */
#pragma once

#include "schema/counters.h"
#include "schema/coverage.h"
#include "schema/stacks.h"
#include "tree/report/usage.h"
#include "tree/totals.h"

#define SUMMARY_FOREST_PARTS \
	(TOTALS_FOREST_PARTS | FOREST_LAST_COMMAND | FOREST_PARTIAL | FOREST_QUEUED)

struct tool_samples {
	int64_t samples;
	char *hottest; /* the leaf function of most of them, or NULL */
};

struct stored_note {
	int64_t time_ns;
	char *kind, *message;
};

struct tree_summary {
	const struct selection *selection;
	const struct counters *counters;

	tool_total_vec tools;
	VEC(struct tool_samples) samples_by_tool; /* by tool id */
	i64_vec counts; /* see summary_counts */
	int64_t cpu_ns, compiler_cpu_ns;
	struct usage_figures usage; /* of whole processes */

	u32_vec survivors;
	int64_t max_alive;
	struct coverage coverage;
	VEC(struct stored_note) notes;
};

/* `stacks` is needed only if the selection is not everything. Deinit even after an error. */
struct error *summary_load(const struct selection *selection, const struct counters *counters,
			   const struct stacks *stacks, struct tree_summary *summary);
void summary_deinit(struct tree_summary *summary);

#define ALL_TOOLS UINT32_MAX

/* One value for each counter: that of the processes that ended as the tool, or of ALL_TOOLS. */
static inline int64_t *summary_counts(const struct tree_summary *summary, uint32_t tool_id)
{
	return summary->counts.items + (uint32_t)(tool_id + 1) * summary->counters->all.count;
}

/* Instructions per cycle from such values, or NAN if either was not counted. */
double summary_ipc(const struct tree_summary *summary, const int64_t *counts);
