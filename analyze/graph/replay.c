/*
 * A discrete-event simulation of the graph. A node starts when its edges are met and its pool has a
 * slot. When the running nodes want more CPUs than there are, those that compute all slow down
 * alike, while those that mostly sleep keep their pace.
 */
#include "analyze/graph/replay.h"

#include <math.h>

#include "base/heap.h"

/* A node that uses less than this part of a CPU, or of a smaller quota, counts as sleeping. */
#define SLEEPER_SHARE 0.5
#define LATEST_NS 0x1p62

struct pool_state {
	int free;
	struct heap waiting; /* by priority */
	uint32_t freed_by; /* the last node to end in it */
};

/* The moments in a node's life at which edges can be met, in their order. */
enum stage { STAGE_STARTED, STAGE_EARLY_OUTPUT, STAGE_ENDED };

struct event {
	uint32_t node;
	enum stage stage;
};

/* The time that has passed for one class of nodes. */
struct clock {
	double now_ns;
	struct heap due; /* indexes into simulation.events, by their times on this clock */
};

struct simulation {
	const struct graph *graph;
	struct replay_options options;
	struct timing *timings;
	uint32_t *unmet; /* by node: edges */
	double *priorities; /* by node: the lowest goes first */
	struct pool_state *pools;
	u32_vec changed_pools; /* those in which something may now start */
	VEC(struct event) events;
	struct clock real, computing;
	double wanted_cpus;
};

static int64_t now_ns(const struct simulation *sim)
{
	return fmin(sim->real.now_ns, LATEST_NS);
}

/* The part of a node's work that is left in this replay. */
static double kept_share(const struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];
	const int64_t *saved_ns = sim->options.saved_cpu_ns;

	if (!saved_ns || !node->run_cpu_ns || !graph_is_step(sim->graph, index))
		return 1;
	return fmax(1 - (double)saved_ns[node->process_id] / node->run_cpu_ns, 0);
}

static double length_ns(const struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];
	double run_ns = node->run_ns * kept_share(sim, index);

	if (sim->options.split_above_ns && graph_is_step(sim->graph, index))
		run_ns = fmin(run_ns, sim->options.split_above_ns);
	return fmax(node->lag_ns + run_ns, 1);
}

static double wanted_cpus(const struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];

	return (node->lag_cpu_ns + node->run_cpu_ns * kept_share(sim, index)) /
	       length_ns(sim, index);
}

static void schedule(struct simulation *sim, struct clock *clock, double after_ns,
		     struct event event)
{
	heap_push(&clock->due, llround(fmin(clock->now_ns + after_ns, LATEST_NS)),
		  sim->events.count);
	vec_push(&sim->events, event);
}

static bool is_overlapped(const struct simulation *sim, uint32_t index)
{
	return sim->options.overlapped &&
	       sim->options.overlapped[sim->graph->nodes.items[index].process_id];
}

static void start(struct simulation *sim, uint32_t index)
{
	const struct node *node = &sim->graph->nodes.items[index];
	double cpus = wanted_cpus(sim, index), length = length_ns(sim, index);
	bool sleeps = cpus < SLEEPER_SHARE * fmin(sim->options.cpus, 1);
	struct clock *clock = sleeps ? &sim->real : &sim->computing;
	const struct member *member = &sim->graph->members[node->process_id];
	struct timing *timing = &sim->timings[index];

	if (node->takes_slot && now_ns(sim) > timing->released_ns) {
		timing->cause = sim->pools[node->pool].freed_by;
		timing->cause_kind = EDGE_SLOT;
	}
	timing->released_ns = now_ns(sim);
	sim->wanted_cpus += cpus;
	if (index == member->first && is_overlapped(sim, index))
		schedule(sim, clock, 0, (struct event){ member->last, STAGE_STARTED });
	if (node->early_share)
		schedule(sim, clock, length * node->early_share,
			 (struct event){ index, STAGE_EARLY_OUTPUT });
	schedule(sim, clock, length, (struct event){ index, STAGE_ENDED });
}

/* The stage of `edge->from` that `edge->to` waits for. */
static enum stage needed_stage(const struct simulation *sim, const struct edge *edge)
{
	const struct graph *graph = sim->graph;
	/* A driver still waits for all its children before it ends. */
	bool opens = edge->to == graph->members[graph->nodes.items[edge->to].process_id].first;

	if (edge->kind == EDGE_WAITED && opens && is_overlapped(sim, edge->from))
		return STAGE_STARTED;
	return edge->early ? STAGE_EARLY_OUTPUT : STAGE_ENDED;
}

static void meet_edges(struct simulation *sim, uint32_t index, enum stage stage)
{
	graph_for_each_edge(edge, sim->graph, index) {
		const struct node *node = &sim->graph->nodes.items[edge->to];
		struct timing *timing = &sim->timings[edge->to];

		if (needed_stage(sim, edge) != stage)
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

		/* The next line of a recipe takes over the slot of the line before it. */
		bool continues = sim->graph->members[node->process_id].previous_line_id;

		heap_push(&sim->pools[node->pool].waiting,
			  continues ? INT64_MIN : llround(sim->priorities[edge->to]), edge->to);
		vec_push(&sim->changed_pools, node->pool);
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
		vec_push(&sim->changed_pools, node->pool);
	}
}

static void fill_slots(struct simulation *sim)
{
	while (sim->changed_pools.count) {
		struct pool_state *pool = &sim->pools[vec_pop(&sim->changed_pools)];

		for (; pool->free && pool->waiting.count; pool->free--)
			start(sim, heap_pop(&pool->waiting));
	}
}

static double time_to_next_ns(const struct clock *clock)
{
	return clock->due.count ? fmax(clock->due.items[0].key - clock->now_ns, 0) : INFINITY;
}

/* Moves both clocks to the next event, and returns it. */
static struct event advance(struct simulation *sim)
{
	double slowdown = fmax(sim->wanted_cpus / sim->options.cpus, 1);
	double real_ns = time_to_next_ns(&sim->real);
	double step_ns = fmin(real_ns, time_to_next_ns(&sim->computing) * slowdown);

	sim->real.now_ns += step_ns;
	sim->computing.now_ns += step_ns / slowdown;
	return sim->events
		.items[heap_pop(step_ns == real_ns ? &sim->real.due : &sim->computing.due)];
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
		*priority = fmax(*priority - length_ns(sim, index), -LATEST_NS);
	}
}

struct timing *replay(const struct graph *graph, struct replay_options options)
{
	AUTO_FREE uint32_t *unmet = xcalloc(graph->nodes.count, sizeof(*unmet));
	AUTO_FREE double *priorities = xcalloc(graph->nodes.count, sizeof(*priorities));
	AUTO_FREE struct pool_state *pools = xcalloc(graph->pools.count, sizeof(*pools));
	struct timing *timings = xcalloc(graph->nodes.count, sizeof(*timings));
	struct simulation sim = { graph, options, timings, unmet, priorities, pools };

	sim.options.cpus = options.cpus > 0 ? options.cpus : graph->cpus;
	for (size_t i = 0; i < graph->pools.count; i++)
		pools[i].free = options.slots ?:
						MAX(graph->pools.items[i].slots, options.min_slots);
	vec_for_each(edge, &graph->edges)
		unmet[edge->to]++;
	set_priorities(&sim);
	for (start(&sim, 0); sim.real.due.count || sim.computing.due.count; fill_slots(&sim)) {
		struct event event = advance(&sim);

		if (event.stage == STAGE_ENDED)
			finish(&sim, event.node);
		meet_edges(&sim, event.node, event.stage);
	}
	for (size_t i = 0; i < graph->pools.count; i++)
		vec_deinit(&pools[i].waiting);
	vec_deinit(&sim.changed_pools);
	vec_deinit(&sim.events);
	vec_deinit(&sim.real.due);
	vec_deinit(&sim.computing.due);
	return timings;
}

int64_t replay_wall_ns(const struct graph *graph, struct replay_options options)
{
	AUTO_FREE struct timing *timings = replay(graph, options);

	return timings[graph->nodes.count - 1].end_ns;
}
