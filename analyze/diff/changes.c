/* Collecting the costs of each tool, target, phase, function or piece of code on both sides. */
#include "analyze/diff/changes.h"

#include <inttypes.h>
#include <math.h>

#include "analyze/diff/judge.h"
#include "analyze/diff/pairing.h"
#include "analyze/diff/wall.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "toolchain/temporary.h"
#include "tree/totals.h"
#include "tree/weights.h"

/* Wording a change of code takes a pass over the readings, so only the greatest get that. */
#define MAX_SUMMARIES 100

const char *const diff_by_names[] = {
	[DIFF_BY_TOOL] = "tool",     [DIFF_BY_PHASE] = "phase",	      [DIFF_BY_TARGET] = "target",
	[DIFF_BY_SOURCE] = "source", [DIFF_BY_FUNCTION] = "function", [DIFF_BY_CODE] = "code",
	[DIFF_BY_TOTAL] = "total",
};

const char *const change_status_names[] = {
	[CHANGE_SAME] = "same",	  [CHANGE_NOISE] = "noise",	[CHANGE_CHANGED] = "changed",
	[CHANGE_ADDED] = "added", [CHANGE_REMOVED] = "removed",
};

struct collector {
	struct diff *diff;
	struct changes *changes;
	struct dict keys; /* in the order of the rows */
	enum side side;
};

/* Adds to the row that has the same names, which it interns, and returns that row. */
static struct change *add_cost(struct collector *collector, struct change key, int64_t cost,
			       int64_t count)
{
	const char **names[] = { &key.tool,   &key.phase,  &key.function,
				 &key.module, &key.target, &key.code_key };
	const char *interned[ARRAY_SIZE(names)];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		interned[i] = *names[i] = dict_intern(&collector->diff->strings, *names[i]);

	uint32_t index = dict_at(&collector->keys, interned, sizeof(interned))->index;

	if (index == collector->changes->rows.count)
		vec_push(&collector->changes->rows, key);

	struct change *row = &collector->changes->rows.items[index];

	row->cost[collector->side] += known_or(cost, 0);
	row->count[collector->side] += count;
	return row;
}

static void collect_tools(struct collector *collector, const struct diff_side *side)
{
	const struct selection *selection = &side->scope->selection;
	const struct forest *forest = selection->forest;
	AUTO_FREE int64_t *counts = xcalloc((size_t)forest->tool_count + 1, sizeof(*counts));
	AUTO_VEC tool_total_vec totals = totals_by_tool(selection);

	forest_for_each(process, forest)
		counts[process->tool_id] += known_or(side->costs[process->id], 0);
	vec_for_each(total, &totals)
		add_cost(collector, (struct change){ forest_tool_name(forest, total->tool_id) },
			 collector->diff->request->metric == METRIC_CPU ? total->cpu_ns :
									  counts[total->tool_id],
			 MAX(total->processes, 1));
}

/* The name is the same in another checkout, and whatever a configure check was called. */
static struct change *add_target(struct collector *collector, const struct scope *scope,
				 uint32_t target_id)
{
	AUTO_TEXT struct text name = {};

	temporary_mask(&name, path_below(scope->run->cwd, db_string(scope->db, target_id) ?: ""));
	return add_cost(collector, (struct change){ .target = text_string(&name) }, 0, 0);
}

static void collect_targets(struct collector *collector, const struct diff_side *side)
{
	const struct scope *scope = side->scope;
	AUTO(map_deinit) struct map numbers = {}; /* from a target's id to its row, from 1 */

	forest_for_each(process, scope->forest) {
		if (!process->target_id || !selection_has(&scope->selection, process->id))
			continue;

		int64_t *number = &map_at(&numbers, process->target_id)->number;

		if (!*number) {
			const struct change *added = add_target(collector, scope,
								process->target_id);

			*number = added - collector->changes->rows.items + 1;
		}

		struct change *row = &collector->changes->rows.items[*number - 1];
		const char *output = db_string(scope->db, process->output_id);

		row->cost[collector->side] += known_or(side->costs[process->id], 0);
		row->count[collector->side]++;
		row->target_is_file |= output && process->target_id == process->rule_id &&
				       !strcmp(path_base(output), path_base(row->target));
	}
}

static void collect_phases(struct collector *collector, const struct diff_side *side)
{
	vec_for_each(total, &side->phase_totals.rows) {
		const struct change key = {
			.tool = forest_tool_name(side->scope->forest, total->tool_id),
			.phase = phases_name(side->phases, total->phase),
		};

		add_cost(collector, key, total->weight, total->samples);
	}
}

/* A module goes by its file name, since a program that the build made may have moved. */
static void collect_functions(struct collector *collector, const struct diff_side *side)
{
	const struct scope *scope = side->scope;

	vec_for_each(leaf, &side->leaves) {
		const char *module = stacks_function_module(scope->stacks, leaf->function_id);
		const struct change key = {
			.tool = forest_tool_name(scope->forest, leaf->tool_id),
			.function = stacks_function_name(scope->stacks, leaf->function_id),
			.module = module ? path_base(module) : NULL,
		};

		add_cost(collector, key, leaf->weight, leaf->samples);
	}
}

static void collect_code(struct collector *collector, const struct diff_side *side)
{
	vec_for_each(match, &side->code.matches) {
		struct change *row = add_cost(collector, (struct change){ .code_key = match->key },
					      match->total.ns, match->total.readings);

		/* The new side comes last, so a header that moved has its new path. */
		row->kind = code_kind_names[match->row->kind];
		row->name = match->row->name;
	}
}

static void collect_total(struct collector *collector, const struct diff_side *side)
{
	add_cost(collector, (struct change){}, side->total, 1);
}

static void collect_rows(struct diff *diff, struct changes *changes)
{
	static void (*const collect[])(struct collector *, const struct diff_side *) = {
		[DIFF_BY_TOOL] = collect_tools,		[DIFF_BY_PHASE] = collect_phases,
		[DIFF_BY_FUNCTION] = collect_functions, [DIFF_BY_CODE] = collect_code,
		[DIFF_BY_TARGET] = collect_targets,	[DIFF_BY_TOTAL] = collect_total,
	};
	struct collector collector = { diff, changes };

	for (; collector.side < SIDES; collector.side++)
		collect[changes->by](&collector, &diff->sides[collector.side]);
	dict_deinit(&collector.keys);
}

static struct error *load_samples(void *context, enum side side)
{
	struct diff *diff = context;

	return diff_side_load_samples(&diff->sides[side], diff->options->rules_path);
}

struct error *diff_check_samples(const struct diff *diff)
{
	const struct scope *old = diff->sides[OLD_SIDE].scope, *new = diff->sides[NEW_SIDE].scope;

	for_each_side(side)
		if (!weights_exist(diff->sides[side].scope, WEIGHT_SAMPLED))
			return weights_explain_none(diff->sides[side].scope, WEIGHT_SAMPLED);
	if (string_equal(old->run->event, new->run->event))
		return NULL;
	return error_remedy(error_new("%s sampled %s, but %s sampled %s", db_path(old->db),
				      old->run->event ?: "-", db_path(new->db),
				      new->run->event ?: "-"),
			    "record both with the same -e, or compare --by tool or source");
}

static struct error *load_code(void *context, enum side side)
{
	struct diff_side *own = &((struct diff *)context)->sides[side];

	return TAKE(own->has_code, true) ? NULL : code_side_load(own->scope, &own->code);
}

static struct error *check_code(const struct diff *diff)
{
	for_each_side(side)
		if (!weights_exist(diff->sides[side].scope, WEIGHT_CODE))
			return weights_explain_none(diff->sides[side].scope, WEIGHT_CODE);
	return NULL;
}

static void add_summaries(struct diff *diff, struct changes *changes)
{
	int count = 0;

	vec_for_each(row, &changes->rows) {
		if (row->status != CHANGE_CHANGED || count++ >= MAX_SUMMARIES)
			continue;

		AUTO_FREE char *summary = code_describe_change(
			&diff->sides[OLD_SIDE].code, &diff->sides[NEW_SIDE].code, row->code_key);

		row->summary = dict_intern(&diff->strings, summary);
	}
}

static int compare_changes(const void *a, const void *b)
{
	const struct change *left = a, *right = b;

	if (imaxabs(change_delta(left)) != imaxabs(change_delta(right)))
		return COMPARE(imaxabs(change_delta(right)), imaxabs(change_delta(left)));
	return COMPARE(right->cost[NEW_SIDE], left->cost[NEW_SIDE]) ?:
		       COMPARE(left->order, right->order);
}

static bool has_targets(const struct forest *forest)
{
	forest_for_each(process, forest)
		if (process->target_id)
			return true;
	return false;
}

static struct error *check_targets(const struct diff *diff)
{
	for_each_side(side)
		if (!has_targets(diff->sides[side].scope->forest))
			return error_remedy(error_new("%s holds no targets",
						      db_path(diff->sides[side].db)),
					    "compare --by source or --by tool");
	return NULL;
}

/* Says why the sides have no such rows, if they have none. */
static struct error *check_rows(const struct diff *diff, enum diff_by by)
{
	if (by == DIFF_BY_CODE)
		return check_code(diff);
	if (by == DIFF_BY_TARGET)
		return check_targets(diff);
	return diff_by_is_sampled(by) ? diff_check_samples(diff) : NULL;
}

bool changes_fit_overview(const struct diff *diff, enum diff_by by)
{
	AUTO_ERROR struct error *unfit = check_rows(diff, by);

	if (unfit || !diff_by_is_sampled(by))
		return !unfit;
	return diff->request->metric == METRIC_CPU &&
	       (by == DIFF_BY_CODE || scope_samples_time(diff->sides[NEW_SIDE].scope));
}

/* Fills in the costs of the two sides alone. */
static struct error *collect_costs(struct diff *diff, struct changes *changes)
{
	const struct diff_side *new = &diff->sides[NEW_SIDE];

	changes->in_ns = !new->counter;
	if (changes->by == DIFF_BY_SOURCE)
		return diff_steps(diff, changes);
	if (changes->by == DIFF_BY_CODE) {
		TRY(on_both_sides(load_code, diff));
	} else if (diff_by_is_sampled(changes->by)) {
		TRY(on_both_sides(load_samples, diff));
		changes->in_ns = scope_samples_time(new->scope);
	}
	collect_rows(diff, changes);
	return NULL;
}

struct error *changes_collect(struct diff *diff, struct changes *changes)
{
	TRY(check_rows(diff, changes->by));
	TRY(collect_costs(diff, changes));
	vec_for_each(row, &changes->rows) {
		row->order = row - changes->rows.items;
		judge_change(diff, changes, row);
	}
	vec_sort(&changes->rows, compare_changes);
	if (changes->by == DIFF_BY_CODE)
		add_summaries(diff, changes);
	return NULL;
}

static run_total_vec totals_of_sides(const struct diff *diff)
{
	const struct diff_side *old = &diff->sides[OLD_SIDE], *new = &diff->sides[NEW_SIDE];
	run_total_vec totals = {};

	vec_push(&totals,
		 (struct run_total){ "CPU time",
				     { diff_side_sum(old, NULL), diff_side_sum(new, NULL) },
				     true });
	if (new->scope->selection.everything || diff->request->metric == METRIC_WALL)
		vec_push(&totals,
			 (struct run_total){ "wall time",
					     { wall_total(old->scope), wall_total(new->scope) },
					     true });
	vec_push(&totals, (struct run_total){
				  "processes",
				  { old->scope->selection.count, new->scope->selection.count } });
	vec_for_each(counter, &new->counters.all) {
		const struct counter *before = counters_find(&old->counters, counter->name);

		vec_push(&totals,
			 (struct run_total){ counter->name,
					     { before ? diff_side_sum(old, before) : UNKNOWN,
					       diff_side_sum(new, counter) } });
	}
	return totals;
}

run_total_vec changes_totals(const struct diff *diff)
{
	run_total_vec totals = totals_of_sides(diff);

	vec_for_each(total, &totals) {
		struct past_costs past = history_find(&diff->history, total->name,
						      strlen(total->name));
		int64_t *old = &total->figures[OLD_SIDE];

		if (!past.recorded.count)
			continue;
		if (known(*old))
			past_costs_add(&past, *old, 1);
		*old = llround(past.recorded.mean);
	}
	return totals;
}

struct error *changes_remember(struct diff *diff)
{
	AUTO_VEC run_total_vec totals = totals_of_sides(diff);

	vec_for_each(total, &totals)
		if (known(total->figures[OLD_SIDE]))
			past_costs_add(history_at(&diff->history, total->name, strlen(total->name)),
				       total->figures[OLD_SIDE], 1);
	for (enum diff_by by = 0; by <= DIFF_BY_TOTAL; by++) {
		AUTO_CHANGES struct changes changes = { by };

		if (by != DIFF_BY_TOTAL && !(diff->kinds & 1 << by))
			continue;

		AUTO_ERROR struct error *unfit = check_rows(diff, by);

		if (unfit)
			continue;
		TRY(collect_costs(diff, &changes));
		vec_for_each(row, &changes.rows)
			judge_remember(diff, by, row);
		diff->remembered[by]++;
	}
	return NULL;
}
