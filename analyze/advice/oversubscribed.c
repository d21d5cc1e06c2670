/* Advice of the kind `oversubscribed`: the build had far more threads ready to run than CPUs. */
#include "analyze/advice/checks.h"
#include "analyze/load/ready.h"

#define SLICES 100
#define MIN_SHARE 0.25
/* A rule of thumb for what switching and cold caches cost; the CPUs are busy either way. */
#define SWITCHING_SHARE 0.05

/* The pool that has the most slots, if those are too many for the CPUs. */
static const struct pool *widest_pool(const struct graph *graph, double too_many)
{
	const struct pool *widest = NULL;

	vec_for_each(pool, &graph->pools)
		if (MIN((uint32_t)pool->slots, pool->jobs) >= too_many &&
		    (!widest || pool->jobs > widest->jobs))
			widest = pool;
	return widest;
}

struct error *check_oversubscribed(struct review *review)
{
	int cpus = graph_useful_slots(review->graph);
	/* Above ninja's default on any machine. Other work adds waits, but no threads of ours. */
	double too_many = 2 * cpus + 1, over_ns = 0, thread_ns = 0, queued_ns = 0;
	AUTO_CPU_LOAD struct cpu_load load = {};

	TRY(cpu_load_read(review->steps->scope, SLICES, &load));

	AUTO_FREE double *ready = ready_threads(review->steps, &load);

	for (size_t i = 0; i < load.slices.count; i++) {
		double threads = ready[i];
		int64_t length_ns = slice_length_ns(&load.slices, i);

		if (threads < too_many)
			continue;
		over_ns += length_ns;
		thread_ns += threads * length_ns;
		queued_ns += MIN(load.queued[i], threads) * length_ns;
	}
	if (!review_matters(review, over_ns, 0) ||
	    over_ns < (load.slices.to_ns - load.slices.from_ns) * MIN_SHARE)
		return NULL;

	const struct pool *pool = widest_pool(review->graph, too_many);
	struct finding finding = { .gain_ns = MIN(over_ns, review->baseline_ns) * SWITCHING_SHARE };

	finding.message = xasprintf("About %.0f threads competed for %s.", thread_ns / over_ns,
				    describe_cpus(review->graph->cpus).text);
	finding.evidence = xasprintf(
		"That lasted %s, in which they spent %.0f%% of their time in the run queue. "
		"It costs memory, and an estimated %.0f%% in switching.",
		format_duration(over_ns).text, 100 * queued_ns / thread_ns, 100 * SWITCHING_SHARE);
	if (pool) {
		uint32_t tool_id = review->forest->processes[pool->process_id].tool_id;
		const struct scheduler *scheduler = review->steps->schedulers[tool_id];

		finding.process_id = pool->process_id;
		finding.next_step = xasprintf("Run %s with -%c %d.",
					      steps_tool(review->steps, pool->process_id),
					      scheduler->letter, cpus);
	} else {
		finding.next_step = xstrdup(
			"Start fewer jobs or threads at once, and let nested builds share one "
			"jobserver. To see when:");
		finding.command = review_command(review, "stackpulse-analyze timeline");
	}
	review_add(review, finding);
	return NULL;
}
