/*
 * A build as a graph: what each step had to wait for.
 *
 * A step is one node. A driver is two, for its own time before its first child and after its last.
 * Edges run from a lower index to a higher one, so the order of the nodes is topological. The first
 * and the last node stand for the start and the end of the recording.
 */
#pragma once

#include "analyze/graph/steps.h"

#define GRAPH_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_MEMORY | FOREST_STATUS)

/* Why one node comes after another, from the weakest evidence of a dependency to the strongest. */
enum edge_kind {
	EDGE_SLOT, /* it needed the other's job slot; a cause, but never an edge */
	EDGE_DRIVER, /* it is the first that its driver could start */
	EDGE_WAITED, /* its driver held it back until the other had ended */
	EDGE_NAMED, /* its command line names the other's output */
	EDGE_FILE, /* it read a file that the other wrote */
};

struct edge {
	uint32_t from, to;
	uint8_t kind; /* enum edge_kind */
	bool early; /* needs only what `from` makes early: see node.early_share */
};

struct usage {
	int64_t cpu_ns, queued_ns;
};

struct node {
	uint32_t process_id;
	uint32_t pool; /* whose slot it takes or frees */
	bool takes_slot, frees_slot;
	double early_share; /* of its time, after which its early edges are met; or 0 */
	/* On a machine with CPUs to spare: its driver's time to start it, and then its own. */
	int64_t lag_ns, run_ns;
	int64_t lag_cpu_ns, run_cpu_ns;
	/* By the commands of a script that ended while it or its driver ran, as in a pipeline. */
	struct usage piped;
};

/* When a node ran, in the recording or in a replay. */
struct timing {
	int64_t released_ns; /* when its cause, the last thing that it waited for, let it go */
	int64_t start_ns, end_ns;
	uint32_t cause;
	uint8_t cause_kind; /* enum edge_kind */
};

/* The job slots of one scheduler, and of those below it that share them. */
struct pool {
	uint32_t process_id;
	int slots;
	bool declared; /* on its command line */
	uint32_t jobs; /* that ran in it */
};

struct node_range {
	uint32_t first, last;
	uint32_t pool; /* of the nearest scheduler, itself included; or 0 */
	int64_t tails_ns; /* a script's waits for the idle ends of its pipes to exit */
};

struct graph {
	struct steps steps;
	int cpus; /* of the machine that recorded it */
	VEC(struct node) nodes;
	struct node_range *ranges; /* by process id, for steps and drivers */
	VEC(struct pool) pools; /* entry 0 is none */
	VEC(struct edge) edges; /* sorted by `from` */
	size_t *first_edge; /* by node, with one more entry */
	struct timing *recorded; /* by node */
};

/* The scope must outlive the graph. */
struct error *graph_create(const struct scope *scope, struct graph **out);
void graph_destroy(struct graph *graph);
DEFINE_AUTO_PTR(struct graph, graph_destroy)
#define AUTO_GRAPH AUTO_PTR(graph_destroy)

/* Declares `edge` as a pointer to each edge that leaves a node. */
#define graph_for_each_edge(edge, graph, node)                                           \
	for (const struct edge *edge = (graph)->edges.items + (graph)->first_edge[node]; \
	     edge < (graph)->edges.items + (graph)->first_edge[(node) + 1]; edge++)

static inline bool graph_is_step(const struct graph *graph, uint32_t node)
{
	return !steps_is_driver(&graph->steps, graph->nodes.items[node].process_id);
}

/* When an edge lets the node at its far end go. */
static inline int64_t graph_edge_met_ns(const struct graph *graph, const struct timing *timings,
					const struct edge *edge)
{
	const struct timing *from = &timings[edge->from];
	double share = graph->nodes.items[edge->from].early_share;

	return edge->early ? from->start_ns + (int64_t)((from->end_ns - from->start_ns) * share) :
			     from->end_ns;
}
