/* The figures of the summary: what the selected processes cost, and how well they were seen. */
#pragma once

#include "schema/read/counters.h"
#include "schema/read/tables.h"
#include "tree/coverage.h"
#include "tree/report/usage.h"

#define SUMMARY_FOREST_PARTS (TOTALS_FOREST_PARTS | COVERAGE_FOREST_PARTS | FOREST_QUEUED)

struct tree_summary {
	const struct selection *selection;
	const struct counters *counters;

	tool_total_vec tools;
	struct weights weights;
	VEC(const char *) hottest; /* by tool id: the leaf function with the most weight, or NULL */
	i64_vec counts; /* see summary_counts */
	int64_t cpu_ns, compiler_cpu_ns;
	int64_t clang_cpu_ns; /* part of compiler_cpu_ns */
	bool has_code_samples;
	struct usage_figures usage; /* of whole processes */

	u32_vec survivors;
	int64_t max_alive;
	struct coverage coverage;
	struct unsampled unsampled;
	note_row_vec notes;
};

/* Deinit it even after an error. */
struct error *summary_load(struct scope *scope, const struct counters *counters,
			   struct tree_summary *summary);
void summary_deinit(struct tree_summary *summary);

#define ALL_TOOLS UINT32_MAX

/* One value for each counter: that of the processes that ended as the tool, or of ALL_TOOLS. */
static inline int64_t *summary_counts(const struct tree_summary *summary, uint32_t tool_id)
{
	return summary->counts.items + (uint32_t)(tool_id + 1) * summary->counters->all.count;
}

/* Instructions per cycle from such values, or NAN if either was not counted. */
double summary_ipc(const struct tree_summary *summary, const int64_t *counts);
