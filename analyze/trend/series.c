/* Reducing each recording to one row, and marking where a new level begins. */
#include "analyze/trend/series.h"

#include "analyze/diff/wall.h"
#include "analyze/trend/levels.h"
#include "base/text.h"
#include "schema/read/labels.h"
#include "tree/totals.h"

static struct error *read_labels(struct series *series, struct db *db, struct series_run *run)
{
	static const char *const usual_names[] = { "commit", "branch", "job" };
	const char **usual[] = { &run->commit, &run->branch, &run->job };
	AUTO_LABELS label_vec labels = {};
	AUTO_TEXT struct text others = {};

	TRY(labels_load(db, &labels));
	vec_for_each(label, &labels) {
		int index = string_index(label->name, usual_names, ARRAY_SIZE(usual_names));

		if (index >= 0)
			*usual[index] = dict_intern(&series->strings, label->value);
		else
			text_printf(&others, "%s%s=%s", others.count ? " " : "", label->name,
				    label->value);
	}
	run->other_labels = dict_intern(&series->strings, others.items);
	return NULL;
}

static void read_times(const struct scope *scope, struct series_run *run)
{
	AUTO_FREE int64_t *costs = totals_cpu_by_process(&scope->selection);
	int64_t cpu_ns = UNKNOWN;
	double active_ns = 0;

	forest_for_each(process, scope->forest) {
		cpu_ns = known_sum(cpu_ns, costs[process->id]);
		if (known(costs[process->id]))
			active_ns += (double)costs[process->id] + known_or(process->queued_ns, 0) +
				     known_or(process->held_ns, 0);
	}
	run->times_ns[METRIC_CPU] = cpu_ns;
	run->times_ns[METRIC_WALL] = wall_total(scope);
	run->mostly_waited = 2 * active_ns < (double)run->times_ns[METRIC_WALL];
}

struct error *series_add(struct series *series, const char *path, const struct filter *filter)
{
	AUTO_DB struct db *db = NULL;
	AUTO_SCOPE struct scope *scope = NULL;

	TRY(db_open(path, &db));
	TRY(scope_over(db, filter, CONDITIONS_FOREST_PARTS | FOREST_QUEUED, &scope));

	struct series_run run = {
		.path = path,
		.run_id = dict_intern(&series->strings, scope->run->run_id),
		.started_at = dict_intern(&series->strings, scope->run->started_at),
		.state = dict_intern(&series->strings, scope->run->state),
		.exit_code = scope->run->exit_code,
		.signal = scope->run->signal,
		.processes = scope->selection.count,
		.conditions = conditions_of(scope->forest, &series->strings),
		.order = series->runs.count,
		.level_ns = UNKNOWN,
		.earlier_level_ns = UNKNOWN,
	};

	read_times(scope, &run);
	TRY(read_labels(series, db, &run));
	vec_push(&series->runs, run);
	return NULL;
}

enum metric series_telling_metric(const struct series *series)
{
	size_t waited = 0;

	vec_for_each(run, &series->runs)
		waited += run->mostly_waited;
	return 2 * waited > series->runs.count ? METRIC_WALL : METRIC_CPU;
}

static int compare_starts(const void *a, const void *b)
{
	const struct series_run *left = a, *right = b;

	return strcmp(left->started_at ?: "", right->started_at ?: "") ?:
		       COMPARE(left->order, right->order);
}

void series_find_changes(struct series *series, enum metric metric, double min_percent)
{
	AUTO_VEC VEC(struct series_run *) judged = {};
	AUTO_VEC i64_vec times = {};

	vec_sort(&series->runs, compare_starts);
	vec_for_each(run, &series->runs) {
		run->note = run->conditions.flaw;
		if (run->note || !known(run->times_ns[metric]))
			continue;
		vec_push(&judged, run);
		vec_push(&times, run->times_ns[metric]);
	}
	if (!judged.count)
		return;

	AUTO_VEC level_vec levels = levels_find(times.items, times.count, min_percent);

	vec_for_each(level, &levels) {
		struct series_run **runs = judged.items + level->first;

		for (size_t i = 0; i < level->count; i++)
			runs[i]->level_ns = level_time_ns(level);
		if (!level->first)
			continue;

		AUTO_FREE char *contrast = conditions_contrast(&runs[0]->conditions,
							       &runs[-1]->conditions, metric);

		runs[0]->changed = true;
		runs[0]->earlier_level_ns = runs[-1]->level_ns;
		runs[0]->note = dict_intern(&series->strings, contrast);
	}
}

void series_deinit(struct series *series)
{
	vec_deinit(&series->runs);
	dict_deinit(&series->strings);
}
