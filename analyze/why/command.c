/* stackpulse-analyze why. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/why/why.h"
#include "base/path.h"

#define DEFAULT_ROWS 25

enum { OPTION_BASELINE = 0x100, OPTION_FILE };

struct request {
	const char *baseline, *file;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_BASELINE && request->baseline)
		argp_error(state, "why takes one --baseline: the build before this one");
	else if (key == OPTION_BASELINE)
		request->baseline = value;
	else if (key == OPTION_FILE && !*value)
		argp_error(state, "--file needs the path of an output");
	else if (key == OPTION_FILE)
		request->file = value;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.doc = "Show why the build's steps ran: the root causes, the dearest first.\v"
	       "Examples:\n"
	       "  stackpulse-analyze why\n"
	       "  stackpulse-analyze why --baseline before.db --file app",
	.parser = parse_option,
	.options =
		(const struct argp_option[]){
			{ "baseline", OPTION_BASELINE, "OLD",
			  .doc = "a recording of an earlier build, for its flags and its files' contents" },
			{ "file", OPTION_FILE, "PATH",
			  .doc = "show the chain of steps that led to this output" },
			{},
		},
};

/* A relative path may start here, or where the build began, or be the end of a longer one. */
static struct table *find_chain(const struct why *why, const char *file)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	const char *directories[] = { here, why->jobs.steps->scope->run->cwd };

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		AUTO_FREE char *path = path_absolute(directories[i], file);
		struct table *table = path ? why_chain_table(why, path) : NULL;

		if (table)
			return table;
	}

	AUTO_FREE char *real = realpath(file, NULL);

	return why_chain_table(why, file) ?: real ? why_chain_table(why, real) : NULL;
}

static struct error *print_chain(const struct options *options, const struct why *why,
				 const char *file)
{
	AUTO_TABLE struct table *table = find_chain(why, file);

	if (!table)
		return error_remedy(error_new("no step in %s made %s", options->path, file),
				    "it was up to date, or it is not an output; without --file, "
				    "why lists all that was rebuilt");
	options_print(options, table, 0);
	return NULL;
}

static void print_roots(const struct options *options, const struct why *why)
{
	AUTO_FREE char *line = why_in_one_line(why);
	AUTO_TABLE struct table *table = why_table(why);

	if (line)
		options_heading(options, "%s", line);
	if (!line || options->output.format != TABLE_TEXT)
		options_print(options, table, DEFAULT_ROWS);
	if (table_row_count(table) && why->jobs.accounts.list.count == 1)
		program_note("the recording holds no evidence about files; it may be from an older "
			     "release, or of a build in another mount namespace");
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = {};
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL, *baseline = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter, WHY_FOREST_PARTS, &scope));
	if (request.baseline)
		TRY(scope_open(request.baseline, &(struct filter){}, WHY_FOREST_PARTS, &baseline));

	AUTO_STEPS struct steps steps;
	AUTO_WHY struct why why = {};

	steps_init(&steps, scope);
	TRY(why_find(&steps, baseline, &why));
	if (request.file)
		return print_chain(&options, &why, request.file);
	print_roots(&options, &why);
	return NULL;
}

COMMAND(why, "why", "why each step was rebuilt, by root cause", 33, run);
