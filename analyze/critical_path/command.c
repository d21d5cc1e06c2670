/* stackpulse-analyze critical-path. */
#include "analyze/command.h"
#include "analyze/critical_path/critical_path.h"
#include "analyze/graph/replay.h"
#include "analyze/load/limits.h"
#include "analyze/options.h"
#include "base/units.h"

#define DEFAULT_ROWS 25

enum { OPTION_ALL = 0x100 };

struct request {
	int64_t jobs; /* UNKNOWN for the recording itself */
	bool all;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == 'j')
		program_check_option(state,
				     parse_integer("--jobs", value, 0, 1000000, &request->jobs));
	else if (key == OPTION_ALL)
		request->all = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "jobs", 'j', "N",
			  .doc = "estimate the build with N jobs on N CPUs; 0 is no limit" },
			{ "all", OPTION_ALL, .doc = "list every step, on the path or not" },
			{},
		},
	.parser = parse_option,
	.doc = "The chain of steps that set the wall time, and what each one waited for. A step's "
	       "slack is how much longer it could take if job slots were no limit.\v"
	       "Examples:\n"
	       "  stackpulse-analyze critical-path\n"
	       "  stackpulse-analyze critical-path --jobs 32   would more CPUs help?\n"
	       "  stackpulse-analyze critical-path --jobs 0    the longest chain of dependencies",
};

static char *describe_wall(const struct graph *graph, const struct path_report *report,
			   int64_t jobs)
{
	struct figure wall = format_duration(report->wall_ns);
	struct figure recorded = format_duration(graph->steps.forest->end_ns);

	if (jobs > 0)
		return xasprintf("With %d job%s on %d CPU%s, an estimated %s (recorded: %s)",
				 (int)jobs, plural(jobs), (int)jobs, plural(jobs), wall.text,
				 recorded.text);
	if (!jobs)
		return xasprintf("With no limit on jobs or CPUs, an estimated %s (recorded: %s)",
				 wall.text, recorded.text);
	return xasprintf("Wall time: %s", wall.text);
}

/* More job slots cannot give a build more CPU time than its quota allows. */
static void print_quota(const struct graph *graph, int64_t jobs)
{
	const struct run_row *run = graph->steps.scope->run;
	struct replay_options options = { .slots = jobs ?: JOBS_UNLIMITED };

	if (!known(jobs))
		limits_print(run);
	else if (graph->cpus < (double)run->cpus && options.slots > graph->cpus)
		printf("Within the recorded quota of %s, those jobs take an estimated %s.\n",
		       describe_cpus(graph->cpus).text,
		       format_duration(replay_wall_ns(graph, options)).text);
}

static void print_summary(const struct graph *graph, const struct path_report *report)
{
	int64_t slots_ns = report->wall_ns - report->longest_ns;

	if (slots_ns > report->wall_ns / 100)
		printf("The longest chain of dependencies takes %s; waits for job slots add %s.\n",
		       format_duration(report->longest_ns).text, format_duration(slots_ns).text);
	else
		puts("Dependencies set all of that time: more job slots would not help.");
	if (graph->pools.count == 1)
		puts("Edges: who waited for whom.");
	else if (graph->steps.scope->run->files_recorded)
		puts("Edges: files written and then read, and who waited for whom.");
	else
		puts("Edges: outputs named in commands, and who waited for whom "
		     "(no --files).");
	putchar('\n');
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { .jobs = UNKNOWN };
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	struct table_output output = options_output(&options, DEFAULT_ROWS);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_GRAPH struct graph *graph = NULL;

	(void)status;
	TRY(scope_open(options.path, &options.filter, GRAPH_FOREST_PARTS, &scope));
	TRY(graph_create(scope, &graph));

	int jobs = request.jobs > 0 ? request.jobs : JOBS_UNLIMITED;
	AUTO_FREE struct timing *replayed =
		known(request.jobs) ? replay(graph, (struct replay_options){ jobs, jobs }) : NULL;
	struct path_request path = { replayed ?: graph->recorded, request.all };

	if (table_format_is_for_people(output.format) && !request.all &&
	    !known(options.output.limit))
		path.fold_to = TAKE(output.limit, 0);

	struct path_report report = critical_path_report(graph, path);
	AUTO_TABLE struct table *table = report.table;
	AUTO_FREE char *wall = describe_wall(graph, &report, request.jobs);

	if (output.format == TABLE_TEXT) {
		printf("%s.\n", wall);
		print_quota(graph, request.jobs);
		print_summary(graph, &report);
	} else if (output.format == TABLE_MARKDOWN) {
		options_heading(&options, "%s.", wall);
	}
	table_print(table, &output);
	return NULL;
}

COMMAND(critical_path, "critical-path", "the chain of steps that set the wall time", 50, run);
