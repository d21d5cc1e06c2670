/* Weighing the parts of a run. */
#include "analyze/browse/costs.h"

#include "tree/totals.h"

/* The user's code is shown if its readings cover a part of the sampled time: one in this many. */
#define CODE_SHARE 4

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

struct error *costs_open(const char *path, const struct filter *filter, struct costs **out)
{
	AUTO_COSTS struct costs *costs = NEW(struct costs);
	AUTO_DB struct db *db = NULL;

	costs->samples.per_process = true;
	costs->code = (struct weights){ WEIGHT_CODE, .per_process = true };
	TRY(db_open(path, &db));
	TRY(scope_over(db, filter, FOREST_ALL, &costs->scope));
	costs->scope->db = TAKE_PTR(db);
	costs->scope->owns_db = true;
	TRY(db_preload_strings(costs->scope->db));
	steps_init(&costs->steps, costs->scope);
	costs->accounted = scope_samples_time(costs->scope) &&
			   (selection_has_all_times(&costs->scope->selection) ||
			    costs->scope->run->frequency_hz <= 0);
	costs->has_only_code = !weights_exist(costs->scope, WEIGHT_SAMPLED) &&
			       weights_exist(costs->scope, WEIGHT_CODE);
	costs->own = costs->accounted ? totals_cpu_by_process(&costs->scope->selection) :
					sampled_weights(costs);
	add_up_subtrees(costs);
	TRY(TAKE_PTR(costs->error));
	*out = TAKE_PTR(costs);
	return NULL;
}

void costs_close(struct costs *costs)
{
	free(costs->shown);
	free(costs->own);
	free(costs->total);
	weights_deinit(&costs->samples);
	weights_deinit(&costs->code);
	source_index_deinit(&costs->sources);
	targets_deinit(&costs->targets);
	vec_deinit(&costs->waits);
	facts_deinit(&costs->answers);
	steps_deinit(&costs->steps);
	error_destroy_cleanup(&costs->error);
	scope_close_cleanup(&costs->scope);
	free(costs);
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

bool costs_read_samples(struct costs *costs)
{
	if (!costs->error && !TAKE(costs->samples_read, true)) {
		warn_of_slow_read(costs);
		costs_fail(costs, weights_collect(costs->scope, &costs->samples));
		if (!costs->error && scope_samples_time(costs->scope))
			costs_fail(costs, weights_collect(costs->scope, &costs->code));
	}
	return !costs->error;
}

bool costs_read_waits(struct costs *costs)
{
	struct waits_request request = { .by_process = true };

	if (!costs->error && !TAKE(costs->waits_read, true))
		costs_fail(costs, waits_find(&costs->steps, request, &costs->waits));
	return !costs->error;
}

void costs_read_answers(struct costs *costs)
{
	if (TAKE(costs->answers_read, true))
		return;
	warn_of_slow_read(costs);

	AUTO_ERROR struct error *error = answers_find(costs->scope, &costs->answers);

	if (error)
		facts_add(&costs->answers, "no answers", "%s", error->message);
}

const uint32_t *costs_groups(struct costs *costs, enum part_kind kind)
{
	if (kind == PART_SOURCE && !costs->sources.by_process)
		source_index_init(&costs->sources, costs->scope->forest, false);
	if (kind == PART_TARGET && !costs->targets.by_process)
		costs->targets = targets_collect(&costs->steps, TARGETS_BY_TARGET);
	return kind == PART_SOURCE ? costs->sources.by_process : costs->targets.by_process;
}

const char *costs_name(const struct costs *costs, struct part part)
{
	if (part.kind == PART_SOURCE)
		return source_index_name(&costs->sources, part.id) ?: "[no source file]";
	if (part.kind == PART_TARGET)
		return part.id ? costs->targets.rows.items[part.id - 1].name : "[no target]";
	return forest_tool_name(costs->scope->forest, part.id);
}

struct part costs_subtree(const struct costs *costs, uint32_t id)
{
	bool is_chain = costs->steps.places[id].role == ROLE_STEP &&
			costs->scope->forest->links[id].first_child;

	return (struct part){ is_chain ? PART_STEP : PART_PROCESS, id };
}

static bool *mark_subtree(const struct forest *forest, uint32_t top)
{
	bool *inside = xcalloc(forest->process_count + 1, sizeof(bool));

	inside[top] = true;
	forest_for_each_descendant(id, forest, top)
		inside[id] = true;
	return inside;
}

static bool part_has(struct costs *costs, struct part part, const bool *subtree,
		     const struct stack_weight *entry)
{
	switch (part.kind) {
	case PART_OWN:
		return entry->process_id == part.id;
	case PART_TOOL:
		return entry->tool_id == part.id;
	case PART_SOURCE:
	case PART_TARGET:
		return costs_groups(costs, part.kind)[entry->process_id] == part.id;
	default:
		return !subtree || subtree[entry->process_id];
	}
}

static void pick_from(struct costs *costs, const struct weights *all, struct part part,
		      struct weights *out)
{
	AUTO_FREE bool *subtree = part_is_subtree(part) ?
					  mark_subtree(costs->scope->forest, part.id) :
					  NULL;

	out->kind = all->kind;
	vec_for_each(entry, &all->entries) {
		if (!part_has(costs, part, subtree, entry))
			continue;
		vec_push(&out->entries, *entry);
		out->samples += entry->samples;
		out->total += entry->weight;
	}
}

void costs_pick(struct costs *costs, struct part part, struct weights *out)
{
	AUTO_WEIGHTS struct weights code = {};

	if (!costs_read_samples(costs))
		return;
	pick_from(costs, &costs->samples, part, out);
	if (!costs->insides)
		pick_from(costs, &costs->code, part, &code);
	if (code.total && code.total >= out->total / CODE_SHARE)
		code = TAKE(*out, code);
}

struct figure costs_format(const struct costs *costs, int64_t weight)
{
	return scope_samples_time(costs->scope) ? format_duration(weight) : format_count(weight);
}
