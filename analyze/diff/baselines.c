/*
 * Only one baseline is in memory at a time. A first pass finds those that can be used, and a second
 * adds their rows to the history. The latest stays loaded, and flags and code are compared with it.
 */
#include "analyze/diff/baselines.h"

#include "analyze/diff/noise.h"
#include "analyze/redaction.h"
#include "analyze/rerun/environment.h"
#include "tree/gaps.h"

/* Of fewer baselines, none can be called the odd one. */
#define MIN_BASELINES_FOR_ODD_ONE 3
#define MAX_PROCESS_RATIO 2

struct baseline {
	const char *path, *started_at;
	uint32_t order; /* on the command line */
	const char *identity; /* the same for a recording and its copy */
	const char *objection; /* why it cannot be compared with the new run, or NULL */
	int64_t processes;
	struct yardstick_reading reading;
};

typedef VEC(struct baseline) baseline_vec;

PRINTF_LIKE(2, 3) static const char *intern_printf(struct diff *diff, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *string = xvasprintf(format, args);
	va_end(args);
	return dict_intern(&diff->strings, string);
}

static struct error *load_side(void *context, enum side side)
{
	struct diff *diff = context;
	struct diff_side *own = &diff->sides[side];
	unsigned parts = diff->kinds & 1u << DIFF_BY_SOURCE ? ENVIRONMENT_FOREST_PARTS : 0;

	if (own->scope)
		return NULL;
	if (diff_has_several_baselines(diff))
		parts |= YARDSTICK_FOREST_PARTS;
	return diff_side_load(own, &diff->options->filter, diff->request, parts);
}

static struct error *close_side(void *context, enum side side)
{
	struct diff_side *own = &((struct diff *)context)->sides[side];
	struct db *db = own->db;

	diff_side_close(own);
	if (side == OLD_SIDE && db)
		db_close(db);
	return NULL;
}

/* The first call loads the new run too. */
static struct error *load_baseline(struct diff *diff, const char *path)
{
	if (diff->old_path == path)
		return NULL;
	close_side(diff, OLD_SIDE);
	diff->old_path = path;
	TRY(redaction_open_db(&diff->options->redaction, path, &diff->sides[OLD_SIDE].db));
	if (!diff_has_several_baselines(diff))
		note_recording_gaps(diff->sides[OLD_SIDE].db);
	TRY(on_both_sides(load_side, diff));
	for_each_side(side)
		diff->conditions[side] = conditions_of(diff->sides[side].scope->forest,
						       &diff->strings);
	return NULL;
}

static const char *identify(struct diff *diff, enum side side)
{
	const struct diff_side *own = &diff->sides[side];

	return intern_printf(diff, "%s %s", own->scope->run->run_id ?: "",
			     format_integer(own->total).text);
}

static const char *find_objection(struct diff *diff)
{
	const struct conditions *old = &diff->conditions[OLD_SIDE];
	AUTO_FREE char *contrast = conditions_contrast(old, &diff->conditions[NEW_SIDE],
						       diff->request->metric);

	if (old->flaw)
		return old->flaw;
	if (contrast)
		return intern_printf(diff, "it had %s", contrast);
	if (!known(diff->sides[OLD_SIDE].total))
		return intern_printf(diff, "it has no %s to compare", diff_metric_name(diff));
	return NULL;
}

static struct error *examine(struct diff *diff, baseline_vec *baselines)
{
	bool gauged = diff_has_several_baselines(diff) && diff->request->metric == METRIC_CPU;
	AUTO_YARDSTICK struct yardstick new = {};

	vec_for_each(path, &diff->request->baselines) {
		AUTO_YARDSTICK struct yardstick old = {};

		TRY(load_baseline(diff, *path));
		if (gauged && !baselines->count)
			yardstick_init(&new, diff->sides[NEW_SIDE].scope->forest);
		if (gauged)
			yardstick_init(&old, diff->sides[OLD_SIDE].scope->forest);

		const char *started_at = diff->sides[OLD_SIDE].scope->run->started_at;
		struct baseline baseline = {
			.path = *path,
			.started_at = dict_intern(&diff->strings, started_at ?: ""),
			.order = baselines->count,
			.identity = identify(diff, OLD_SIDE),
			.objection = find_objection(diff),
			.processes = diff->sides[OLD_SIDE].scope->selection.count,
			.reading = yardstick_read(&old, &new),
		};

		vec_push(baselines, baseline);
	}
	return NULL;
}

static int compare_ages(const void *a, const void *b)
{
	const struct baseline *left = a, *right = b;

	return strcmp(left->started_at, right->started_at) ?: COMPARE(left->order, right->order);
}

/* A run that is named twice would hide noise, and the new run itself would hide a change. */
static void object_to_copies(struct diff *diff, baseline_vec *baselines)
{
	const char *new_run = identify(diff, NEW_SIDE);
	AUTO(dict_deinit) struct dict seen = {};
	bool has_other_runs = false;

	vec_for_each(baseline, baselines)
		has_other_runs |= baseline->identity != new_run;
	vec_for_each(baseline, baselines) {
		void **first = &dict_at_string(&seen, baseline->identity)->value.pointer;

		if (baseline->objection)
			continue;
		if (baseline->identity == new_run && has_other_runs)
			baseline->objection = "it is the new run itself";
		else if (*first)
			baseline->objection = intern_printf(diff, "it is the same run as %s",
							    (const char *)*first);
		*first = *first ?: (void *)baseline->path;
	}
}

static bool far_apart(int64_t a, int64_t b)
{
	return MAX(a, b) > MAX_PROCESS_RATIO * MIN(a, b);
}

/* One incremental build among clean ones would pass for noise, and hide any change. */
static void object_to_odd_sizes(struct diff *diff, baseline_vec *baselines)
{
	AUTO_VEC VEC(double) counts = {};

	vec_for_each(baseline, baselines)
		if (!baseline->objection)
			vec_push(&counts, (double)baseline->processes);
	if (counts.count < MIN_BASELINES_FOR_ODD_ONE)
		return;

	int64_t usual = (int64_t)lower_median(counts.items, counts.count);

	vec_for_each(baseline, baselines)
		if (!baseline->objection && far_apart(baseline->processes, usual) &&
		    far_apart(baseline->processes, diff->sides[NEW_SIDE].scope->selection.count))
			baseline->objection = intern_printf(
				diff, "it did other work, in %s process%s and not the usual %s",
				format_count(baseline->processes).text,
				baseline->processes == 1 ? "" : "es", format_count(usual).text);
}

/* Keeps the baselines that can be used or, if none can, the latest. */
static void choose(struct diff *diff, baseline_vec *baselines)
{
	struct baseline latest = vec_last(baselines);
	size_t kept = 0;

	vec_for_each(baseline, baselines) {
		const char *path = baseline->path, *objection = baseline->objection;

		/* The flaw of a lone baseline is no mere remark: it prevents a verdict. */
		if (!objection)
			baselines->items[kept++] = *baseline;
		else if (diff_has_several_baselines(diff))
			vec_push(&diff->remarks,
				 intern_printf(diff, "%s is left out as not comparable: %s", path,
					       objection));
		else if (objection != diff->conditions[OLD_SIDE].flaw)
			vec_push(&diff->remarks,
				 intern_printf(diff, "%s is not comparable: %s", path, objection));
	}
	diff->comparable_baselines = kept;
	baselines->count = kept;
	if (!kept)
		vec_push(baselines, latest);
}

struct error *diff_load(struct diff *diff, struct db *new_run)
{
	AUTO_VEC baseline_vec baselines = {};
	AUTO_VEC VEC(struct yardstick_reading) readings = {};

	diff->sides[NEW_SIDE].db = new_run;
	TRY(examine(diff, &baselines));
	vec_sort(&baselines, compare_ages);
	object_to_copies(diff, &baselines);
	object_to_odd_sizes(diff, &baselines);
	choose(diff, &baselines);
	vec_for_each(baseline, &baselines)
		vec_push(&readings, baseline->reading);
	diff->yardstick = yardstick_choose(readings.items, readings.count);
	vec_for_each(baseline, &baselines) {
		TRY(load_baseline(diff, baseline->path));
		diff->slowness = baseline->reading.slowness[diff->yardstick];
		if (baseline != &vec_last(&baselines))
			TRY(changes_remember(diff));
	}
	return NULL;
}

void diff_deinit(struct diff *diff)
{
	on_both_sides(close_side, diff);
	moves_deinit(&diff->moves);
	history_deinit(&diff->history);
	vec_deinit(&diff->remarks);
	dict_deinit(&diff->strings);
}
