/*
 * A discrete-event simulation of the graph. A node starts when its edges are met and its pool has a
 * slot. When the running nodes want more CPUs than there are, those that compute all slow down
 * alike, while those that mostly sleep keep their pace.
 */
#include "analyze/graph/replay.h"

#include <math.h>

#include "base/heap.h"

/* A node that keeps fewer CPUs than this busy counts as sleeping. */
#define SLEEPER_CPUS 0.5
#define LATEST_NS 0x1p62

struct pool_state {
	int free;
	struct heap waiting; /* by priority */
	uint32_t freed_by; /* the last node to end in it */
};

/* The time that one class of nodes has had, and when on that clock their events are due. */
struct clock {
	double now_ns;
	struct heap due; /* of 2 * node, plus 1 for the moment that its early edges are met */
};

struct simulation {
	const struct graph *graph;
	struct replay_options options;
	struct timing *timings;
	uint32_t *unmet; /* by node: edges */
	double *priorities; /* by node: the lowest goes first */
	struct pool_state *pools;
	u32_vec stirred; /* the pools in which something may now start */
	struct clock real, computing;
	double wanted_cpus;
};

static int64_t now_ns(const struct simulation *sim)
{
	return fmin(sim->real.now_ns, LATEST_NS);
}

static double length_ns(const struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];
	double run_ns = node->run_ns;

	if (sim->options.split_above_ns && graph_is_step(sim->graph, index))
		run_ns = fmin(run_ns, sim->options.split_above_ns);
	return fmax(node->lag_ns + run_ns, 1);
}

static double wanted_cpus(const struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];

	return ((double)node->lag_cpu_ns + node->run_cpu_ns) / length_ns(sim, index);
}

static void start(struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];
	double cpus = wanted_cpus(sim, index), length = length_ns(sim, index);
	struct clock *clock = cpus < SLEEPER_CPUS ? &sim->real : &sim->computing;
	struct timing *timing = &sim->timings[index];

	if (node->takes_slot && now_ns(sim) > timing->released_ns) {
		timing->cause = sim->pools[node->pool].freed_by;
		timing->cause_kind = EDGE_SLOT;
	}
	timing->released_ns = now_ns(sim);
	sim->wanted_cpus += cpus;
	heap_push(&clock->due, clock->now_ns + length, 2 * (uint64_t)index);
	if (node->early_share)
		heap_push(&clock->due, clock->now_ns + length * node->early_share,
			  2 * (uint64_t)index + 1);
}

static void meet_edges(struct simulation *sim, uint32_t index, bool early)
{
	graph_for_each_edge(edge, sim->graph, index) {
		const struct node *node = &sim->graph->nodes.items[edge->to];
		struct timing *timing = &sim->timings[edge->to];

		if (edge->early != early)
			continue;
		if (timing->cause != index || edge->kind > timing->cause_kind)
			*timing = (struct timing){ now_ns(sim), .cause = index,
						   .cause_kind = edge->kind };
		if (--sim->unmet[edge->to])
			continue;
		if (!node->takes_slot) {
			start(sim, edge->to);
			continue;
		}
		heap_push(&sim->pools[node->pool].waiting, sim->priorities[edge->to], edge->to);
		vec_push(&sim->stirred, node->pool);
	}
}

static void finish(struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];
	struct timing *timing = &sim->timings[index];

	timing->end_ns = now_ns(sim);
	timing->start_ns = timing->released_ns +
			   MIN(node->lag_ns, now_ns(sim) - timing->released_ns);
	sim->wanted_cpus -= wanted_cpus(sim, index);
	if (node->frees_slot) {
		sim->pools[node->pool].free++;
		sim->pools[node->pool].freed_by = index;
		vec_push(&sim->stirred, node->pool);
	}
}

static void fill_slots(struct simulation *sim)
{
	while (sim->stirred.count) {
		struct pool_state *pool = &sim->pools[vec_pop(&sim->stirred)];

		for (; pool->free && pool->waiting.count; pool->free--)
			start(sim, heap_pop(&pool->waiting));
	}
}

static double time_to_next_ns(const struct clock *clock)
{
	return clock->due.count ? fmax(clock->due.items[0].key - clock->now_ns, 0) : INFINITY;
}

/* Moves both clocks to the next event, and returns it. */
static uint64_t advance(struct simulation *sim)
{
	double slowdown = fmax(sim->wanted_cpus / sim->options.cpus, 1);
	double real_ns = time_to_next_ns(&sim->real);
	double step_ns = fmin(real_ns, time_to_next_ns(&sim->computing) * slowdown);

	sim->real.now_ns += step_ns;
	sim->computing.now_ns += step_ns / slowdown;
	return heap_pop(step_ns == real_ns ? &sim->real.due : &sim->computing.due);
}

static void set_priorities(struct simulation *sim)
{
	const struct graph *graph = sim->graph;

	for (uint32_t index = graph->nodes.count; index--;) {
		double *priority = &sim->priorities[index];

		if (!sim->options.longest_first) {
			*priority = graph->recorded[index].start_ns;
			continue;
		}
		graph_for_each_edge(edge, graph, index)
			*priority = fmin(*priority, sim->priorities[edge->to]);
		*priority -= length_ns(sim, index);
	}
}

struct timing *replay(const struct graph *graph, struct replay_options options)
{
	AUTO_FREE uint32_t *unmet = xcalloc(graph->nodes.count, sizeof(*unmet));
	AUTO_FREE double *priorities = xcalloc(graph->nodes.count, sizeof(*priorities));
	AUTO_FREE struct pool_state *pools = xcalloc(graph->pools.count, sizeof(*pools));
	struct timing *timings = xcalloc(graph->nodes.count, sizeof(*timings));
	struct simulation sim = { graph, options, timings, unmet, priorities, pools };

	sim.options.cpus = options.cpus ?: graph->cpus;
	for (size_t i = 0; i < graph->pools.count; i++)
		pools[i].free = options.slots ?:
						MAX(graph->pools.items[i].slots, options.min_slots);
	vec_for_each(edge, &graph->edges)
		unmet[edge->to]++;
	set_priorities(&sim);
	for (start(&sim, 0); sim.real.due.count || sim.computing.due.count; fill_slots(&sim)) {
		uint64_t event = advance(&sim);

		if (event % 2 == 0)
			finish(&sim, event / 2);
		meet_edges(&sim, event / 2, event % 2);
	}
	for (size_t i = 0; i < graph->pools.count; i++)
		vec_deinit(&pools[i].waiting);
	vec_deinit(&sim.stirred);
	vec_deinit(&sim.real.due);
	vec_deinit(&sim.computing.due);
	return timings;
}

int64_t replay_wall_ns(const struct graph *graph, struct replay_options options)
{
	AUTO_FREE struct timing *timings = replay(graph, options);

	return timings[graph->nodes.count - 1].end_ns;
}
