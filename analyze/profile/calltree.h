/* Stacks merged by function into a tree of callees, or of callers. */
#pragma once

#include "tree/weights.h"

struct call_node {
	/* Indexes of `nodes`; 0 is none. Children come heaviest first, and after their parent. */
	uint32_t parent, first_child, next_sibling;
	uint32_t depth; /* 0 at the root */
	uint32_t tool_id; /* only with by_tool, where the nodes at depth 1 are tools */
	uint32_t function_id; /* a merged id; 0 if not known, and for the root and a tool */
	int64_t total;
	int64_t self; /* the weight of stacks that end here: at their leaf, or inverted at their
			 root */
};

struct calltree {
	/* Set these, with the rest zeroed, before calltree_build. */
	bool inverted; /* the leaves of stacks come first, and children are callers */
	bool by_tool;
	int64_t min_total; /* lighter nodes are left out; it bounds the cost of an inverted tree */
	const char *focus; /* start at this function: at its outermost call, or inverted its
			      innermost */

	VEC(struct call_node) nodes; /* the first is the root */
};

void calltree_build(struct calltree *tree, const struct stacks *stacks,
		    const struct weights *weights);
void calltree_deinit(struct calltree *tree);
#define AUTO_CALLTREE AUTO(calltree_deinit)

/* The node after `index` in depth-first order, or 0 at the end. Start from 0. */
uint32_t calltree_next(const struct calltree *tree, uint32_t index);

/* The name of the node's function or tool; "all" for the root. Never NULL. */
const char *calltree_name(const struct calltree *tree, const struct scope *scope, uint32_t index);
