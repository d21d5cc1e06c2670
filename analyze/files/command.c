/* stackpulse-analyze files. */
#include "analyze/command.h"
#include "analyze/files/file_uses.h"
#include "analyze/options.h"
#include "base/units.h"

#define DEFAULT_ROWS 25

enum { OPTION_FILE = 0x100, OPTION_HEADERS, OPTION_SYSTEM, OPTION_RACES };

struct request {
	const char *path;
	struct file_choice choice;
	bool races;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case OPTION_FILE:
		request->path = value;
		return 0;
	case OPTION_HEADERS:
		request->choice.headers = true;
		return 0;
	case OPTION_SYSTEM:
		request->choice.system = true;
		return 0;
	case OPTION_RACES:
		request->races = true;
		return 0;
	case ARGP_KEY_END:
		if (!!request->path + request->races +
			    (request->choice.headers || request->choice.system) >
		    1)
			argp_error(state,
				   "--file and --races are reports of their own: give one alone");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "headers", OPTION_HEADERS, .doc = "list only headers" },
			{ "system", OPTION_SYSTEM,
			  .doc = "also list the system's files, such as stdio.h" },
			{ "file", OPTION_FILE, "PATH", .doc = "list who wrote and read this file" },
			{ "races", OPTION_RACES,
			  .doc = "list inputs that were read before their writer had finished" },
			{},
		},
	.parser = parse_option,
	.doc = "Who wrote each file, and its cost: the CPU time of the jobs that would run "
	       "again if it were touched. Needs a recording made with --files.\v"
	       "Examples:\n"
	       "  stackpulse-analyze files --headers         the dearest headers to touch\n"
	       "  stackpulse-analyze files --file config.h   its producer and consumers\n"
	       "  stackpulse-analyze files --races           missing dependencies",
};

static void note_races(const struct steps *steps, const struct accesses *accesses)
{
	AUTO_TABLE struct table *races = races_table(steps, accesses);
	size_t count = table_row_count(races);

	if (count)
		program_note(
			"%s missing dependenc%s: --races lists the files that were read too early",
			format_count(count).text, count == 1 ? "y" : "ies");
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = {};
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_ACCESSES struct accesses accesses = {};
	AUTO_STEPS struct steps steps = {};
	AUTO_TABLE struct table *table = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter, STEPS_FOREST_PARTS, &scope));
	if (!scope->run->files_recorded)
		return error_remedy(error_new("%s holds no file accesses", options.path),
				    "record again with stackpulse-run --files");
	TRY(accesses_read(scope, &accesses));
	steps_init(&steps, scope);
	request.choice.limit = options_output(&options, DEFAULT_ROWS).limit;
	if (request.path)
		TRY(file_accesses_table(&steps, &accesses, request.path, &table));
	else if (request.races)
		table = races_table(&steps, &accesses);
	else
		table = files_table(&steps, &accesses, request.choice);
	table_set_directory(table, scope->run->cwd);
	if (request.races && !table_row_count(table) && options.output.format == TABLE_TEXT)
		puts("No input was read before the step that writes it had finished.");
	else
		options_print(&options, table, DEFAULT_ROWS);
	if (!request.path && !request.races)
		note_races(&steps, &accesses);
	return NULL;
}

COMMAND(files, "files", "who wrote and read each file, and what touching it costs", 70, run);
