/* Advice of the kind `long-pole`: one step starts late, or is so long that the rest wait. */
#include "analyze/advice/checks.h"
#include "analyze/graph/replay.h"

#define MIN_SHARE 0.15
/* A step stands out if at most one step for this many CPUs is even half as long. */
#define CPUS_PER_POLE 4

/* The longest step on the critical path that a parallel scheduler started, or 0. */
static uint32_t find_pole(const struct review *review)
{
	const struct graph *graph = review->graph;
	uint32_t pole = 0;

	vec_for_each(index, &review->chain) {
		const struct node *node = &graph->nodes.items[*index];
		const struct pool *pool =
			&graph->pools.items[graph->members[node->process_id].pool];

		if (graph_is_step(graph, *index) && pool->slots > 1 && pool->jobs > 1 &&
		    review->steps->places[node->process_id].selected &&
		    (!pole || node->run_ns > graph->nodes.items[pole].run_ns))
			pole = *index;
	}
	return pole;
}

static uint32_t count_steps_above(const struct graph *graph, int64_t run_ns)
{
	uint32_t count = 0;

	for (uint32_t node = 0; node < graph->nodes.count; node++)
		count += graph_is_step(graph, node) && graph->nodes.items[node].run_ns > run_ns;
	return count;
}

static bool started_by_make(const struct review *review, uint32_t id)
{
	return graph_pool_scheduler(review->graph, review->graph->members[id].pool)->recipes;
}

static bool check_late_start(struct review *review, uint32_t pole, const char *name)
{
	const struct graph *graph = review->graph;
	const struct node *node = &graph->nodes.items[pole];
	AUTO_FREE struct timing *timings = replay(graph,
						  (struct replay_options){ .longest_first = true });
	int64_t wall_ns = timings[graph->nodes.count - 1].end_ns;
	int64_t late_ns = review->baseline[pole].start_ns - timings[pole].start_ns;
	struct finding finding = { .gain_ns = review->baseline_ns - wall_ns, node->process_id };

	if (!review_matters(review, MIN(finding.gain_ns, late_ns), MIN_SHARE))
		return false;
	finding.message = xasprintf("A long step starts late: %s.", name);
	finding.evidence = xasprintf(
		"It takes %s, and waits %s for a job slot. With the longest jobs first, the "
		"build takes an estimated %s instead of %s.",
		format_duration(node->run_ns).text, format_duration(late_ns).text,
		format_duration(wall_ns).text, format_duration(review->baseline_ns).text);
	finding.next_step =
		xstrdup(started_by_make(review, node->process_id) ?
				"Have it start first: list it earlier among the prerequisites." :
				"Have it start first, or shorten the work that it depends on.");
	review_add(review, finding);
	return true;
}

static void check_length(struct review *review, uint32_t pole, const char *name)
{
	const struct graph *graph = review->graph;
	const struct node *node = &graph->nodes.items[pole];
	const struct pool *pool = &graph->pools.items[graph->members[node->process_id].pool];
	uint32_t peers = count_steps_above(graph, node->run_ns / 2);

	if (peers > (uint32_t)MAX(graph_useful_slots(graph) / CPUS_PER_POLE, 1) ||
	    peers > pool->jobs / 2)
		return;

	int64_t wall_ns = replay_wall_ns(
		graph, (struct replay_options){ .split_above_ns = node->run_ns / 2 });
	struct finding finding = { .gain_ns = review->baseline_ns - wall_ns, node->process_id };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return;
	finding.message = xasprintf("One step holds up the build: %s.", name);
	finding.evidence = xasprintf(
		"It takes %s on the critical path while CPUs stand idle. With it split in "
		"two, the build takes an estimated %s instead of %s.",
		format_duration(node->run_ns).text, format_duration(wall_ns).text,
		format_duration(review->baseline_ns).text);
	if (review->steps->scope->run->frequency_hz > 0) {
		finding.next_step = xstrdup("Split it, or see where its time goes:");
		finding.command = review_command(review, "stackpulse-analyze profile --pid %u",
						 review->forest->processes[node->process_id].pid);
	} else {
		finding.next_step =
			xstrdup("Split it, or record with sampling to see where its time goes.");
	}
	review_add(review, finding);
}

struct error *check_long_pole(struct review *review)
{
	const struct graph *graph = review->graph;
	uint32_t pole = find_pole(review);

	if (!pole || !review_matters(review, graph->nodes.items[pole].run_ns, MIN_SHARE))
		return NULL;

	AUTO_FREE char *name = steps_name(review->steps, graph->nodes.items[pole].process_id);

	if (!check_late_start(review, pole, name))
		check_length(review, pole, name);
	return NULL;
}
