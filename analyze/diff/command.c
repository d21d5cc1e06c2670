/* stackpulse-analyze diff, and its gate for CI. */
#include <math.h>

#include "analyze/command.h"
#include "analyze/diff/tables.h"
#include "base/text.h"
#include "base/units.h"
#include "tree/gaps.h"

#define DEFAULT_ROWS 25
#define DEFAULT_NOISE_PERCENT 10
#define EXIT_GATE_FAILED 3

enum { OPTION_BY = 0x100, OPTION_COUNTER, OPTION_NOISE, OPTION_FAIL_ABOVE };

struct request {
	const char *paths[SIDES];
	enum diff_by by; /* DIFF_BY_TOTAL for the overview */
	const char *counter;
	double noise_percent;
	double limit_percent; /* NAN if there is no gate */
};

static struct error *check_request(const struct request *request)
{
	if (!request->paths[NEW_SIDE])
		return error_remedy(error_usage("diff takes two recordings, the older first"),
				    "the last two here may be run.db.old and run.db");
	if (request->counter && diff_by_is_sampled(request->by))
		return error_remedy(error_usage("counters are per process, so there are none by %s",
						diff_by_names[request->by]),
				    "use --by tool or --by source");
	if (request->noise_percent > 100)
		return error_usage("--noise is at most 100");
	return NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_BY:
		request->by = options_choice(state, "--by", value, diff_by_names, DIFF_BY_TOTAL);
		return 0;
	case OPTION_COUNTER:
		request->counter = value;
		return 0;
	case OPTION_NOISE:
		request->noise_percent = options_percent(state, "--noise", value);
		return 0;
	case OPTION_FAIL_ABOVE:
		request->limit_percent = options_percent(state, "--fail-above", value);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num >= SIDES)
			return ARGP_ERR_UNKNOWN;
		request->paths[state->arg_num] = value;
		return 0;
	case ARGP_KEY_END:
		program_check_option(state, check_request(request));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option own_options[] = {
	{ "by", OPTION_BY, "KEY",
	  .doc = "tool, source, phase, function or code; by default, the top rows of each" },
	{ "counter", OPTION_COUNTER, "NAME",
	  .doc = "compare this counter, such as instructions, in place of CPU time" },
	{ "noise", OPTION_NOISE, "PERCENT",
	  .doc = "how far times vary between like runs; default 10" },
	{ "fail-above", OPTION_FAIL_ABOVE, "PERCENT",
	  .doc = "exit 3 if the total grew by more than this" },
	{},
};

static const struct argp argp = {
	.options = own_options,
	.parser = parse_option,
	.args_doc = "OLD NEW",
	.doc = "Show what got slower or faster between two recordings.\v"
	       "Examples:\n"
	       "  stackpulse-analyze diff run.db.old run.db\n"
	       "  stackpulse-analyze diff --by source main.db branch.db\n"
	       "  stackpulse-analyze diff --fail-above 10 main.db branch.db\n"
	       "  stackpulse-analyze diff --counter instructions --fail-above 1 a.db b.db",
};

static struct error *close_side(void *context, enum side side)
{
	diff_side_close(&((struct diff *)context)->sides[side]);
	return NULL;
}

static void diff_deinit(struct diff *diff)
{
	on_both_sides(close_side, diff);
	moves_deinit(&diff->moves);
	dict_deinit(&diff->strings);
}

static struct error *load_side(void *context, enum side side)
{
	struct diff *diff = context;

	return diff_side_load(&diff->sides[side], diff->filter, diff->counter);
}

static bool command_failed(const struct run_row *run)
{
	return known_or(run->exit_code, 0) || known_or(run->signal, 0);
}

/* Points out what would make two recordings differ even if their workloads did not. */
static void note_unlike_runs(const struct diff *diff, enum diff_by by)
{
	for_each_side(side) {
		const struct diff_side *own = &diff->sides[side];
		const struct run_row *run = own->scope->run, *other = diff->sides[!side].scope->run;
		const char *path = db_path(own->scope->db);

		if (command_failed(run) && !command_failed(other))
			program_note("the command failed in %s, so it may have done less", path);
		if (own->counter && own->counter->scaled)
			program_note("%s holds estimates of %s: the counter was multiplexed", path,
				     own->counter->name);
		if (!own->counter && by != DIFF_BY_TOOL && by != DIFF_BY_SOURCE &&
		    by != DIFF_BY_CODE && run->kernel_sampled && !other->kernel_sampled &&
		    other->frequency_hz > 0)
			program_note("only %s has samples of kernel time", path);
	}
}

static struct error *print_changes(struct diff *diff, const struct options *options,
				   enum diff_by by)
{
	struct changes changes = { by };
	struct error *error = changes_collect(diff, &changes);
	AUTO_TABLE struct table *table = changes_table_create(diff, &changes, true);

	vec_for_each(row, &changes.rows)
		changes_table_add(table, by, row);
	vec_deinit(&changes.rows);
	if (!error)
		options_print(options, table, DEFAULT_ROWS);
	return error;
}

/* A gate must not pass for want of figures. */
static struct error *check_gate_input(const struct diff_side *side, const char *what)
{
	const char *path = db_path(side->scope->db), *state = side->scope->run->state;

	if (!string_equal(state, "complete"))
		return error_remedy(
			error_new("cannot judge by %s: its state is '%s', not 'complete'", path,
				  state ?: "-"),
			"record the whole run again");
	if (!known(side->total))
		return error_remedy(error_new("cannot judge by %s: it has no %s to compare", path,
					      what),
				    "check that the filters select some process");
	return NULL;
}

static struct error *apply_gate(const struct diff *diff, const struct request *request, int *status)
{
	const char *what = request->counter ?: "CPU time";
	struct figure (*format)(int64_t) = request->counter ? format_count : format_duration;
	int64_t old = diff->sides[OLD_SIDE].total, new = diff->sides[NEW_SIDE].total;

	for_each_side(side)
		TRY(check_gate_input(&diff->sides[side], what));

	double percent = new == old ? 0 : 100.0 * (new - old) / old;
	bool failed = percent > request->limit_percent;

	fflush(stdout);
	program_note("%s: %s went from %s to %s (%+.2f%%), and the limit is +%g%%",
		     failed ? "FAILED" : "passed", what, format(old).text, format(new).text,
		     percent, request->limit_percent);
	*status = failed ? EXIT_GATE_FAILED : EXIT_SUCCESS;
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { .by = DIFF_BY_TOTAL,
				   .noise_percent = DEFAULT_NOISE_PERCENT,
				   .limit_percent = NAN };
	struct options options = options_parse(
		&argp, &request, OPTIONS_OUTPUT | OPTIONS_FILTERS | OPTIONS_RULES, argc, argv);
	AUTO(diff_deinit)
	struct diff diff = {
		.filter = &options.filter,
		.counter = request.counter,
		.rules_path = options.rules_path,
		.noise_percent = request.noise_percent,
	};

	for_each_side(side) {
		TRY(db_open(request.paths[side], &diff.sides[side].db));
		note_recording_gaps(diff.sides[side].db);
	}
	TRY(on_both_sides(load_side, &diff));
	note_unlike_runs(&diff, request.by);
	TRY(request.by == DIFF_BY_TOTAL ? diff_print_overview(&diff, &options) :
					  print_changes(&diff, &options, request.by));
	return isnan(request.limit_percent) ? NULL : apply_gate(&diff, &request, status);
}

COMMAND(diff, "diff", "what got slower between two recordings", 90, run);
