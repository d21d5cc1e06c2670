/* Weighing the parts of a run. */
#include "analyze/browse/costs.h"

#include "tree/totals.h"

static int64_t *sampled_weights(struct costs *costs)
{
	const struct forest *forest = costs->scope->forest;
	int64_t *weights = xcalloc((size_t)forest->process_count + 1, sizeof(*weights));

	forest_for_each(process, forest) {
		if (!selection_has(&costs->scope->selection, process->id))
			weights[process->id] = UNKNOWN;
	}
	costs_read_samples(costs);
	vec_for_each(entry, &costs->samples.entries)
		weights[entry->process_id] = known_sum(weights[entry->process_id], entry->weight);
	return weights;
}

static void add_up_subtrees(struct costs *costs)
{
	const struct scope *scope = costs->scope;
	size_t count = (size_t)scope->forest->process_count + 1;

	costs->own[0] = UNKNOWN;
	costs->total = xmemdup(costs->own, count * sizeof(int64_t));
	costs->shown = xcalloc(count, sizeof(bool));
	for (uint32_t id = scope->forest->process_count; id; id--) {
		uint32_t parent_id = scope->forest->processes[id].parent_id;

		costs->shown[id] |= known(costs->own[id]) || selection_has(&scope->selection, id);
		costs->shown[parent_id] |= costs->shown[id];
		costs->total[parent_id] = known_sum(costs->total[parent_id], costs->total[id]);
	}
}

struct error *costs_init(struct costs *costs, struct db *db, const struct filter *filter)
{
	bool all_times = !filter->from_ns && !filter->to_ns;

	*costs = (struct costs){ .filter = filter, .samples.per_process = true };
	/* The execs take nearly as long to read as the processes, so they wait too. */
	TRY(scope_over_exactly(db, filter, 0, &costs->scope));
	costs->accounted = scope_samples_time(costs->scope) &&
			   (all_times || db_run(db)->frequency_hz <= 0);
	costs->own = costs->accounted ? totals_cpu_by_process(&costs->scope->selection) :
					sampled_weights(costs);
	add_up_subtrees(costs);
	return TAKE_PTR(costs->error);
}

void costs_deinit(struct costs *costs)
{
	free(costs->shown);
	free(costs->own);
	free(costs->total);
	weights_deinit(&costs->samples);
	source_index_deinit(&costs->sources);
	error_destroy_cleanup(&costs->error);
	scope_close_cleanup(&costs->scope);
	scope_close_cleanup(&costs->bare_scope);
}

void costs_fail(struct costs *costs, struct error *error)
{
	if (!costs->error)
		costs->error = error;
	else if (error)
		error_destroy(error);
}

static void warn_of_slow_read(const struct costs *costs)
{
	if (costs->before_slow_read)
		costs->before_slow_read(costs->context);
}

bool costs_read_execs(struct costs *costs)
{
	struct scope *full = NULL;

	if (costs->bare_scope || costs->error)
		return !costs->error;
	warn_of_slow_read(costs);
	costs_fail(costs, scope_over(costs->scope->db, costs->filter, FOREST_PATHS, &full));
	if (full)
		costs->bare_scope = TAKE(costs->scope, full);
	return full;
}

bool costs_read_samples(struct costs *costs)
{
	if (!costs->samples_read && costs_read_execs(costs)) {
		costs->samples_read = true;
		warn_of_slow_read(costs);
		costs_fail(costs, weights_collect(costs->scope, &costs->samples));
	}
	return !costs->error;
}

bool costs_read_sources(struct costs *costs)
{
	if (!costs->sources.by_process && costs_read_execs(costs)) {
		warn_of_slow_read(costs);
		costs_fail(costs, db_preload_strings(costs->scope->db));
		source_index_init(&costs->sources, costs->scope->forest, false);
	}
	return !costs->error;
}

static bool *mark_subtree(const struct forest *forest, uint32_t top)
{
	bool *inside = xcalloc(forest->process_count + 1, sizeof(bool));

	inside[top] = true;
	forest_for_each_descendant(id, forest, top)
		inside[id] = true;
	return inside;
}

static bool part_has(const struct costs *costs, struct part part, const bool *subtree,
		     const struct stack_weight *entry)
{
	switch (part.kind) {
	case PART_OWN:
		return entry->process_id == part.id;
	case PART_TOOL:
		return entry->tool_id == part.id;
	case PART_SOURCE:
		return costs->sources.by_process[entry->process_id] == part.id;
	default:
		return !subtree || subtree[entry->process_id];
	}
}

void costs_pick(struct costs *costs, struct part part, struct weights *out)
{
	AUTO_FREE bool *subtree = part.kind == PART_PROCESS ?
					  mark_subtree(costs->scope->forest, part.id) :
					  NULL;

	if (!costs_read_samples(costs))
		return;
	vec_for_each(entry, &costs->samples.entries) {
		if (!part_has(costs, part, subtree, entry))
			continue;
		vec_push(&out->entries, *entry);
		out->samples += entry->samples;
		out->total += entry->weight;
	}
}

struct figure costs_format(const struct costs *costs, int64_t weight)
{
	return scope_samples_time(costs->scope) ? format_duration(weight) : format_count(weight);
}
