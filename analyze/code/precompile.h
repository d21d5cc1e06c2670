/* Which headers are worth precompiling, and what that would save. */
#pragma once

#include "analyze/code/costs.h"

/* Loading a precompiled header takes this share of the time that parsing its headers does. */
#define PRECOMPILED_LOAD_SHARE 0.12

/* One precompiled header, for compiles whose flags would let them share it. */
struct precompile_plan {
	u32_vec headers; /* rows, in an order in which compiles included them */
	uint32_t first_process_id;
	int64_t compiles;
	int64_t parsing_ns; /* that the compiles spent in these headers */
	int64_t gain_ns; /* of CPU time, once it has been made and loaded */
};

typedef VEC(struct precompile_plan) precompile_plan_vec;

/*
 * Needs FOREST_COMMANDS and FOREST_PATHS. `left_out` is by process id. Each plan has a gain, and
 * they come in no order.
 */
precompile_plan_vec precompile_plans(const struct code_costs *costs, const bool *left_out);
void precompile_plans_deinit(precompile_plan_vec *plans);
