/*
 * A discrete-event simulation of the graph. A node starts when its edges are met and its pool has a
 * slot. As with make's jobserver, each scheduler has one slot of its own, and needs a spare one
 * from its pool for each further child. When the running nodes want more CPUs than there are, those
 * that compute all slow down alike, while those that mostly sleep keep their pace.
 */
#include "analyze/graph/replay.h"

#include <math.h>

#include "base/heap.h"

/* A node that uses less than this part of a CPU, or of a smaller quota, counts as sleeping. */
#define SLEEPER_SHARE 0.5
#define LATEST_NS 0x1p62

/* Each ready node waits in two heaps, by priority, and stays in one after the other starts it. */
struct pool_state {
	int spare; /* slots */
	struct heap waiting;
	uint32_t freed_by; /* the last node to end in it */
};

struct scheduler_state {
	uint32_t running; /* children */
	struct heap waiting;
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
	struct scheduler_state *schedulers; /* by process id */
	bool *started; /* by node */
	u32_vec changed_ids; /* the schedulers that may now start something */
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

static uint32_t driver_id_of(const struct simulation *sim, uint32_t index)
{
	return sim->graph->nodes.items[index].scheduler_id;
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
		int64_t priority = continues ? INT64_MIN : llround(sim->priorities[edge->to]);
		uint32_t driver_id = driver_id_of(sim, edge->to);

		heap_push(&sim->pools[node->pool].waiting, priority, edge->to);
		heap_push(&sim->schedulers[driver_id].waiting, priority, edge->to);
		vec_push(&sim->changed_ids, driver_id);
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
		uint32_t driver_id = driver_id_of(sim, index);

		sim->pools[node->pool].spare += --sim->schedulers[driver_id].running > 0;
		sim->pools[node->pool].freed_by = index;
		vec_push(&sim->changed_ids, driver_id);
	}
}

/* Starts the first node of the heap, unless it has been started already. */
static void start_waiting(struct simulation *sim, struct heap *waiting)
{
	uint32_t index = heap_pop(waiting);

	if (TAKE(sim->started[index], true))
		return;
	if (sim->schedulers[driver_id_of(sim, index)].running++)
		sim->pools[sim->graph->nodes.items[index].pool].spare--;
	start(sim, index);
}

static void fill_slots(struct simulation *sim)
{
	while (sim->changed_ids.count) {
		uint32_t id = vec_pop(&sim->changed_ids);
		struct scheduler_state *scheduler = &sim->schedulers[id];
		struct pool_state *pool = &sim->pools[sim->graph->members[id].pool];

		while (!scheduler->running && scheduler->waiting.count)
			start_waiting(sim, &scheduler->waiting);
		while (pool->spare > 0 && pool->waiting.count)
			start_waiting(sim, &pool->waiting);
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
	const struct steps *steps = &graph->steps;
	AUTO_FREE uint32_t *unmet = xcalloc(graph->nodes.count, sizeof(*unmet));
	AUTO_FREE double *priorities = xcalloc(graph->nodes.count, sizeof(*priorities));
	AUTO_FREE struct pool_state *pools = xcalloc(graph->pools.count, sizeof(*pools));
	struct timing *timings = xcalloc(graph->nodes.count, sizeof(*timings));
	AUTO_FREE struct scheduler_state *schedulers = xcalloc(steps->forest->process_count + 1,
							       sizeof(*schedulers));
	AUTO_FREE bool *started = xcalloc(graph->nodes.count, sizeof(*started));
	struct simulation sim = { graph,      options, timings,	   unmet,
				  priorities, pools,   schedulers, started };

	sim.options.cpus = options.cpus > 0 ? options.cpus : graph->cpus;
	for (size_t i = 0; i < graph->pools.count; i++)
		pools[i].spare =
			(options.slots ?: MAX(graph->pools.items[i].slots, options.min_slots)) - 1;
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
	for (uint32_t id = 1; id <= steps->forest->process_count; id++)
		if (steps->places[id].role == ROLE_SCHEDULER)
			vec_deinit(&schedulers[id].waiting);
	vec_deinit(&sim.changed_ids);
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
