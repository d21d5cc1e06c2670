/* Advice of the kind `memory`: the processes together came close to their limit, or passed it. */
#include <inttypes.h>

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

static void add_next_step(const struct review *review, uint32_t largest_id, struct finding *finding)
{
	/* A round figure, so that the command can ask about exactly the same one. */
	int64_t mebibytes = MAX(review->budget_bytes * TIGHT_SHARE / MIB, 1);
	struct budget budget = budget_plan(review->steps, mebibytes * MIB);
	uint32_t pool = review->graph->members[review->steps->places[largest_id].step_id].pool;

	if (budget.safe_jobs && budget.safe_jobs < (uint32_t)review->graph->pools.items[pool].slots)
		finding->next_step = xasprintf(
			"Run at most %u job%s at once, or keep the largest apart. To list them:",
			budget.safe_jobs, plural(budget.safe_jobs));
	else
		finding->next_step =
			xstrdup("Shrink the largest process, or add memory. To list them:");
	finding->command = budget.jobs ?
				   review_command(review,
						  "stackpulse-analyze memory --budget %" PRId64 "M",
						  mebibytes) :
				   review_command(review, "stackpulse-analyze memory");
}

static uint32_t count_killed(const struct review *review)
{
	uint32_t killed = 0;

	forest_for_each(process, review->forest)
		killed += process->oom_killed > 0 &&
			  selection_has(&review->steps->scope->selection, process->id);
	return killed;
}

struct error *check_memory(struct review *review)
{
	double tight_bytes = review->budget_bytes * TIGHT_SHARE;
	uint32_t killed = count_killed(review);
	AUTO_MEMORY_LOAD struct memory_load load = {};

	if (review->budget_bytes <= 0 || (!killed && !may_be_tight(review, tight_bytes)))
		return NULL;
	TRY(memory_load_read(review->steps->scope, SLICES, &load));
	if ((!killed && load.peak_bytes < tight_bytes) || !load.at_peak.count)
		return NULL;

	const struct resident *largest = &load.at_peak.items[0];
	AUTO_FREE char *name = steps_name(review->steps, largest->process_id);
	struct finding finding = { .process_id = largest->process_id };
	struct text evidence = {};

	for (size_t i = 0; i < load.slices.count; i++)
		if (load.rss_bytes[i] >= tight_bytes)
			finding.gain_ns += slice_length_ns(&load.slices, i);
	if (killed)
		text_printf(&evidence, "The kernel killed %s process%s for want of memory.",
			    format_count(killed).text, killed == 1 ? "" : "es");
	else
		text_printf(&evidence,
			    "Summed RSS was above %.0f%% of that for %s, when the build may have "
			    "swapped or lost its page cache.",
			    100 * TIGHT_SHARE, format_duration(finding.gain_ns).text);
	text_printf(&evidence, " The largest at the peak, with %s, was %s.",
		    format_size(largest->rss_bytes).text, name);
	finding.message = xasprintf("Memory peaked at %s of %s.", format_size(load.peak_bytes).text,
				    format_size(review->budget_bytes).text);
	finding.evidence = text_take(&evidence);
	add_next_step(review, largest->process_id, &finding);
	review_add(review, finding);
	return NULL;
}
