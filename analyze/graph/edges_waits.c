/*
 * Dependencies that show in who waited for whom.
 *
 * A script starts a command once those before it have ended. A scheduler starts a job as soon as it
 * is ready and a slot is free. So when a job ends while a slot stands empty, none of the jobs that
 * start later was ready yet, and that job is a gate for them all. When it ends with every slot
 * taken, all that is known is that it made room. A $(shell) is a gate in any case.
 */
#include "analyze/graph/edges.h"
#include "analyze/graph/moments.h"

/*
 * A command is taken to be in the background if its script ran this many others meanwhile, and had
 * nothing else to do for at most this part of its life.
 */
#define BACKGROUND_COMMANDS 3
#define BACKGROUND_QUIET_SHARE 0.1
/* It takes this many jobs to tell a limit on their number from a coincidence. */
#define MIN_JOBS_AT_LIMIT 8
/* A group of processes that has used up its CPU quota may be stopped for this long, by default. */
#define QUOTA_PERIOD_NS (100 * NS_PER_MS)
/* A scheduler's longest delay in starting a job is taken to be this many times its average one. */
#define DELAY_SPREAD 4

struct process_state {
	uint32_t children, running; /* in all, and at present */
	uint32_t started,
		started_at_start; /* a script's children so far; its parent's, back then */
	uint32_t gate_id; /* the last child that later ones waited for */
	/* A script's children that have ended since it last started one, as a linked list. */
	uint32_t ended_id, next_ended_id;
	struct usage ended; /* the sum over a script's children that have ended */
	struct usage ended_at_start; /* that sum of its parent's, when it started */
	bool idle_pipe_end; /* it only kept pace with the other end of a pipe, as tee does */
};

struct pool_state {
	int taken;
	int most_taken;
	uint32_t starts, starts_at_most; /* all, and those after which that many were taken */
	int64_t full_ns; /* the last time that all slots were taken, or 0 */
	uint32_t freed_by_id;
};

struct sweep {
	struct graph *graph;
	struct process_state *processes;
	struct pool_state *pools;
};

static moment_vec list_moments(const struct steps *steps)
{
	moment_vec moments = {};

	for (uint32_t id = 1; id <= steps->forest->process_count; id++)
		if (steps->places[id].role != ROLE_PART)
			moments_add(&moments, steps, id);
	vec_sort(&moments, moments_compare);
	return moments;
}

/* The first job of a nested make runs in the slot that the make itself holds. */
static void count_slots(struct sweep *sweep, uint32_t driver_id, bool start)
{
	uint32_t pool = sweep->graph->members[driver_id].pool;
	uint32_t *running = &sweep->processes[driver_id].running;
	uint32_t others = start ? (*running)++ : --*running;

	if (others || sweep->graph->pools.items[pool].process_id == driver_id)
		sweep->pools[pool].taken += start ? 1 : -1;
}

static void count_start(struct pool_state *pool)
{
	if (pool->taken > pool->most_taken)
		pool->starts_at_most = 0;
	pool->most_taken = MAX(pool->most_taken, pool->taken);
	pool->starts_at_most += pool->taken == pool->most_taken;
	pool->starts++;
}

/* A scheduler that kept returning to one number of jobs had no more slots, whatever its default. */
static int likely_slots(const struct pool_state *seen, int by_default)
{
	bool at_limit = seen->most_taken > 1 && seen->starts_at_most >= MIN_JOBS_AT_LIMIT &&
			seen->starts_at_most > seen->starts / 2;

	return at_limit ? seen->most_taken : MAX(seen->most_taken, by_default);
}

/* MAKEFLAGS and the like are not recorded, but their effect is. */
static void settle_slots(struct sweep *sweep, moment_vec *moments)
{
	const struct place *places = sweep->graph->steps.places;

	vec_for_each(moment, moments) {
		uint32_t driver_id = places[moment->id].parent_id;
		uint32_t index = sweep->graph->members[driver_id].pool;

		if (places[driver_id].role != ROLE_SCHEDULER)
			continue;
		count_slots(sweep, driver_id, moment->start);
		sweep->processes[driver_id].children += moment->start;
		sweep->graph->members[driver_id].ran_two_at_once |=
			sweep->processes[driver_id].running > 1;
		if (moment->start)
			count_start(&sweep->pools[index]);
	}
	for (size_t i = 1; i < sweep->graph->pools.count; i++) {
		struct pool *pool = &sweep->graph->pools.items[i];

		if (!pool->declared)
			pool->slots = likely_slots(&sweep->pools[i], pool->slots);
	}
}

static void add_wait(struct graph *graph, uint32_t earlier_id, uint32_t node)
{
	graph_add_edge(graph, (struct edge){ graph->members[earlier_id].last, node, EDGE_WAITED });
}

static void follow_gate(struct sweep *sweep, uint32_t driver_id, uint32_t node)
{
	uint32_t gate_id = sweep->processes[driver_id].gate_id;
	uint32_t opening = sweep->graph->members[driver_id].first;

	if (gate_id)
		add_wait(sweep->graph, gate_id, node);
	else
		graph_add_edge(sweep->graph, (struct edge){ opening, node, EDGE_DRIVER });
}

static bool mostly_blocked(const struct steps *steps, uint32_t id)
{
	const struct place *place = &steps->places[id];

	return !place->has_scheduler &&
	       place->cpu_ns + place->delayed_ns <
		       (steps_end_ns(steps, id) - steps_start_ns(steps, id)) / 2;
}

/* Whether two commands ran side by side and ended together, as the ends of a pipe do. */
static bool look_piped(const struct steps *steps, uint32_t left_id, uint32_t right_id)
{
	const struct process_row *processes = steps->forest->processes;
	int64_t left_ns = steps_end_ns(steps, left_id), right_ns = steps_end_ns(steps, right_id);
	int64_t shared_ns = MIN(left_ns, right_ns) - steps_start_ns(steps, right_id);
	int64_t delayed_ns =
		process_delayed_ns(&processes[left_ns > right_ns ? left_id : right_id]);

	return llabs(right_ns - left_ns) < MIN(REACTION_NS + delayed_ns, shared_ns);
}

static void mark_idle_pipe_end(struct sweep *sweep, uint32_t id, uint32_t other_id)
{
	const struct steps *steps = &sweep->graph->steps;

	sweep->processes[id].idle_pipe_end = true;
	sweep->graph->members[steps->places[id].parent_id].pipe_tails_ns +=
		MAX(steps_end_ns(steps, id) - steps_end_ns(steps, other_id), 0);
}

/* In "make | tee", tee lasts as long as make does, and has no length of its own. */
static void find_pipe_ends(struct sweep *sweep)
{
	const struct steps *steps = &sweep->graph->steps;

	for (uint32_t id = 1; id <= steps->forest->process_count; id++) {
		uint32_t next_id = steps->forest->links[id].next_sibling;

		if (steps->places[steps->places[id].parent_id].role != ROLE_SCRIPT || !next_id ||
		    !look_piped(steps, id, next_id))
			continue;
		if (mostly_blocked(steps, next_id))
			mark_idle_pipe_end(sweep, next_id, id);
		else if (mostly_blocked(steps, id))
			mark_idle_pipe_end(sweep, id, next_id);
	}
}

/* Whether a script went on with other commands for nearly all the life of one that just ended. */
static bool slept_in_background(const struct sweep *sweep, uint32_t script_id, uint32_t id)
{
	const struct steps *steps = &sweep->graph->steps;
	const struct process_state *script = &sweep->processes[script_id];
	int64_t end_ns = steps_end_ns(steps, id);
	int64_t quiet_ns = script->running ? 0 : end_ns - steps_end_ns(steps, script->gate_id);

	return script->started - sweep->processes[id].started_at_start >= BACKGROUND_COMMANDS &&
	       quiet_ns < (end_ns - steps_start_ns(steps, id)) * BACKGROUND_QUIET_SHARE &&
	       mostly_blocked(steps, id);
}

static void script_moment(struct sweep *sweep, uint32_t driver_id, const struct moment *moment)
{
	struct graph *graph = sweep->graph;
	const struct place *place = &graph->steps.places[moment->id];
	struct process_state *script = &sweep->processes[driver_id];
	struct process_state *child = &sweep->processes[moment->id];
	uint32_t node = graph->members[moment->id].first;

	if (moment->start) {
		if (!script->ended_id)
			follow_gate(sweep, driver_id, node);
		for (uint32_t id = TAKE(script->ended_id, 0); id;
		     id = sweep->processes[id].next_ended_id)
			add_wait(graph, id, node);
		child->ended_at_start = script->ended;
		child->started_at_start = ++script->started;
		script->running++;
		return;
	}
	graph->nodes.items[node].piped =
		(struct usage){ script->ended.cpu_ns - child->ended_at_start.cpu_ns,
				script->ended.delayed_ns - child->ended_at_start.delayed_ns };
	script->ended.cpu_ns += place->cpu_ns;
	script->ended.delayed_ns += place->delayed_ns;
	script->running--;
	if (child->idle_pipe_end || slept_in_background(sweep, driver_id, moment->id))
		return;
	child->next_ended_id = script->ended_id;
	script->gate_id = script->ended_id = moment->id;
}

/* How long a slot may stand empty although the scheduler has a job for it. */
static int64_t reaction_ns(const struct sweep *sweep, uint32_t driver_id)
{
	const struct steps *steps = &sweep->graph->steps;
	int64_t delayed_ns = process_delayed_ns(&steps->forest->processes[driver_id]);
	int64_t pause_ns = steps->scope->run->throttled_ns > 0 ? QUOTA_PERIOD_NS : 0;

	return REACTION_NS + pause_ns +
	       delayed_ns / sweep->processes[driver_id].children * DELAY_SPREAD;
}

static void scheduler_moment(struct sweep *sweep, uint32_t driver_id, const struct moment *moment)
{
	struct graph *graph = sweep->graph;
	const struct member *job = &graph->members[moment->id];
	uint32_t index = graph->members[driver_id].pool;
	struct pool_state *pool = &sweep->pools[index];

	if (pool->taken >= graph->pools.items[index].slots)
		pool->full_ns = moment->time_ns;
	/* A recipe keeps its slot from one line to the next. */
	if (moment->start && job->previous_line_id) {
		add_wait(graph, job->previous_line_id, job->first);
		return;
	}
	if (!moment->start && job->next_line_id)
		return;
	count_slots(sweep, driver_id, moment->start);
	if (!moment->start) {
		if (pool->full_ns && !steps_is_shell_call(&graph->steps, moment->id) &&
		    moment->time_ns - pool->full_ns < reaction_ns(sweep, driver_id))
			pool->freed_by_id = moment->id;
		else
			sweep->processes[driver_id].gate_id = moment->id;
		return;
	}
	follow_gate(sweep, driver_id, job->first);
	if (pool->freed_by_id) {
		graph->recorded[job->first].cause = graph->members[pool->freed_by_id].last;
		graph->recorded[job->first].released_ns = steps_end_ns(&graph->steps,
								       pool->freed_by_id);
	}
}

/* A driver ends after its children. If it left one behind, only --wait-all waited for that. */
static void close_drivers(struct sweep *sweep)
{
	struct graph *graph = sweep->graph;
	const struct steps *steps = &graph->steps;

	for (uint32_t id = 0; id <= steps->forest->process_count; id++) {
		const struct member *member = &graph->members[id];
		uint32_t driver_id = steps->places[id].parent_id;

		if (steps_is_driver(steps, id))
			graph_add_edge(graph,
				       (struct edge){ member->first, member->last, EDGE_DRIVER });
		if (!id || steps->places[id].role == ROLE_PART ||
		    sweep->processes[id].idle_pipe_end)
			continue;
		if (steps_end_ns(steps, id) <= steps_end_ns(steps, driver_id) + OUTLIVED_NS)
			add_wait(graph, id, graph->members[driver_id].last);
		else if (known(steps->forest->processes[id].end_ns))
			add_wait(graph, id, graph->members[0].last);
	}
}

void edges_from_waits(struct graph *graph)
{
	const struct steps *steps = &graph->steps;
	AUTO_VEC moment_vec moments = list_moments(steps);
	AUTO_FREE struct process_state *processes = xcalloc(steps->forest->process_count + 1,
							    sizeof(*processes));
	AUTO_FREE struct pool_state *pools = xcalloc(graph->pools.count, sizeof(*pools));
	struct sweep sweep = { graph, processes, pools };

	settle_slots(&sweep, &moments);
	find_pipe_ends(&sweep);
	vec_for_each(moment, &moments) {
		uint32_t driver_id = steps->places[moment->id].parent_id;

		if (steps->places[driver_id].role == ROLE_SCHEDULER)
			scheduler_moment(&sweep, driver_id, moment);
		else
			script_moment(&sweep, driver_id, moment);
	}
	close_drivers(&sweep);
}
