/* Comparing tools, phases, functions and code, and judging each difference against noise. */
#include "analyze/diff/changes.h"

#include <inttypes.h>
#include <math.h>

#include "analyze/diff/pairing.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "tree/totals.h"
#include "tree/weights.h"

/* A short step varies by about this much, with the state of caches and of the scheduler. */
#define MIN_NOISE_NS (10 * NS_PER_MS)
/* Wording a change of code takes a pass over the readings, so only the greatest get that. */
#define MAX_SUMMARIES 100

const char *const diff_by_names[] = {
	[DIFF_BY_TOOL] = "tool",	 [DIFF_BY_PHASE] = "phase", [DIFF_BY_SOURCE] = "source",
	[DIFF_BY_FUNCTION] = "function", [DIFF_BY_CODE] = "code",   [DIFF_BY_TOTAL] = "total",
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
	const char **names[] = { &key.tool, &key.phase, &key.function, &key.module, &key.code_key };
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
			 side->counter ? counts[total->tool_id] : total->cpu_ns,
			 MAX(total->processes, 1));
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
		[DIFF_BY_TOTAL] = collect_total,
	};
	struct collector collector = { diff, changes };

	for (; collector.side < SIDES; collector.side++)
		collect[changes->by](&collector, &diff->sides[collector.side]);
	dict_deinit(&collector.keys);
}

static struct error *load_samples(void *context, enum side side)
{
	struct diff *diff = context;

	return diff_side_load_samples(&diff->sides[side], diff->rules_path);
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

	return code_side_load(own->scope, &own->code);
}

struct error *diff_check_code(const struct diff *diff)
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

/* Two standard deviations of the difference, taking each count of samples as Poisson. */
static double sampling_noise(const struct change *row)
{
	double variance = 0;

	for_each_side(side)
		variance += pow(row->cost[side], 2) / MAX(row->count[side], 1);
	return 2 * sqrt(variance);
}

static void judge(const struct diff *diff, const struct changes *changes, struct change *row)
{
	bool sampled = diff_by_is_sampled(changes->by);
	double noise = sampled ? sampling_noise(row) : 0;
	double larger = MAX(row->cost[OLD_SIDE], row->cost[NEW_SIDE]);

	if (changes->in_ns && diff->noise_percent)
		noise = fmax(noise, fmax(larger * diff->noise_percent / 100, MIN_NOISE_NS));
	row->noise = fmin(noise, (double)(INT64_MAX / 2));

	/* Processes are all seen, so one that is missing did not run. Not so with samples. */
	if (!sampled && !(row->count[OLD_SIDE] && row->count[NEW_SIDE]))
		row->status = row->count[NEW_SIDE] ? CHANGE_ADDED : CHANGE_REMOVED;
	else if (!change_delta(row))
		row->status = CHANGE_SAME;
	else
		row->status = imaxabs(change_delta(row)) > row->noise ? CHANGE_CHANGED :
									CHANGE_NOISE;
}

static int compare_changes(const void *a, const void *b)
{
	const struct change *left = a, *right = b;

	if (imaxabs(change_delta(left)) != imaxabs(change_delta(right)))
		return COMPARE(imaxabs(change_delta(right)), imaxabs(change_delta(left)));
	return COMPARE(right->cost[NEW_SIDE], left->cost[NEW_SIDE]) ?:
		       COMPARE(left->order, right->order);
}

struct error *changes_collect(struct diff *diff, struct changes *changes)
{
	const struct diff_side *new = &diff->sides[NEW_SIDE];

	changes->in_ns = !new->counter;
	if (changes->by == DIFF_BY_CODE) {
		TRY(diff_check_code(diff));
		TRY(on_both_sides(load_code, diff));
	} else if (diff_by_is_sampled(changes->by)) {
		TRY(diff_check_samples(diff));
		TRY(on_both_sides(load_samples, diff));
		changes->in_ns = scope_samples_time(new->scope);
	}
	if (changes->by == DIFF_BY_SOURCE)
		TRY(diff_steps(diff, changes));
	else
		collect_rows(diff, changes);
	vec_for_each(row, &changes->rows) {
		row->order = row - changes->rows.items;
		judge(diff, changes, row);
	}
	vec_sort(&changes->rows, compare_changes);
	if (changes->by == DIFF_BY_CODE)
		add_summaries(diff, changes);
	return NULL;
}
