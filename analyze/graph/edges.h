/* The sources of a graph's edges. Only graph.c and loosened.c call them. */
#pragma once

#include "analyze/graph/graph.h"
#include "base/units.h"

/* How long a scheduler that gets a CPU at once may take to react to a step that has ended. */
#define REACTION_NS (20 * NS_PER_MS)

/* From files that one step wrote and another then read. */
struct error *edges_from_files(struct graph *graph);

/* From outputs that later command lines name. */
struct error *edges_from_names(struct graph *graph);

/* From the build scripts of Rust packages. */
void edges_from_build_scripts(struct graph *graph);

/* Links the members that are lines of one recipe. Call it once all files are noted. */
void recipes_find(struct graph *graph);

/*
 * From who waited for whom. Also settles the number of slots in each pool, and sets the cause of
 * each job to the last one that freed a slot before it.
 */
void edges_from_waits(struct graph *graph);

/* Adds an edge, if the use explains the order of two jobs or of two nested builds. */
void graph_link(struct graph *graph, struct use use, enum edge_kind kind);

/* Call it after adding edges. */
void graph_sort_edges(struct graph *graph);

static inline void graph_add_edge(struct graph *graph, struct edge edge)
{
	/* Only the times of a damaged recording can point backwards. */
	if (edge.from < edge.to)
		vec_push(&graph->edges, edge);
}
