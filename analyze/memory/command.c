/* stackpulse-analyze memory. */
#include "analyze/command.h"
#include "analyze/load/budget.h"
#include "analyze/load/chart.h"
#include "analyze/load/memory_load.h"
#include "analyze/options.h"
#include "base/escape.h"
#include "schema/run_facts.h"

#define DEFAULT_ROWS 15

enum { OPTION_BUDGET = 0x100, OPTION_SLICES };

struct request {
	int64_t budget_bytes, slices;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_BUDGET)
		program_check_option(state, parse_size("--budget", value, &request->budget_bytes));
	else if (key == OPTION_SLICES)
		program_check_option(state, parse_integer("--slices", value, 1, MAX_SLICES,
							  &request->slices));
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "budget", OPTION_BUDGET, "SIZE",
			  .doc = "find the largest -j that fits in SIZE (default: the run's)" },
			{ "slices", OPTION_SLICES, "N",
			  .doc = "list the total in N equal slices instead" },
			{},
		},
	.parser = parse_option,
	.doc = "The resident memory of all processes together, and who was alive at its peak. "
	       "It is the sum of their RSS, which counts a shared page once for each.\v"
	       "Examples:\n"
	       "  stackpulse-analyze memory\n"
	       "  stackpulse-analyze memory --budget 8G   how many jobs can an 8 GiB runner take?",
};

static struct table *resident_table(const struct steps *steps, const struct memory_load *load,
				    int64_t safe_jobs)
{
	static const struct column columns[] = {
		{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "rss_bytes", COLUMN_SIZE, .title = "RSS" },
		{ "percent", COLUMN_PERCENT, .title = "share" },
		{ "max_rss_bytes", COLUMN_SIZE, .title = "own peak" },
		{ "pid", COLUMN_INTEGER },
		{ "label", COLUMN_TEXT, FOR_PEOPLE, "alive at the peak" },
		{ "name", COLUMN_TEXT, FOR_PROGRAMS },
		{ "target", COLUMN_TEXT, FOR_PROGRAMS },
		{ "tool", COLUMN_TEXT, FOR_PROGRAMS },
		{ "cmdline", COLUMN_TEXT, FOR_PROGRAMS },
		{ "peak_ns", COLUMN_DURATION, FOR_PROGRAMS },
		{ "peak_bytes", COLUMN_SIZE, FOR_PROGRAMS },
		{ "safe_jobs", COLUMN_INTEGER, FOR_PROGRAMS },
		{},
	};
	struct table *table = table_create(columns);

	vec_for_each(resident, &load->at_peak) {
		const struct process_row *process = &steps->forest->processes[resident->process_id];
		AUTO_FREE char *label = steps_name(steps, process->id);
		AUTO_FREE char *name = steps_command_name(steps, process->id);

		table_int(table, process->id);
		table_int(table, resident->rss_bytes);
		table_percent(table, resident->rss_bytes, load->summed_bytes);
		table_int(table, MAX(process->max_rss_bytes, resident->rss_bytes));
		table_int(table, process->pid);
		table_text(table, label);
		table_text(table, name);
		table_text(table, steps_target(steps, process->id));
		table_text(table, steps->forest->tools[process->tool_id]);
		table_text(table, db_cmdline(steps->forest->db, process->command_id));
		table_int(table, load->peak_ns);
		table_int(table, load->peak_bytes);
		table_int(table, safe_jobs);
	}
	return table;
}

static struct table *slice_table(const struct memory_load *load)
{
	struct table *table = table_create((const struct column[]){
		{ "start_ns", COLUMN_DURATION },
		{ "end_ns", COLUMN_DURATION },
		{ "rss_bytes", COLUMN_SIZE, .title = "RSS" },
		{},
	});

	for (size_t i = 0; i < load->slices.count; i++) {
		table_int(table, slice_start_ns(&load->slices, i));
		table_int(table, slice_start_ns(&load->slices, i + 1));
		table_int(table, load->rss_bytes[i]);
	}
	return table;
}

static struct figure label_size(double bytes)
{
	return format_size(bytes);
}

static void print_chart(const struct memory_load *load)
{
	AUTO_FREE double *values = xcalloc(load->slices.count, sizeof(*values));

	for (size_t i = 0; i < load->slices.count; i++)
		values[i] = load->rss_bytes[i];
	putchar('\n');
	chart_print(&(struct chart){ &load->slices, values, .top = load->peak_bytes,
				     .label = label_size });
	putchar('\n');
}

static void print_limit(const struct run_row *run, const struct memory_load *load)
{
	if (load->summed_bytes > load->peak_bytes)
		printf("The peak is all that the run could use. The rows below add up to %s.\n",
		       format_size(load->summed_bytes).text);
	if (run->oom_kills > 0)
		printf("The kernel killed %s process%s for want of memory, so the build may need more.\n",
		       format_count(run->oom_kills).text, run->oom_kills == 1 ? "" : "es");
}

static void print_budget(const struct steps *steps, const struct budget *budget, int64_t bytes)
{
	struct figure size = format_size(bytes), needed = format_size(budget->needed_bytes);
	AUTO_FREE char *largest = steps_name(steps, budget->largest_id);
	AUTO_TEXT struct text name = {};

	escape_terminal(&name, largest);
	if (!budget->safe_jobs && budget->needed_bytes <= bytes)
		printf("No -j fits in %s: a job was killed even when it ran alone.\n", size.text);
	else if (!budget->safe_jobs)
		printf("No -j fits in %s: one job alone needs an estimated %s.\n", size.text,
		       needed.text);
	else if (budget->safe_jobs == budget->jobs)
		printf("Any -j fits in %s: all %s job%s at once would need an estimated %s.\n",
		       size.text, format_count(budget->jobs).text, plural(budget->jobs),
		       needed.text);
	else
		printf("The largest safe -j for %s is %u: at worst, an estimated %s.\n", size.text,
		       budget->safe_jobs, needed.text);
	printf("The largest job needs %s: %s\n", format_size(budget->largest_bytes).text,
	       text_string(&name));
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { .budget_bytes = UNKNOWN };
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT, argc, argv);
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_MEMORY_LOAD struct memory_load load = {};
	AUTO_STEPS struct steps steps = {};

	(void)status;
	TRY(scope_open(options.path, &options.filter, BUDGET_FOREST_PARTS, &scope));
	TRY(memory_load_read(scope, request.slices ?: (int64_t)chart_width(), &load));
	steps_init(&steps, scope);

	int64_t bytes = known_or(request.budget_bytes, run_usable_memory_bytes(scope->run));
	struct budget budget = known(bytes) ? budget_plan(&steps, bytes) : (struct budget){};
	AUTO_TABLE struct table *table =
		request.slices ?
			slice_table(&load) :
			resident_table(&steps, &load, budget.jobs ? budget.safe_jobs : UNKNOWN);

	if (!load.peak_bytes) {
		program_note("no memory figure was recorded for these processes");
	} else if (!request.slices && options.output.format == TABLE_TEXT) {
		printf("Peak: %s at %s, as summed RSS; pages that processes share count in each.\n",
		       format_size(load.peak_bytes).text, format_duration(load.peak_ns).text);
		if (budget.jobs)
			print_budget(&steps, &budget, bytes);
		print_limit(scope->run, &load);
		print_chart(&load);
	}
	if (!budget.jobs && known(request.budget_bytes))
		program_note(
			"no make, ninja or the like ran jobs here, so there is no -j to choose");
	options_print(&options, table, request.slices ? 0 : DEFAULT_ROWS);
	return NULL;
}

COMMAND(memory, "memory", "the peak of all processes together, and who was alive at it", 60, run);
