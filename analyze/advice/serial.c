/* Advice of the kind `serial`: a scheduler had fewer job slots than the run had CPUs. */
#include "analyze/advice/checks.h"
#include "analyze/graph/replay.h"

#define MIN_SHARE 0.1

/* Of the pools with too few slots, the one whose jobs made others wait longest; or NULL. */
static const struct pool *tightest_pool(const struct review *review)
{
	const struct graph *graph = review->graph;
	AUTO_FREE double *waits_ns = xcalloc(graph->pools.count, sizeof(*waits_ns));
	uint32_t best = 0;

	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		const struct timing *timing = &review->baseline[node];
		const struct timing *holder = &review->baseline[timing->cause];
		uint32_t index = graph->nodes.items[node].pool;
		const struct pool *pool = &graph->pools.items[index];

		if (!index || timing->cause_kind != EDGE_SLOT ||
		    pool->slots >= graph_useful_slots(graph) ||
		    !review->steps->places[pool->process_id].selected)
			continue;
		waits_ns[index] += holder->end_ns - holder->released_ns;
		if (waits_ns[index] > waits_ns[best])
			best = index;
	}
	return best ? &graph->pools.items[best] : NULL;
}

struct error *check_serial(struct review *review)
{
	const struct graph *graph = review->graph;
	const struct pool *pool = tightest_pool(review);

	if (!pool)
		return NULL;

	int slots = graph_useful_slots(graph);
	int64_t wall_ns = replay_wall_ns(graph, (struct replay_options){ .min_slots = slots });
	uint32_t tool_id = review->forest->processes[pool->process_id].tool_id;
	const struct scheduler *scheduler = review->steps->schedulers[tool_id];
	const char *tool = steps_tool(review->steps, pool->process_id);

	if (!review_matters(review, review->baseline_ns - wall_ns, MIN_SHARE))
		return NULL;

	struct finding finding = { .gain_ns = review->baseline_ns - wall_ns, pool->process_id };

	finding.message = xasprintf("%s ran %d job%s at a time on %s.", tool, pool->slots,
				    plural(pool->slots), describe_cpus(graph->cpus).text);
	finding.evidence =
		xasprintf("It had %s jobs. Replayed with %d slots, the build takes an estimated %s "
			  "instead of %s%s.",
			  format_count(pool->jobs).text, slots, format_duration(wall_ns).text,
			  format_duration(review->baseline_ns).text, review_caveat(review));
	finding.next_step = xasprintf("Run %s with -%c %d.", tool, scheduler->letter, slots);
	review_add(review, finding);
	return NULL;
}
