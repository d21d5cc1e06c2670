/* stackpulse-analyze timeline. */
#include <math.h>

#include "analyze/command.h"
#include "analyze/load/chart.h"
#include "analyze/load/limits.h"
#include "analyze/load/stretches.h"
#include "analyze/options.h"
#include "schema/run_facts.h"

/* The run queue is drawn if it held this many threads for each one on a CPU. */
#define MIN_QUEUED_SHARE 0.1
/* People see the held time if it is this part of the CPU time. */
#define MIN_HELD_SHARE 0.05

enum { OPTION_SLICES = 0x100 };

static const char *const kind_names[] = {
	[STRETCH_IDLE] = "idle", [STRETCH_SERIAL] = "serial", [STRETCH_PARALLEL] = "parallel"
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	if (key != OPTION_SLICES)
		return ARGP_ERR_UNKNOWN;
	program_check_option(state, parse_integer("--slices", value, 1, MAX_SLICES, state->input));
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "slices", OPTION_SLICES, "N",
			  .doc = "list the load in N equal slices instead" },
			{},
		},
	.parser = parse_option,
	.doc = "CPUs busy over time, and what ran in each idle, serial or parallel stretch.\v"
	       "Examples:\n"
	       "  stackpulse-analyze timeline\n"
	       "  stackpulse-analyze timeline --from 40s --to 1m\n"
	       "  stackpulse-analyze timeline --slices 500 --format csv   figures to plot",
};

static char *describe(const struct steps *steps, const struct stretch *stretch)
{
	uint32_t id = stretch->process_id;

	if (id && (stretch->kind == STRETCH_IDLE || !steps_is_driver(steps, id)))
		return steps_name(steps, id);
	if (!stretch->processes)
		return NULL;
	if (stretch->processes == 1)
		return xasprintf("%s itself", steps_title(steps, id));
	return xasprintf("%s%s%s processes, chiefly %s", id ? steps_title(steps, id) : "",
			 id ? ": " : "", format_count(stretch->processes).text,
			 forest_tool_name(steps->forest, stretch->tool_id));
}

static struct column held_column(const struct cpu_load *load)
{
	double held = 0, busy = 0;

	for (size_t i = 0; i < load->slices.count; i++) {
		held += load->held[i];
		busy += load->busy[i];
	}
	return (struct column){ "held_threads", COLUMN_REAL,
				held > busy * MIN_HELD_SHARE ? FOR_ALL : FOR_PROGRAMS, "held" };
}

static struct table *stretch_table(const struct scope *scope, const struct cpu_load *load)
{
	const struct column columns[] = {
		{ "start_ns", COLUMN_DURATION },
		{ "end_ns", COLUMN_DURATION, FOR_PROGRAMS },
		{ "wall_ns", COLUMN_DURATION },
		{ "kind", COLUMN_TEXT },
		{ "busy_cpus", COLUMN_REAL, .title = "busy" },
		{ "queued_threads", COLUMN_REAL, .title = "queued" },
		held_column(load),
		{ "what", COLUMN_TEXT, .title = "what ran" },
		{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "cmdline", COLUMN_TEXT, FOR_PROGRAMS },
		{},
	};
	struct table *table = table_create(columns);
	AUTO_STEPS struct steps steps;

	steps_init(&steps, scope);

	AUTO_VEC stretch_vec stretches = stretches_find(&steps, load);

	vec_for_each(stretch, &stretches) {
		const struct process_row *process = &scope->forest->processes[stretch->process_id];
		AUTO_FREE char *what = describe(&steps, stretch);

		table_int(table, stretch->start_ns);
		table_int(table, stretch->end_ns);
		table_int(table, stretch->end_ns - stretch->start_ns);
		table_text(table, kind_names[stretch->kind]);
		table_real(table, stretch->busy);
		table_real(table, stretch->queued);
		table_real(table, load->held_known ? stretch->held : NAN);
		table_text(table, what);
		table_int(table, stretch->process_id ?: UNKNOWN);
		table_text(table, db_cmdline(scope->db, process->command_id));
	}
	return table;
}

static struct table *slice_table(const struct cpu_load *load)
{
	const struct column columns[] = {
		{ "start_ns", COLUMN_DURATION },
		{ "end_ns", COLUMN_DURATION },
		{ "busy_cpus", COLUMN_REAL, .title = "busy" },
		{ "queued_threads", COLUMN_REAL, .title = "queued" },
		held_column(load),
		{},
	};
	struct table *table = table_create(columns);

	for (size_t i = 0; i < load->slices.count; i++) {
		table_int(table, slice_start_ns(&load->slices, i));
		table_int(table, slice_start_ns(&load->slices, i + 1));
		table_real(table, load->busy[i]);
		table_real(table, load->queued[i]);
		table_real(table, load->held_known ? load->held[i] : NAN);
	}
	return table;
}

static struct figure label_cpus(double cpus)
{
	return figure_printf("%.4g", cpus);
}

static void print_chart(const struct scope *scope, struct cpu_load *load)
{
	cpu_load_reslice(load, scope, chart_width());

	const struct slices *slices = &load->slices;
	struct chart chart = { slices, load->busy, .top = run_usable_cpus(scope->run),
			       .label = label_cpus };
	double busy = 0, queued = 0;

	for (size_t i = 0; i < slices->count; i++) {
		double share = (double)slice_length_ns(slices, i) /
			       (slices->to_ns - slices->from_ns);

		busy += load->busy[i] * share;
		queued += load->queued[i] * share;
	}
	printf("%.*f of %s busy over %s", chart.top < 1 ? 2 : 1, busy,
	       describe_cpus(chart.top).text,
	       format_duration(slices->to_ns - slices->from_ns).text);
	if (queued > busy * MIN_QUEUED_SHARE) {
		printf(", and %.1f threads in the run queue (%s)", queued, chart_shade());
		chart.above = load->queued;
		chart.top *= busy + queued > 1.25 * chart.top ? 2 : 1;
	}
	puts(".");
	limits_print(scope->run);
	putchar('\n');
	chart_print(&chart);
	putchar('\n');
}

static struct error *run(int argc, char **argv, int *status)
{
	int64_t slices = 0;
	struct options options = options_parse(&argp, &slices, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_CPU_LOAD struct cpu_load load = {};

	(void)status;
	TRY(scope_open(options.path, &options.filter, READY_FOREST_PARTS, &scope));
	TRY(cpu_load_read(scope, slices ?: STRETCH_SLICES, &load));

	AUTO_TABLE struct table *table = slices ? slice_table(&load) : stretch_table(scope, &load);

	if (!slices && options.output.format == TABLE_TEXT)
		print_chart(scope, &load);
	options_print(&options, table, 0);
	return NULL;
}

COMMAND(timeline, "timeline", "CPUs busy over time, and the serial stretches", 40, run);
