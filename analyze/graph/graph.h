/*
 * A build as a graph, in which an edge says what a step had to wait for.
 *
 * Each step is one node. Each driver is two nodes: the first is its own work before it starts a
 * child, and the last is its work after its children have ended. Nodes are numbered so that every
 * edge leads to a higher number. The first and the last node of all are the start and the end of
 * the recording.
 */
#pragma once

#include "analyze/graph/steps.h"

#define GRAPH_FOREST_PARTS \
	(STEPS_FOREST_PARTS | FOREST_MEMORY | FOREST_STATUS | FOREST_TOOL_CONTEXT)

/* Why one node comes after another, from the weakest evidence of a dependency to the strongest. */
enum edge_kind {
	EDGE_SLOT, /* it needed the other's job slot. Only a timing has this kind, never an edge. */
	EDGE_DRIVER, /* it is the first that its driver could start */
	EDGE_WAITED, /* its driver held it back until the other had ended */
	EDGE_NAMED, /* its command line names the other's output */
	EDGE_FILE, /* it read a file that the other wrote */
};

struct edge {
	uint32_t from, to;
	uint8_t kind; /* enum edge_kind */
	/* `to` needs only a file that `from` writes before it ends, such as a crate's metadata. */
	bool early;
};

/* Time on a CPU, and time spent waiting for a CPU or for the recorder. */
struct usage {
	int64_t cpu_ns, delayed_ns;
};

struct node {
	uint32_t process_id;
	uint32_t pool; /* whose slot it takes or frees */
	uint32_t scheduler_id; /* the process that gives it that slot */
	bool takes_slot, frees_slot;
	/* The part of its time that passes before its early edges are met. 0 if it has none. */
	double early_share;
	/*
	 * How long it would take with a CPU always free and no recorder. The lag is the time that
	 * its driver needs to start it, and the run is its own time.
	 */
	int64_t lag_ns, run_ns;
	int64_t lag_cpu_ns, run_cpu_ns;
	/*
	 * What was used by the commands that ran beside it in a script and ended before it. If they
	 * form a pipeline, it was blocked for that long through no fault of its own.
	 */
	struct usage piped;
};

/* When a node ran, in the recording or in a replay. */
struct timing {
	int64_t released_ns; /* when it had nothing more to wait for but its driver */
	int64_t start_ns, end_ns;
	uint32_t cause; /* the node that it waited for last */
	uint8_t cause_kind; /* enum edge_kind */
};

/* The job slots of one scheduler, which nested schedulers may share. */
struct pool {
	uint32_t process_id;
	int slots;
	bool declared; /* the number of slots is on its command line */
	uint32_t jobs; /* how many commands ran in its slots */
};

/* What the graph knows of a step or a driver. */
struct member {
	uint32_t first, last; /* its nodes, which for a step are the same */
	uint32_t pool; /* that of the nearest scheduler, which may be itself; or 0 */
	/* The commands before and after it in the same recipe of a makefile; or 0. */
	uint32_t previous_line_id, next_line_id;
	bool makes_file; /* it or a descendant wrote a file, or named one as its output */
	bool ran_two_at_once; /* for a scheduler */
	/* For a script: how long it waited for commands like tee to exit after their input ended.
	 */
	int64_t pipe_tails_ns;
};

/* One process used a file that another made. */
struct use {
	uint32_t maker_id, user_id;
	const char *path;
	int64_t made_ns; /* may be UNKNOWN */
};

struct graph {
	struct steps steps;
	double cpus; /* that the run could use, which under a quota may be a fraction */
	VEC(struct node) nodes;
	struct member *members; /* by process id */
	VEC(struct pool) pools; /* entry 0 stands for no pool */
	VEC(struct edge) edges; /* sorted by `from` */
	size_t *first_edge; /* by node, with one more entry: where its edges begin */
	VEC(struct use) named_uses; /* all that command lines show, without their paths */
	struct timing *recorded; /* by node */
};

/* The scope must outlive the graph. */
struct error *graph_create(const struct scope *scope, struct graph **out);
void graph_destroy(struct graph *graph);
DEFINE_AUTO_PTR(struct graph, graph_destroy)
#define AUTO_GRAPH AUTO_PTR(graph_destroy)

/* The number of jobs that it takes to keep the run's CPUs busy. */
int graph_useful_slots(const struct graph *graph);

/* Declares `edge` as a pointer to each edge that leaves a node. */
#define graph_for_each_edge(edge, graph, node)                                           \
	for (const struct edge *edge = (graph)->edges.items + (graph)->first_edge[node]; \
	     edge < (graph)->edges.items + (graph)->first_edge[(node) + 1]; edge++)

/* What is known of the scheduler that owns a pool. NULL for pool 0. */
static inline const struct scheduler *graph_pool_scheduler(const struct graph *graph, uint32_t pool)
{
	uint32_t id = graph->pools.items[pool].process_id;

	return graph->steps.schedulers[graph->steps.forest->processes[id].tool_id];
}

static inline bool graph_is_step(const struct graph *graph, uint32_t node)
{
	return !steps_is_driver(&graph->steps, graph->nodes.items[node].process_id);
}

/* The time at which `edge->to` has what it needs from `edge->from`. */
static inline int64_t graph_edge_met_ns(const struct graph *graph, const struct timing *timings,
					const struct edge *edge)
{
	const struct timing *from = &timings[edge->from];
	double share = graph->nodes.items[edge->from].early_share;

	return edge->early ? from->start_ns + (int64_t)((from->end_ns - from->start_ns) * share) :
			     from->end_ns;
}
