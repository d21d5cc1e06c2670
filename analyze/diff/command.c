/* stackpulse-analyze diff, and its gate for CI. */
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/command.h"
#include "analyze/diff/tables.h"
#include "analyze/diff/verdict.h"
#include "tree/gaps.h"

#define DEFAULT_ROWS 25

enum { OPTION_BY = 0x100 };

struct request {
	struct diff_request comparison;
	const char *new_path;
	enum diff_by by; /* DIFF_BY_TOTAL for the overview */
};

static struct error *check_request(const struct request *request)
{
	if (!request->new_path || !request->comparison.baselines.count)
		return error_remedy(
			error_usage("diff takes two recordings, the older first, or --baseline and "
				    "the new one"),
			"the last two here may be run.db.old and run.db");
	if (request->comparison.metric != METRIC_CPU && diff_by_is_sampled(request->by))
		return error_remedy(error_usage("%s per process, so there %s none by %s",
						request->comparison.counter ? "counters are" :
									      "wall time is",
						request->comparison.counter ? "are" : "is",
						diff_by_names[request->by]),
				    "use --by tool, target or source");
	return NULL;
}

/* Options come before arguments, wherever they stand on the command line. */
static error_t take_paths(struct request *request, struct argp_state *state)
{
	int count = state->argc - state->next;

	if (count > (request->comparison.baselines.count ? 1 : 2))
		program_check_option(state,
				     error_remedy(error_usage("too many recordings"),
						  "put --baseline before each but the new one"));
	if (count == 2)
		vec_push(&request->comparison.baselines, state->argv[state->next]);
	request->new_path = state->argv[state->argc - 1];
	state->next = state->argc;
	return 0;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->comparison;
		return 0;
	case OPTION_BY:
		request->by = options_choice(state, "--by", value, diff_by_names, DIFF_BY_TOTAL);
		return 0;
	case ARGP_KEY_ARGS:
		return take_paths(request, state);
	case ARGP_KEY_SUCCESS:
		program_check_option(state, check_request(request));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option own_options[] = {
	{ "by", OPTION_BY, "KEY",
	  .doc = "tool, target, source, phase, function or code; by default, the top rows of each" },
	{},
};

static const struct argp argp = {
	.options = own_options,
	.parser = parse_option,
	.args_doc = "OLD NEW\n--baseline OLD... NEW",
	.doc = "Show what got slower or faster since one or several earlier recordings.\v"
	       "Examples:\n"
	       "  stackpulse-analyze diff run.db.old run.db\n"
	       "  stackpulse-analyze diff --by source main.db branch.db\n"
	       "  stackpulse-analyze diff --fail-above 10 --baseline={a,b,c}.db branch.db\n"
	       "  stackpulse-analyze diff --counter instructions --fail-above 1 a.db b.db",
	.children = (const struct argp_child[]){ { &diff_request_argp }, {} },
};

/* Points out what would make two recordings differ even if their workloads did not. */
static void note_unlike_runs(const struct diff *diff, enum diff_by by)
{
	bool shows_samples = diff->request->metric == METRIC_CPU &&
			     (by == DIFF_BY_TOTAL || by == DIFF_BY_PHASE || by == DIFF_BY_FUNCTION);

	for_each_side(side) {
		const struct diff_side *own = &diff->sides[side];
		const struct run_row *run = own->scope->run, *other = diff->sides[!side].scope->run;

		if (own->counter && own->counter->scaled)
			program_note("%s holds estimates of %s: the counter was multiplexed",
				     db_path(own->db), own->counter->name);
		if (shows_samples && run->kernel_sampled && !other->kernel_sampled &&
		    other->frequency_hz > 0)
			program_note("only %s has samples of kernel time", db_path(own->db));
	}
}

/* What a verdict would have said of them. */
static void note_incomparable_runs(const struct diff *diff)
{
	for_each_side(side)
		if (diff->conditions[side].failed && !diff->conditions[!side].failed)
			program_note("the command failed in %s, so it may have done less",
				     db_path(diff->sides[side].db));
	vec_for_each(remark, &diff->remarks)
		program_note("%s", *remark);
}

static struct error *print_changes(struct diff *diff, enum diff_by by, const char *verdict)
{
	AUTO_CHANGES struct changes changes = { by };

	if (by == DIFF_BY_TOTAL)
		return diff_print_overview(diff, verdict);
	TRY(changes_collect(diff, &changes));

	AUTO_TABLE struct table *table = changes_table_create(diff, &changes, true);

	vec_for_each(row, &changes.rows)
		changes_table_add(table, by, row);
	options_print(diff->options, table, DEFAULT_ROWS);
	return NULL;
}

static bool streams_are_one(void)
{
	struct stat out, err;

	return !fstat(STDOUT_FILENO, &out) && !fstat(STDERR_FILENO, &err) &&
	       out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

/* It ends the report, and is repeated on standard error if that goes elsewhere, as to a log. */
static void print_verdict(const struct options *options, const struct verdict *verdict)
{
	bool in_report = table_format_is_for_people(options->output.format);

	if (in_report) {
		putchar('\n');
		options_heading(options, "%s: %s", verdict->word, verdict->headline);
		vec_for_each(detail, &verdict->details)
			options_heading(options, "%s", *detail);
	}
	fflush(stdout);
	if (!in_report || !streams_are_one())
		verdict_note(verdict);
}

static struct error *print_with_verdict(struct diff *diff, enum diff_by by, int *status)
{
	AUTO_VERDICT struct verdict verdict = {};
	AUTO_DIGEST struct digest digest = {};

	TRY(verdict_reach(diff, &verdict));
	if (verdict_is_growth(&verdict))
		TRY(digest_collect(diff, &digest));
	verdict_explain(&verdict, &digest);

	AUTO_FREE char *line = xasprintf("%s: %s", verdict.word, verdict.headline);

	TRY(print_changes(diff, by, line));
	print_verdict(diff->options, &verdict);
	if (!isnan(diff->request->limit_percent))
		*status = verdict_exit_status(&verdict);
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { diff_request_default(), .by = DIFF_BY_TOTAL };
	struct options options = options_parse(
		&argp, &request, OPTIONS_OUTPUT | OPTIONS_FILTERS | OPTIONS_RULES, argc, argv);
	AUTO_DIFF_REQUEST struct diff_request comparison = request.comparison;
	AUTO_DB struct db *db = NULL;
	AUTO_DIFF struct diff diff = { &comparison, &options };
	bool judged = diff_has_several_baselines(&diff) || !isnan(comparison.limit_percent);

	diff.kinds = request.by == DIFF_BY_TOTAL ? ~0u : 1u << request.by;
	if (judged)
		diff.kinds |= DIGEST_KINDS;
	options.redaction.choice = REDACTION_OFF; /* as in every report for the terminal */
	TRY(db_open(request.new_path, &db));
	note_recording_gaps(db);
	TRY(diff_load(&diff, db));
	note_unlike_runs(&diff, request.by);
	if (judged)
		return print_with_verdict(&diff, request.by, status);
	note_incomparable_runs(&diff);
	return print_changes(&diff, request.by, NULL);
}

COMMAND(diff, "diff", "what got slower since earlier recordings", 90, run);
