/* Following causes back, and the forward and backward passes of the critical path method. */
#include "analyze/graph/chain.h"

u32_vec chain_to(const struct graph *graph, const struct timing *timings, uint32_t node)
{
	u32_vec chain = {};

	/* The count ends a cycle, which only the times of a damaged recording can make. */
	for (; node && chain.count < graph->nodes.count; node = timings[node].cause)
		vec_push(&chain, node);
	vec_push(&chain, 0);
	for (size_t low = 0, high = chain.count - 1; low < high; low++, high--)
		chain.items[low] = TAKE(chain.items[high], chain.items[low]);
	return chain;
}

/* From the release of a node until one of its edges is met. */
static double edge_length_ns(const struct graph *graph, const struct timing *timings,
			     const struct edge *edge)
{
	return graph_edge_met_ns(graph, timings, edge) - timings[edge->from].released_ns;
}

static void find_reasons(const struct graph *graph, const struct timing *timings,
			 struct leeway *leeways)
{
	AUTO_FREE int64_t *ready_ns = xcalloc(graph->nodes.count, sizeof(*ready_ns));

	leeways[0].reason = EDGE_DRIVER;
	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		const struct timing *timing = &timings[node];

		graph_for_each_edge(edge, graph, node)
			ready_ns[edge->to] = MAX(ready_ns[edge->to],
						 graph_edge_met_ns(graph, timings, edge));
		if (!node || timing->cause_kind == EDGE_DRIVER) {
			leeways[node] = leeways[timing->cause];
			continue;
		}
		leeways[node].reason = timing->cause_kind;
		leeways[node].slot_wait_ns = MAX(timing->released_ns - ready_ns[node], 0);
	}
}

struct leeway *chain_leeways(const struct graph *graph, const struct timing *timings,
			     int64_t *longest_ns)
{
	uint32_t count = graph->nodes.count;
	struct leeway *leeways = xcalloc(count, sizeof(*leeways));
	/* By node: the longest chain that leads to it, and the longest that begins with it. */
	AUTO_FREE double *before_ns = xcalloc(count, sizeof(*before_ns));
	AUTO_FREE double *after_ns = xcalloc(count, sizeof(*after_ns));

	find_reasons(graph, timings, leeways);
	for (uint32_t node = 0; node < count; node++)
		graph_for_each_edge(edge, graph, node)
			before_ns[edge->to] =
				MAX(before_ns[edge->to],
				    before_ns[node] + edge_length_ns(graph, timings, edge));
	for (uint32_t node = count; node--;) {
		after_ns[node] = timings[node].end_ns - timings[node].released_ns;
		graph_for_each_edge(edge, graph, node)
			after_ns[node] = MAX(after_ns[node], edge_length_ns(graph, timings, edge) +
								     after_ns[edge->to]);
	}

	double whole_ns = MIN(after_ns[0], timings[count - 1].end_ns);

	for (uint32_t node = 0; node < count; node++)
		leeways[node].slack_ns = MAX(whole_ns - before_ns[node] - after_ns[node], 0);
	*longest_ns = whole_ns;
	return leeways;
}
