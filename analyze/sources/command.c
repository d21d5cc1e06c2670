/* stackpulse-analyze sources. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/sources/repeats.h"
#include "analyze/sources/sources.h"

#define DEFAULT_ROWS 25

enum { OPTION_BY = 0x100, OPTION_REPEATED };

struct request {
	enum sources_by by;
	bool repeated;
};

static const char *const keys[] = {
	[SOURCES_BY_FILE] = "file",
	[SOURCES_BY_DIRECTORY] = "directory",
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_BY)
		request->by = options_choice(state, "--by", value, keys, ARRAY_SIZE(keys));
	else if (key == OPTION_REPEATED)
		request->repeated = true;
	else
		return ARGP_ERR_UNKNOWN;
	if (request->repeated && request->by != SOURCES_BY_FILE)
		argp_error(state, "--repeated lists files, so it takes no --by directory");
	return 0;
}

static const struct argp argp = {
	.doc = "Show what each source file cost, with a compiler driver's helpers counted in.\v"
	       "Examples:\n"
	       "  stackpulse-analyze sources --limit 10\n"
	       "  stackpulse-analyze sources --by directory --format csv",
	.parser = parse_option,
	.options =
		(const struct argp_option[]){
			{ "by", OPTION_BY, "KEY", .doc = "file (default) or directory" },
			{ "repeated", OPTION_REPEATED,
			  .doc = "list the sources that were compiled more than once" },
			{},
		},
};

static struct error *print_sources(const struct options *options, struct scope *scope,
				   enum sources_by by)
{
	AUTO_PHASES struct phases *phases = NULL;
	AUTO_TABLE struct table *table = NULL;

	TRY(phases_create(scope, options->rules_path, &phases));
	TRY(sources_table(scope, phases, by, &table));
	if (!table_row_count(table))
		program_note("no process%s is a compiler, linker or interpreter with a source file",
			     scope->selection.everything ? "" : " that passes the filters");
	options_print(options, table, DEFAULT_ROWS);
	return NULL;
}

static void print_repeats(const struct options *options, const struct scope *scope)
{
	AUTO_STEPS struct steps steps;

	steps_init(&steps, scope);

	AUTO_REPEATS struct repeats repeats = repeats_of_sources(&steps);
	AUTO_TABLE struct table *table = repeats_table(&steps, &repeats);

	if (!repeats.list.count)
		program_note("no source was compiled more than once");
	options_print(options, table, DEFAULT_ROWS);
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { SOURCES_BY_FILE };
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT | OPTIONS_RULES,
					       argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter,
		       request.repeated ? STEPS_FOREST_PARTS : SOURCES_FOREST_PARTS, &scope));
	if (!request.repeated)
		return print_sources(&options, scope, request.by);
	print_repeats(&options, scope);
	return NULL;
}

COMMAND(sources, "sources", "the cost of each source file or directory", 30, run);
