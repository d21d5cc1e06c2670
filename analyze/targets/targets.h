/* What each target cost; or each line of a makefile or script, or each directory. */
#pragma once

#include "analyze/graph/steps.h"
#include "base/table.h"

/* What the scope must have. */
#define TARGETS_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_MEMORY)

enum targets_by { TARGETS_BY_TARGET, TARGETS_BY_ORIGIN, TARGETS_BY_DIRECTORY };

/* The selected processes of one target, line or directory. */
struct target_cost {
	const char *name; /* the target, the file of the line, or the directory */
	uint32_t line; /* only by origin */
	uint32_t first_number; /* which it had before the rows were sorted */
	/* Where a name of make's or ninja's applies: `all` is another target in each directory. */
	const char *directory;
	uint32_t steps; /* by origin, the commands that the line started */
	uint32_t processes, cache_hits, cache_misses;
	int64_t cpu_ns;
	int64_t total_cpu_ns; /* with all that runs below it, such as a nested make's targets */
	int64_t start_ns, end_ns;
	int64_t wall_ns; /* the time in which any of its processes was alive */
	int64_t max_rss_bytes; /* of its largest process; may be UNKNOWN */
};

struct targets {
	VEC(struct target_cost)
	rows; /* the costliest first. The text lasts as long as this does. */
	int64_t cpu_ns; /* of all selected processes, in a row or not */
	uint32_t *by_process; /* the number of its row, from 1; or 0 */
	enum targets_by by;
	const struct steps *steps;
	struct dict keys;
};

struct targets targets_collect(const struct steps *steps, enum targets_by by);
void targets_deinit(struct targets *targets);
#define AUTO_TARGETS AUTO(targets_deinit)

/*
 * Columns: target and directory, or file and line, or directory; then steps, processes, cpu_ns,
 * percent, total_cpu_ns, wall_ns, start_ns, end_ns, max_rss_bytes, cache_hits and cache_misses.
 */
struct table *targets_table(const struct targets *targets);
