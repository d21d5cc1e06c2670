/* Weighing the parts of a run. */
#include "analyze/browse/ledger.h"

#include "tree/totals.h"

static int64_t *sampled_weights(struct ledger *ledger)
{
	const struct forest *forest = ledger->scope->forest;
	int64_t *weights = xcalloc((size_t)forest->process_count + 1, sizeof(*weights));

	forest_for_each(process, forest) {
		if (!selection_has(&ledger->scope->selection, process->id))
			weights[process->id] = UNKNOWN;
	}
	ledger_read_samples(ledger);
	vec_for_each(entry, &ledger->samples.entries)
		weights[entry->process_id] = known_sum(weights[entry->process_id], entry->weight);
	return weights;
}

static void add_up_subtrees(struct ledger *ledger)
{
	const struct scope *scope = ledger->scope;
	size_t count = (size_t)scope->forest->process_count + 1;

	ledger->own[0] = UNKNOWN;
	ledger->total = xmemdup(ledger->own, count * sizeof(int64_t));
	ledger->shown = xcalloc(count, sizeof(bool));
	for (uint32_t id = scope->forest->process_count; id; id--) {
		uint32_t parent_id = scope->forest->processes[id].parent_id;

		ledger->shown[id] |= known(ledger->own[id]) || selection_has(&scope->selection, id);
		ledger->shown[parent_id] |= ledger->shown[id];
		ledger->total[parent_id] = known_sum(ledger->total[parent_id], ledger->total[id]);
	}
}

struct error *ledger_init(struct ledger *ledger, struct db *db, const struct filter *filter)
{
	bool all_times = !filter->from_ns && !filter->to_ns;

	*ledger = (struct ledger){ .filter = filter, .samples.per_process = true };
	/* The execs take nearly as long to read as the processes, so they wait too. */
	TRY(scope_over_exactly(db, filter, 0, &ledger->scope));
	ledger->accounted = scope_samples_time(ledger->scope) &&
			    (all_times || db_run(db)->frequency_hz <= 0);
	ledger->own = ledger->accounted ? totals_cpu_by_process(&ledger->scope->selection) :
					  sampled_weights(ledger);
	add_up_subtrees(ledger);
	return TAKE_PTR(ledger->error);
}

void ledger_deinit(struct ledger *ledger)
{
	free(ledger->shown);
	free(ledger->own);
	free(ledger->total);
	weights_deinit(&ledger->samples);
	source_index_deinit(&ledger->sources);
	error_destroy_cleanup(&ledger->error);
	scope_close_cleanup(&ledger->scope);
	scope_close_cleanup(&ledger->bare_scope);
}

void ledger_fail(struct ledger *ledger, struct error *error)
{
	if (!ledger->error)
		ledger->error = error;
	else if (error)
		error_destroy(error);
}

static void warn_of_slow_read(const struct ledger *ledger)
{
	if (ledger->before_slow_read)
		ledger->before_slow_read(ledger->context);
}

bool ledger_read_execs(struct ledger *ledger)
{
	struct scope *full = NULL;

	if (ledger->bare_scope || ledger->error)
		return !ledger->error;
	warn_of_slow_read(ledger);
	ledger_fail(ledger, scope_over(ledger->scope->db, ledger->filter, FOREST_PATHS, &full));
	if (full)
		ledger->bare_scope = TAKE(ledger->scope, full);
	return full;
}

bool ledger_read_samples(struct ledger *ledger)
{
	if (!ledger->samples_read && ledger_read_execs(ledger)) {
		ledger->samples_read = true;
		warn_of_slow_read(ledger);
		ledger_fail(ledger, weights_collect(ledger->scope, &ledger->samples));
	}
	return !ledger->error;
}

bool ledger_read_sources(struct ledger *ledger)
{
	if (!ledger->sources.by_process && ledger_read_execs(ledger)) {
		warn_of_slow_read(ledger);
		ledger_fail(ledger, db_preload_strings(ledger->scope->db));
		source_index_init(&ledger->sources, ledger->scope->forest, false);
	}
	return !ledger->error;
}

static bool *mark_subtree(const struct forest *forest, uint32_t top)
{
	bool *inside = xcalloc(forest->process_count + 1, sizeof(bool));

	inside[top] = true;
	forest_for_each_descendant(id, forest, top)
		inside[id] = true;
	return inside;
}

static bool part_has(const struct ledger *ledger, struct part part, const bool *subtree,
		     const struct stack_weight *entry)
{
	switch (part.kind) {
	case PART_OWN:
		return entry->process_id == part.id;
	case PART_TOOL:
		return entry->tool_id == part.id;
	case PART_SOURCE:
		return ledger->sources.by_process[entry->process_id] == part.id;
	default:
		return !subtree || subtree[entry->process_id];
	}
}

void ledger_pick(struct ledger *ledger, struct part part, struct weights *out)
{
	AUTO_FREE bool *subtree = part.kind == PART_PROCESS ?
					  mark_subtree(ledger->scope->forest, part.id) :
					  NULL;

	if (!ledger_read_samples(ledger))
		return;
	vec_for_each(entry, &ledger->samples.entries) {
		if (!part_has(ledger, part, subtree, entry))
			continue;
		vec_push(&out->entries, *entry);
		out->samples += entry->samples;
		out->total += entry->weight;
	}
}

struct figure ledger_format(const struct ledger *ledger, int64_t weight)
{
	return scope_samples_time(ledger->scope) ? format_duration(weight) : format_count(weight);
}
