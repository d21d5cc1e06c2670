/* stackpulse-analyze phases. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/phases/report.h"
#include "tree/weights.h"

#define DEFAULT_ROWS_BY_SOURCE 40

enum { OPTION_BY = 0x100 };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	static const char *const keys[] = {
		[PHASES_BY_TOOL] = "tool", [PHASES_BY_SOURCE] = "source"
	};
	enum phases_by *by = state->input;

	if (key != OPTION_BY)
		return ARGP_ERR_UNKNOWN;
	*by = options_choice(state, "--by", value, keys, ARRAY_SIZE(keys));
	return 0;
}

static const struct argp_option own_options[] = {
	{ "by", OPTION_BY, "KEY", .doc = "tool (default) or source" },
	{},
};

static const struct argp argp = {
	.options = own_options,
	.parser = parse_option,
	.doc = "Divide the time of GCC, clang and rustc into phases, from their stacks alone.\v"
	       "Examples:\n"
	       "  stackpulse-analyze phases\n"
	       "  stackpulse-analyze phases --by source --match 'parser\\.cc'\n"
	       "  stackpulse-analyze phases --rules my-compiler.rules",
};

static void count_sample(void *context, const struct sample_row *sample)
{
	(void)sample;
	++*(int64_t *)context;
}

/* A run with samples but with no compiler has an empty answer, which is not a failure. */
static struct error *explain_no_rows(struct scope *scope)
{
	int64_t samples = 0;

	TRY(weights_scan(scope, WEIGHT_SAMPLED, count_sample, &samples));
	if (!samples)
		return weights_explain_none(scope, WEIGHT_SAMPLED);
	program_note("no sample is in a phase of GCC, clang or rustc; --rules adds other tools");
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	enum phases_by by = PHASES_BY_TOOL;
	struct options options = options_parse(&argp, &by, OPTIONS_REPORT | OPTIONS_RULES, argc,
					       argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_PHASES struct phases *phases = NULL;
	AUTO_TABLE struct table *table = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter,
		       by == PHASES_BY_SOURCE ? PHASES_FOREST_PARTS : 0, &scope));
	TRY(phases_create(scope, options.rules_path, &phases));
	TRY(phases_table(scope, phases, by, &table));
	if (!table_row_count(table))
		TRY(explain_no_rows(scope));
	options_print(&options, table, by == PHASES_BY_SOURCE ? DEFAULT_ROWS_BY_SOURCE : 0);
	return NULL;
}

COMMAND(phases, "phases", "compiler time by phase", 20, run);
