/* Which processes get a box of their own on the timeline, and which are folded together. */
#pragma once

#include "tree/scope.h"

struct box {
	/* For folded processes: id 0, their span and sums, and a tool only if they share it. */
	const struct process_row *process;
	uint32_t parent; /* an index of the boxes */
	uint32_t count; /* of the selected processes in it */
	uint32_t failed; /* how many of those failed */
};

struct boxes {
	VEC(struct box) all; /* the first is the run, and a parent comes before its children */
	uint32_t
		*by_process; /* 0 for one that is neither selected nor an ancestor of one that is */
	uint32_t folded; /* how many processes have no box of their own */
	int64_t longest_folded_ns;
	VEC(struct process_row) folds;
};

/*
 * Makes at most `limit` boxes, which is at least 1, besides the run's. Where that is too few, the
 * shortest subtrees under each process share one.
 */
void boxes_build(struct boxes *boxes, const struct scope *scope, size_t limit);
void boxes_deinit(struct boxes *boxes);
