/* stackpulse-analyze waits. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/waits/waits.h"

#define DEFAULT_ROWS 25

enum { OPTION_ALL = 0x100 };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct waits_request *request = state->input;

	(void)value;
	if (key != OPTION_ALL)
		return ARGP_ERR_UNKNOWN;
	request->all = true;
	return 0;
}

static const struct argp argp = {
	.doc = "Show what the build waited for: locks, sockets, pipes, the disk and sleeps. "
	       "Each row names the process that waited longest.\v"
	       "Examples:\n"
	       "  stackpulse-analyze waits\n"
	       "  stackpulse-analyze waits --tool cargo --from 30s --format json",
	.parser = parse_option,
	.options =
		(const struct argp_option[]){
			{ "all", OPTION_ALL,
			  .doc = "include parents that wait for children, and pipes to busy processes" },
			{},
		},
};

static struct error *run(int argc, char **argv, int *status)
{
	struct waits_request request = {};
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_TABLE struct table *table = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter, WAITS_FOREST_PARTS, &scope));

	AUTO_STEPS struct steps steps;

	steps_init(&steps, scope);
	TRY(waits_table(&steps, request, &table));
	if (!table_row_count(table))
		program_note("no process%s was seen waiting%s",
			     scope->selection.everything ? "" : " that passes the filters",
			     request.all ? "" : " for anything but the build's own work");
	options_print(&options, table, DEFAULT_ROWS);
	return NULL;
}

COMMAND(waits, "waits", "what the build waited for: locks, sockets, pipes and sleeps", 55, run);
