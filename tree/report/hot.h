/* The functions in which each line of an outline spent most of its time. */
#pragma once

#include "tree/coverage.h"
#include "tree/report/outline.h"

struct hot_function {
	uint32_t function_id;
	int64_t weight; /* of the samples whose leaf it is */
	double percent; /* of the line's samples */
};

struct hot_list {
	VEC(struct hot_function) functions; /* the hottest first */
	struct shortfall shortfall;
};

struct hot_lists {
	VEC(struct hot_list) by_line;
};

/*
 * Finds the options->hot hottest. With --cumulative, descendants count, shown or not. The scope's
 * forest needs FOREST_EXECS.
 */
struct error *hot_lists_load(struct scope *scope, const struct outline *outline,
			     const struct tree_options *options, struct hot_lists *lists);
void hot_lists_deinit(struct hot_lists *lists);
