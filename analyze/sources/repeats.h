/* The sources that one tool compiled more than once. */
#pragma once

#include "analyze/graph/steps.h"
#include "base/table.h"

/* Several runs of the same work. */
struct repeat {
	uint32_t first_id; /* the process of the first run */
	u32_vec later_ids; /* those of the other runs */
	int64_t repeated_ns; /* the CPU time of the runs after the first */
};

/* A zeroed one is empty. */
struct repeats {
	struct dict keys; /* in the order of the list */
	VEC(struct repeat) list;
};

static inline uint32_t repeat_runs(const struct repeat *repeat)
{
	return repeat->later_ids.count + 1;
}

/* Counts a run of the work that the key stands for. */
void repeats_add(struct repeats *repeats, const struct text *key, uint32_t id, int64_t cpu_ns);

/* Drops the work that ran once, and puts the dearest first. No run can be added afterwards. */
void repeats_finish(struct repeats *repeats);
void repeats_deinit(struct repeats *repeats);
#define AUTO_REPEATS AUTO(repeats_deinit)

/* Whether the process makes an object or a program from a source. */
bool is_compile(const struct steps *steps, const struct process_row *process);

/* The selected compiles, apart from configure checks. The result is finished. */
struct repeats repeats_of_sources(const struct steps *steps);

/* Columns: runs, repeated_ns, tool and source. */
struct table *repeats_table(const struct steps *steps, const struct repeats *repeats);
