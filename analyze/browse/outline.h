/* The tree that the browser shows, from the event down to functions. It grows as it is opened. */
#pragma once

#include "analyze/browse/costs.h"

enum grouping { GROUP_PROCESSES, GROUP_TOOLS, GROUP_SOURCES, GROUP_TARGETS, GROUPING_COUNT };

/* A node stays at its address for as long as its outline lasts. */
struct node {
	struct node *parent;
	struct node *children; /* an array, heaviest first */
	int64_t weight; /* may be UNKNOWN */
	struct part part;
	uint32_t child_count, depth;
	bool grown; /* its children, if it has any, are there */
	bool open;
};

struct outline {
	struct costs *costs;
	enum grouping grouping;
	bool inverted; /* the children of a function are its callers */
	struct node root;
	VEC(struct node *) blocks;
};

struct outline *outline_create(struct costs *costs, enum grouping grouping);

/*
 * For a function, the callers of all its calls in the process or tool that it is listed under. For
 * any other node, the functions in which its samples fell, each above its callers.
 */
struct outline *outline_invert(struct costs *costs, const struct node *node);
void outline_destroy(struct outline *outline);

/* Gives the node its children, and returns whether it has any. */
bool outline_grow(struct outline *outline, struct node *node);

/* The node itself or the nearest above it that is no function. */
const struct node *node_owner(const struct node *node);

/* Says whether a walk goes into a node's children. It may grow the node. */
typedef bool node_gate(void *context, struct node *node);

/* The gate for a walk of the rows in sight. */
node_gate node_is_open;

/* A walk of the tree under `top`, parents first. The first two return NULL at its ends. */
struct node *node_after(const struct node *top, struct node *node, node_gate *gate, void *context);
struct node *node_before(const struct node *top, struct node *node, node_gate *gate, void *context);
struct node *node_last(struct node *top, node_gate *gate, void *context);

static inline bool node_is_last_child(const struct node *node)
{
	return node == node->parent->children + node->parent->child_count - 1;
}

/* The node's part of the weight of `whole`, from 0 to 1. */
static inline double node_share(const struct node *node, const struct node *whole)
{
	return node->weight > 0 && whole->weight > 0 ?
		       MIN(1, (double)node->weight / whole->weight) :
		       0;
}
