/* stackpulse-analyze trend. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/trend/series.h"

#define DEFAULT_NOISE_PERCENT 10
#define MAX_RUNS 10000
#define SHORT_COMMIT 10
#define WHOLE_HASH 40

enum { OPTION_METRIC = 0x100, OPTION_NOISE };

struct request {
	char **paths;
	int count;
	bool has_metric;
	enum metric metric;
	double noise_percent;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_METRIC:
		request->metric = options_choice(state, "--metric", value, metric_names,
						 ARRAY_SIZE(metric_names));
		request->has_metric = true;
		return 0;
	case OPTION_NOISE:
		request->noise_percent = options_percent(state, "--noise", value);
		return 0;
	case ARGP_KEY_ARGS:
		request->paths = state->argv + state->next;
		request->count = state->argc - TAKE(state->next, state->argc);
		return 0;
	case ARGP_KEY_SUCCESS:
		if (!request->count || request->count > MAX_RUNS)
			program_check_option(state,
					     error_usage("trend takes from 1 to %d recordings",
							 MAX_RUNS));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "metric", OPTION_METRIC, "TIME",
			  .doc = "cpu or wall; by default cpu, unless the runs mostly waited" },
			{ "noise", OPTION_NOISE, "PERCENT",
			  .doc = "ignore a change up to this size; default 10" },
			{},
		},
	.parser = parse_option,
	.args_doc = "DB...",
	.doc = "Show a row for each run, the oldest first, and mark where the time changed. "
	       "--limit keeps the latest.\v"
	       "Examples:\n"
	       "  stackpulse-analyze trend main/*.db.zst\n"
	       "  stackpulse-analyze trend --tool cc1plus --format markdown main/*.db.zst",
};

/* People see only the columns that have something to tell. */
static struct table *create_table(const struct series *series)
{
	const struct series_run *first = series->runs.items;
	bool commits = false, branches = false, jobs = false, labels = false, notes = false;

	vec_for_each(run, &series->runs) {
		commits |= run->commit != NULL;
		branches |= run->branch != first->branch;
		jobs |= run->job != first->job;
		labels |= run->other_labels != NULL;
		notes |= run->note != NULL;
	}
	return table_create((const struct column[]){
		{ "run_id", COLUMN_TEXT, FOR_PROGRAMS },
		{ "started_at", COLUMN_TEXT, .title = "started" },
		{ "wall_ns", COLUMN_DURATION },
		{ "cpu_ns", COLUMN_DURATION },
		{ "processes", COLUMN_COUNT },
		{ "changed", COLUMN_BOOLEAN, FOR_PROGRAMS },
		{ "change_percent", COLUMN_PERCENT, .title = "changed", .plus = true },
		{ "level_ns", COLUMN_DURATION, FOR_PROGRAMS },
		{ "state", COLUMN_TEXT, FOR_PROGRAMS },
		{ "exit_code", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "signal", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "commit", COLUMN_TEXT, FOR_PROGRAMS },
		{ "commit", COLUMN_TEXT, commits ? FOR_PEOPLE : FOR_NOBODY },
		{ "branch", COLUMN_TEXT, branches ? FOR_ALL : FOR_PROGRAMS },
		{ "job", COLUMN_TEXT, jobs ? FOR_ALL : FOR_PROGRAMS },
		{ "labels", COLUMN_TEXT, labels ? FOR_ALL : FOR_PROGRAMS },
		{ "path", COLUMN_PATH, commits ? FOR_PROGRAMS : FOR_ALL, "recording" },
		{ "note", COLUMN_TEXT, notes ? FOR_ALL : FOR_PROGRAMS },
		{},
	});
}

static void add_row(struct table *table, const struct series_run *run)
{
	bool is_hash = run->commit && strspn(run->commit, "0123456789abcdef") >= WHOLE_HASH;
	AUTO_FREE char *commit = is_hash ? xasprintf("%.*s", SHORT_COMMIT, run->commit) :
					   xstrdup(run->commit);
	const char *const texts[] = { run->commit,	 commit,    run->branch, run->job,
				      run->other_labels, run->path, run->note };

	table_text(table, run->run_id);
	if (run->changed)
		table_stress_row(table);
	table_text(table, run->started_at);
	table_int(table, run->times_ns[METRIC_WALL]);
	table_int(table, run->times_ns[METRIC_CPU]);
	table_int(table, run->processes);
	table_int(table, run->changed);
	table_percent(table, run->changed ? run->level_ns - run->earlier_level_ns : UNKNOWN,
		      run->earlier_level_ns);
	table_int(table, run->level_ns);
	table_text(table, run->state);
	table_int(table, run->exit_code);
	table_int(table, run->signal);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		table_text(table, texts[i]);
}

static void print_heading(const struct options *options, const struct series *series,
			  enum metric metric)
{
	const char *what = metric == METRIC_WALL ? "Wall time" : "CPU time";
	size_t changes = 0;

	vec_for_each(run, &series->runs)
		changes += run->changed;
	if (changes)
		options_heading(options, "%s changed at %zu of %zu runs.", what, changes,
				series->runs.count);
	else
		options_heading(options, "%s did not change beyond noise in %zu run%s.", what,
				series->runs.count, plural(series->runs.count));
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { .noise_percent = DEFAULT_NOISE_PERCENT };
	struct options options = options_parse(&argp, &request, OPTIONS_OUTPUT | OPTIONS_FILTERS,
					       argc, argv);
	struct table_output output = options_output(&options, 0);
	AUTO_SERIES struct series series = {};

	(void)status;
	for (int i = 0; i < request.count; i++)
		TRY(series_add(&series, request.paths[i], &options.filter));

	enum metric metric = request.has_metric ? request.metric : series_telling_metric(&series);

	series_find_changes(&series, metric, request.noise_percent);

	AUTO_TABLE struct table *table = create_table(&series);
	size_t shown = MIN((size_t)output.limit ?: SIZE_MAX, series.runs.count);

	for (size_t i = series.runs.count - shown; i < series.runs.count; i++)
		add_row(table, &series.runs.items[i]);
	print_heading(&options, &series, metric);
	table_print(table, &output);
	return NULL;
}

COMMAND(trend, "trend", "a row for each of many runs, and where the time changed", 94, run);
