/* Giving ids to the nodes of the prefix tree of stacks. A zeroed tree is empty. */
#pragma once

#include "base/map.h"
#include "schema/digits.h"
#include "schema/write/store.h"

/*
 * Most nodes are the child of the one before, since the new part of a stack is added in one go.
 * `chained` has the frame of each such node after `forgotten`, and 0 for the others, which are in
 * `branches`. So a walk reads memory in order, and hashes only at forks. Both are bounded.
 */
struct stack_tree {
	u32_vec chained;
	uint32_t forgotten; /* the last node that is no longer remembered */
	struct map branches; /* (parent, frame) -> node */
	struct digits callers; /* scratch */
};

void stack_tree_deinit(struct stack_tree *tree);

/* As writer_extend_stack. `nodes` may be the same array as `frame_ids`. */
void stack_tree_extend(struct stack_tree *tree, struct store *store, uint32_t parent,
		       const uint32_t *frame_ids, size_t count, uint32_t *nodes);
