/* How many jobs fit in a given amount of memory. */
#pragma once

#include "analyze/graph/steps.h"

#define BUDGET_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_MEMORY)

struct budget {
	uint32_t jobs; /* that the selected schedulers ran */
	/* The most that fit even if the largest run at once; 0 if the largest alone does not. */
	uint32_t safe_jobs;
	int64_t needed_bytes; /* by that many, or by one if it is 0, along with their drivers */
	uint32_t largest_id; /* the step that needs the most */
	int64_t largest_bytes;
};

struct budget budget_plan(const struct steps *steps, int64_t budget_bytes);
