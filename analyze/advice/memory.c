/* Advice of the kind `memory`: the processes together came close to the memory that there is. */
#include "analyze/advice/checks.h"
#include "analyze/load/budget.h"
#include "analyze/load/memory_load.h"
#include "base/heap.h"

#define SLICES 400
#define TIGHT_SHARE 0.8

/* A quick bound that spares most builds the rest: each live process at its own peak. */
static bool may_be_tight(const struct review *review, double tight_bytes)
{
	const struct steps *steps = review->steps;
	AUTO_VEC struct heap alive = {};
	double sum_bytes = 0;

	forest_for_each(process, review->forest) {
		int64_t bytes = MAX(known_or(process->max_rss_bytes, review->budget_bytes), 0);

		while (alive.count && alive.items[0].key < steps_start_ns(steps, process->id))
			sum_bytes -= heap_pop(&alive);
		heap_push(&alive, steps_end_ns(steps, process->id), bytes);
		sum_bytes += bytes;
		if (sum_bytes >= tight_bytes * TIGHT_SHARE)
			return true;
	}
	return false;
}

static char *next_step(const struct review *review, uint32_t largest_id)
{
	struct budget budget = budget_plan(review->steps, review->budget_bytes * TIGHT_SHARE);
	uint32_t pool = review->graph->ranges[review->steps->places[largest_id].step_id].pool;

	if (budget.safe_jobs && budget.safe_jobs < (uint32_t)review->graph->pools.items[pool].slots)
		return xasprintf("Run at most %u job%s at once, or keep the largest apart. "
				 "stackpulse-analyze memory lists them.",
				 budget.safe_jobs, plural(budget.safe_jobs));
	return xstrdup(
		"Shrink the largest process, or add memory. stackpulse-analyze memory lists them.");
}

struct error *check_memory(struct review *review)
{
	double tight_bytes = review->budget_bytes * TIGHT_SHARE;
	AUTO_MEMORY_LOAD struct memory_load load = {};

	if (review->budget_bytes <= 0 || !may_be_tight(review, tight_bytes))
		return NULL;
	TRY(memory_load_read(review->steps->scope, SLICES, &load));
	if (load.peak_bytes < tight_bytes || !load.at_peak.count)
		return NULL;

	const struct resident *largest = &load.at_peak.items[0];
	AUTO_FREE char *name = steps_name(review->steps, largest->process_id);
	struct finding finding = { .process_id = largest->process_id };

	for (size_t i = 0; i < load.slices.count; i++)
		if (load.rss_bytes[i] >= tight_bytes)
			finding.gain_ns += slice_length_ns(&load.slices, i);
	finding.message = xasprintf("Memory peaked at %s of %s.", format_size(load.peak_bytes).text,
				    format_size(review->budget_bytes).text);
	finding.evidence = xasprintf(
		"Summed RSS was above %.0f%% of that for %s, when the build may have swapped "
		"or lost its page cache. The largest at the peak, with %s, was %s.",
		100 * TIGHT_SHARE, format_duration(finding.gain_ns).text,
		format_size(largest->rss_bytes).text, name);
	finding.next_step = next_step(review, largest->process_id);
	review_add(review, finding);
	return NULL;
}
