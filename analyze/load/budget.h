/* How many jobs fit in a given amount of memory. */
#pragma once

#include "analyze/graph/steps.h"

#define BUDGET_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_MEMORY | FOREST_STATUS)

struct budget {
	uint32_t jobs; /* how many the selected schedulers ran in all */
	/* How many fit at once even if they are the largest. 0 if the largest alone does not. */
	uint32_t safe_jobs;
	int64_t needed_bytes; /* by that many jobs, or by one if none fits, and their drivers */
	uint32_t largest_id; /* the job that needs the most, or the step in it that does */
	int64_t largest_bytes;
	/* The fewest jobs that were running when one was killed for want of memory; or 0. */
	uint32_t killed_among;
};

struct budget budget_plan(const struct steps *steps, int64_t budget_bytes);
