/* The three sources of a graph's edges. Only graph.c calls them. */
#pragma once

#include "analyze/graph/graph.h"
#include "base/units.h"

/* How long a scheduler may take to react, on a busy machine, to a step that has ended. */
#define REACTION_NS (20 * NS_PER_MS)

/* From files that one step wrote and another then read. */
struct error *edges_from_files(struct graph *graph);

/* From outputs that later command lines name. */
struct error *edges_from_names(struct graph *graph);

/*
 * From who waited for whom. Also settles the number of slots in each pool, and sets the cause of
 * each job to the last one that freed a slot before it.
 */
void edges_from_waits(struct graph *graph);

/* Notes that one process used `path`, which another made. Adds an edge if that ordered two jobs. */
void graph_link(struct graph *graph, uint32_t maker_id, uint32_t user_id, const char *path,
		enum edge_kind kind);

static inline void graph_add_edge(struct graph *graph, struct edge edge)
{
	/* Only the times of a damaged recording can point backwards. */
	if (edge.from < edge.to)
		vec_push(&graph->edges, edge);
}
