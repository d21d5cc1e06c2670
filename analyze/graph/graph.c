/* Building the graph: its nodes, and from its edges the cause and the cost of each. */
#include <math.h>

#include "analyze/graph/edges.h"
#include "schema/run_facts.h"
#include "toolchain/files.h"

int graph_useful_slots(const struct graph *graph)
{
	return ceil(graph->cpus);
}

static uint32_t add_node(struct graph *graph, uint32_t id)
{
	vec_push(&graph->nodes, (struct node){ .process_id = id });
	return graph->nodes.count - 1;
}

/* Returns the pool from which a scheduler takes its slots, given the one that it runs in. */
static uint32_t find_pool(struct graph *graph, uint32_t id, uint32_t outer)
{
	const struct steps *steps = &graph->steps;
	const struct process_row *processes = steps->forest->processes;
	const struct scheduler *scheduler = steps->schedulers[processes[id].tool_id];
	struct argv arguments = db_argv(steps->forest->db, processes[id].command_id);
	int jobs = scheduler_jobs_asked(scheduler, arguments.bytes, arguments.size);
	/* Ninja and Cargo round a quota down. */
	int fallback = scheduler_default_jobs(scheduler, MAX((int)graph->cpus, 1));

	if (outer && !jobs && scheduler->jobserver && graph_pool_scheduler(graph, outer)->jobserver)
		return outer;
	vec_push(&graph->pools, (struct pool){ id, jobs ?: fallback, .declared = jobs });
	return graph->pools.count - 1;
}

/* Adds the last node of a process. A scheduler's child holds a slot, even if it is a nested make.
 */
static void close_process(struct graph *graph, uint32_t id)
{
	const struct place *place = &graph->steps.places[id];
	struct member *member = &graph->members[id];
	uint32_t pool = graph->members[place->parent_id].pool;

	member->last = steps_is_driver(&graph->steps, id) ? add_node(graph, id) : member->first;
	graph->pools.items[pool].jobs += pool && place->job_id == id &&
					 !steps_is_shell_call(&graph->steps, id);
	if (graph->steps.places[place->parent_id].role != ROLE_SCHEDULER)
		return;

	struct node *first = &graph->nodes.items[member->first];
	struct node *last = &graph->nodes.items[member->last];

	first->takes_slot = last->frees_slot = true;
	first->pool = last->pool = pool;
	first->scheduler_id = last->scheduler_id = place->parent_id;
}

/* Numbers the nodes depth first, with siblings in start order. */
static struct error *add_nodes(struct graph *graph)
{
	const struct steps *steps = &graph->steps;
	const struct forest_links *links = steps->forest->links;
	uint32_t id = 0;

	do {
		struct member *member = &graph->members[id];

		member->first = add_node(graph, id);
		member->pool = graph->members[steps->places[id].parent_id].pool;
		if (steps->places[id].role == ROLE_SCHEDULER)
			member->pool = find_pool(graph, id, member->pool);
		if (steps_is_driver(steps, id) && links[id].first_child) {
			id = links[id].first_child;
			continue;
		}
		for (close_process(graph, id); id && !links[id].next_sibling;
		     close_process(graph, id))
			id = steps->places[id].parent_id;
		id = id ? links[id].next_sibling : 0;
	} while (id);
	return db_lookup_error(steps->forest->db);
}

/* The start of a driver's last node waits for find_causes. */
static void time_nodes(struct graph *graph)
{
	const struct steps *steps = &graph->steps;

	graph->recorded = xcalloc(graph->nodes.count, sizeof(*graph->recorded));
	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		uint32_t id = graph->nodes.items[node].process_id;
		uint32_t child = steps->forest->links[id].first_child;
		struct timing *timing = &graph->recorded[node];

		timing->start_ns = steps_start_ns(steps, id);
		timing->end_ns = steps_end_ns(steps, id);
		if (node != graph->members[id].last)
			timing->end_ns = MAX(steps_start_ns(steps, child), timing->start_ns);
	}
}

/* A script's order needs no explanation, unless it is a makefile's loop over nested builds. */
static bool order_may_change(const struct steps *steps, uint32_t maker_id)
{
	const struct place *maker = &steps->places[maker_id];

	return steps->places[maker->parent_id].role == ROLE_SCHEDULER ||
	       (maker->scheduled && maker->has_scheduler);
}

void graph_link(struct graph *graph, struct use use, enum edge_kind kind)
{
	const struct steps *steps = &graph->steps;

	if (kind == EDGE_NAMED)
		vec_push(&graph->named_uses, (struct use){ use.maker_id, use.user_id });
	if (!steps_siblings(steps, &use.maker_id, &use.user_id) ||
	    !order_may_change(steps, use.maker_id))
		return;

	struct edge edge = { graph->members[use.maker_id].last, graph->members[use.user_id].first,
			     kind };
	const struct timing *maker = &graph->recorded[edge.from];
	struct node *node = &graph->nodes.items[edge.from];
	int64_t needed_ns = steps_start_ns(steps, use.user_id);
	/* The file was there when the user started, if it is not known to have been earlier. */
	int64_t ready_ns = MIN(known_or(use.made_ns, needed_ns), needed_ns);

	edge.early = file_is_early_output(use.path) && graph_is_step(graph, edge.from) &&
		     ready_ns > maker->start_ns;
	if (edge.early && ready_ns < maker->end_ns) {
		double share = (double)(ready_ns - maker->start_ns) /
			       (maker->end_ns - maker->start_ns);

		node->early_share = node->early_share ? MIN(node->early_share, share) : share;
	}
	edge.early = edge.early && node->early_share;
	if (edge.early || needed_ns >= maker->end_ns)
		graph_add_edge(graph, edge);
}

/* A counting sort, which also yields the index. */
void graph_sort_edges(struct graph *graph)
{
	struct edge *sorted = xcalloc(graph->edges.count + 1, sizeof(*sorted));
	size_t *first = xcalloc(graph->nodes.count + 1, sizeof(*first));

	vec_for_each(edge, &graph->edges)
		first[edge->from]++;
	for (size_t node = 1; node <= graph->nodes.count; node++)
		first[node] += first[node - 1];
	vec_for_each(edge, &graph->edges)
		sorted[--first[edge->from]] = *edge;
	free(graph->edges.items);
	graph->edges.items = sorted;
	graph->edges.capacity = graph->edges.count;
	free(TAKE(graph->first_edge, first));
}

/*
 * A node's cause is what came last: a dependency, or the slot that edges_from_waits found. The time
 * of an early edge is only inferred from the node's own start, so it yields to any other close by.
 */
static void find_causes(struct graph *graph)
{
	AUTO_FREE int64_t *ranks_ns = xcalloc(graph->nodes.count, sizeof(*ranks_ns));

	for (uint32_t node = 0; node < graph->nodes.count; node++)
		ranks_ns[node] = graph->recorded[node].released_ns;
	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		struct timing *timing = &graph->recorded[node];

		if (node != graph->members[graph->nodes.items[node].process_id].first)
			timing->start_ns = MIN(timing->released_ns, timing->end_ns);
		timing->released_ns = MIN(timing->released_ns, timing->start_ns);
		graph_for_each_edge(edge, graph, node) {
			struct timing *next = &graph->recorded[edge->to];
			int64_t met_ns = graph_edge_met_ns(graph, graph->recorded, edge);
			int64_t rank_ns = met_ns - (edge->early ? REACTION_NS : 0);

			if (rank_ns < ranks_ns[edge->to] ||
			    (rank_ns == ranks_ns[edge->to] && edge->kind <= next->cause_kind))
				continue;
			ranks_ns[edge->to] = rank_ns;
			next->released_ns = met_ns;
			next->cause = node;
			next->cause_kind = edge->kind;
		}
	}
}

/* What is left of a wall time without its delays, which several threads may suffer at once. */
static double undelayed_ns(double wall_ns, double cpu_ns, double delayed_ns)
{
	return cpu_ns + delayed_ns > wall_ns ? wall_ns * cpu_ns / (cpu_ns + delayed_ns) :
					       wall_ns - delayed_ns;
}

/* Takes a piece of a driver's own time, and gives it its share of the driver's CPU and waits. */
static void cost_driver_time(const struct graph *graph, uint32_t id, double total_ns,
			     int64_t piece_ns, int64_t *ns, int64_t *cpu_ns)
{
	const struct process_row *driver = &graph->steps.forest->processes[id];
	double delayed_ns = (double)process_delayed_ns(driver) + graph->members[id].pipe_tails_ns;
	double used_ns = MIN(MAX(driver->cpu_ns, 0), total_ns);
	double share = piece_ns > 0 ? piece_ns / total_ns : 0;

	/* A driver also queues while its children run, so only its CPU time is sure to remain. */
	*ns = share * MAX(total_ns - delayed_ns, used_ns);
	*cpu_ns = share * used_ns;
}

static uint32_t driver_of(const struct graph *graph, uint32_t node)
{
	return graph->steps.places[graph->nodes.items[node].process_id].parent_id;
}

/* All that runs in one stage of a pipeline waits for the same neighbours. */
static void inherit_pipes(struct graph *graph)
{
	for (uint32_t i = 1; i < graph->nodes.count; i++) {
		struct usage *piped = &graph->nodes.items[i].piped;
		uint32_t id = graph->nodes.items[i].process_id;
		uint32_t outer_id = i == graph->members[id].first ? driver_of(graph, i) : id;
		const struct usage *outer =
			&graph->nodes.items[graph->members[outer_id].first].piped;

		piped->cpu_ns += outer->cpu_ns;
		piped->delayed_ns += outer->delayed_ns;
	}
}

static void cost_nodes(struct graph *graph)
{
	const struct steps *steps = &graph->steps;
	AUTO_FREE double *own_ns = xcalloc(steps->forest->process_count + 1, sizeof(*own_ns));

	for (uint32_t i = 0; i < graph->nodes.count; i++) {
		const struct timing *timing = &graph->recorded[i];

		own_ns[driver_of(graph, i)] += timing->start_ns - timing->released_ns;
		own_ns[graph->nodes.items[i].process_id] += timing->end_ns - timing->start_ns;
	}
	for (uint32_t i = 0; i < graph->nodes.count; i++) {
		const struct timing *timing = &graph->recorded[i];
		struct node *node = &graph->nodes.items[i];
		const struct place *place = &steps->places[node->process_id];
		int64_t wall_ns = timing->end_ns - timing->start_ns;

		cost_driver_time(graph, place->parent_id, own_ns[place->parent_id],
				 timing->start_ns - timing->released_ns, &node->lag_ns,
				 &node->lag_cpu_ns);
		if (!graph_is_step(graph, i)) {
			cost_driver_time(graph, node->process_id, own_ns[node->process_id], wall_ns,
					 &node->run_ns, &node->run_cpu_ns);
			continue;
		}

		int64_t run_ns = undelayed_ns(wall_ns, place->cpu_ns, place->delayed_ns);

		node->run_ns = MAX(run_ns - node->piped.delayed_ns, MIN(run_ns, place->cpu_ns));
		node->run_cpu_ns = place->cpu_ns;
	}
}

struct error *graph_create(const struct scope *scope, struct graph **out)
{
	AUTO_GRAPH struct graph *graph = NEW(struct graph);

	steps_init(&graph->steps, scope);
	graph->cpus = run_usable_cpus(scope->run);
	graph->members = xcalloc(scope->forest->process_count + 1, sizeof(*graph->members));
	vec_push(&graph->pools, (struct pool){});
	TRY(add_nodes(graph));
	time_nodes(graph);
	if (graph->pools.count > 1) {
		TRY(scope->run->files_recorded ? edges_from_files(graph) : edges_from_names(graph));
		edges_from_build_scripts(graph);
		recipes_find(graph);
	}
	edges_from_waits(graph);
	graph_sort_edges(graph);
	find_causes(graph);
	inherit_pipes(graph);
	cost_nodes(graph);
	*out = TAKE_PTR(graph);
	return NULL;
}

void graph_destroy(struct graph *graph)
{
	steps_deinit(&graph->steps);
	vec_deinit(&graph->nodes);
	vec_deinit(&graph->pools);
	vec_deinit(&graph->edges);
	vec_deinit(&graph->named_uses);
	free(graph->members);
	free(graph->first_edge);
	free(graph->recorded);
	free(graph);
}
