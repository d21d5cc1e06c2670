/* What the formats of `export` share. */
#include "analyze/export/export.h"

#include <time.h>

#include "base/escape.h"
#include "tree/coverage.h"

struct error *export_review_samples(const struct export_job *job, const struct weights *weights)
{
	if (!weights->samples)
		return weights_explain_none(job->scope, job->kind);
	if (job->kind == WEIGHT_SAMPLED) {
		AUTO_VEC tool_total_vec totals = totals_by_tool(&job->scope->selection);

		unsampled_note(job->scope, &totals, weights);
	}
	return NULL;
}

struct error *export_collect(const struct export_job *job, struct weights *weights)
{
	weights->kind = job->kind;
	TRY(weights_collect(job->scope, weights));
	return export_review_samples(job, weights);
}

const char *export_weight_name(const struct export_job *job)
{
	return weights_are_time(job->scope, job->kind) ? weight_words(job->kind)->name :
							 job->scope->run->event;
}

/* Older recordings have only whole seconds. */
int64_t export_start_unix_ns(const struct run_row *run)
{
	struct tm start = {};

	if (run->started_unix_ns > 0)
		return run->started_unix_ns;
	if (!run->started_at || !strptime(run->started_at, "%Y-%m-%dT%H:%M:%S", &start))
		return 0;

	int64_t seconds = timegm(&start);

	return seconds > 0 && seconds < INT64_MAX / NS_PER_S ? seconds * NS_PER_S : 0;
}

void export_add_name(struct text *out, const char *name, char separator, char stand_in)
{
	size_t start = out->count;

	escape_terminal(out, *name ? name : UNKNOWN_NAME);
	for (size_t i = start; i < out->count; i++)
		if (out->items[i] == separator)
			out->items[i] = stand_in;
}

bool export_next_tool(const struct weights *all, struct weights *tool)
{
	size_t first = tool->entries.items ?
			       tool->entries.items - all->entries.items + tool->entries.count :
			       0;
	size_t end = first;

	if (first == all->entries.count)
		return false;
	while (end < all->entries.count &&
	       all->entries.items[end].tool_id == all->entries.items[first].tool_id)
		end++;
	tool->entries.items = all->entries.items + first;
	tool->entries.count = end - first;
	return true;
}
