/* Printing the summary as text. The lines that count processes are worded as proctree's are. */
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "base/table.h"
#include "schema/run_facts.h"
#include "tree/report/line.h"
#include "tree/report/report.h"

/* Without -v. Every tool is listed unless the output is a terminal. */
#define MAX_TOOLS 20
#define MAX_SURVIVORS 10

/* Cuts the workload's text to what a terminal has left, unless -v or -w says otherwise. */
static void add_fitted(struct text_line *line, const struct tree_report *report, enum style style,
		       const char *text, size_t reserved)
{
	line_fit(line, style, text, known_or(report->options->width, line_room(line, reserved)));
}

static void print_heading(struct text_line *line, const struct tree_report *report)
{
	const struct run_row *run = db_run(report->db);
	int64_t wall_ns = known_or(run->wall_ns, report->forest->end_ns);
	int64_t cpu_ns = report->summary.cpu_ns;
	AUTO_TEXT struct text facts = {};

	run_describe(&facts, run, wall_ns, cpu_ns);
	if (report->scope->selection.everything)
		run_describe_load(&facts, run, wall_ns, cpu_ns);
	else
		text_add(&facts, " in the selected processes");
	add_fitted(line, report, STYLE_BOLD, run->command ?: db_path(report->db), facts.count + 2);
	line_printf(line, STYLE_PLAIN, ": %s", facts.items);
	line_end(line);
}

/* A column that is shown only if the recording has something for it. */
static enum column_audience shown_if(bool condition)
{
	return condition ? FOR_ALL : FOR_NOBODY;
}

/* The first columns are spaced as proctree's are. */
static struct table *create_tool_table(const struct tree_summary *summary, size_t rows)
{
	bool has_ipc = !isnan(summary_ipc(summary, summary_counts(summary, ALL_TOOLS)));
	bool has_memory = known(summary->usage.max_rss_bytes), unsplit = false;

	for (const struct tool_total *tool = summary->tools.items; rows--; tool++)
		unsplit |= split_falls_short(tool->cpu_ns, tool->user_ns, tool->sys_ns);

	struct table *table = table_create((const struct column[]){
		{ "count", COLUMN_INTEGER, .min_width = 7 },
		{ "tool", COLUMN_TEXT, .tight = true, .min_width = 8, .style = STYLE_BOLD },
		{ "user", COLUMN_FIGURE, .tight = true, .min_width = 7 },
		{ "sys", COLUMN_FIGURE, .tight = true, .min_width = 7 },
		{ "cpu", COLUMN_FIGURE, shown_if(unsplit), .tight = true, .min_width = 7 },
		{ "cpu%", COLUMN_FIGURE, .min_width = 5 },
		{ "peak RSS", COLUMN_SIZE, shown_if(has_memory) },
		{},
	});

	vec_for_each(counter, &summary->counters->all)
		table_add_column(table, (struct column){ counter->name, COLUMN_COUNT,
							 .title = counter->name });
	table_add_column(table, (struct column){ "IPC", COLUMN_REAL, shown_if(has_ipc) });
	table_add_column(table, (struct column){ "hottest function", COLUMN_TEXT,
						 shown_if(summary->coverage.samples) });
	return table;
}

static void add_tool(struct table *table, const struct tree_report *report,
		     const struct tool_total *tool)
{
	const struct tree_summary *summary = &report->summary;
	const int64_t *counts = summary_counts(summary, tool->tool_id);
	bool split = !split_falls_short(tool->cpu_ns, tool->user_ns, tool->sys_ns);
	AUTO_TEXT struct text hottest = {};

	table_int(table, tool->processes);
	table_text(table, forest_tool_name(report->forest, tool->tool_id));
	table_text(table, format_seconds(split ? tool->user_ns : UNKNOWN).text);
	table_text(table, format_seconds(split ? tool->sys_ns : UNKNOWN).text);
	table_text(table, format_seconds(tool->cpu_ns).text);
	if (known(tool->cpu_ns) && summary->cpu_ns)
		table_printf(table, "%.1f", 100.0 * tool->cpu_ns / summary->cpu_ns);
	else
		table_text(table, NULL);
	table_int(table, tool->max_rss_bytes);
	for (size_t i = 0; i < summary->counters->all.count; i++)
		table_int(table, counts[i]);
	table_real(table, summary_ipc(summary, counts));
	terminal_fit(&hottest, summary->hottest.items[tool->tool_id] ?: "",
		     known_or(report->options->width, 0));
	table_text(table, text_string(&hottest));
}

static void print_rest(struct text_line *line, size_t count)
{
	if (!count)
		return;
	line_printf(line, STYLE_DIM, "        and %zu more, which -v lists", count);
	line_end(line);
}

static void print_tools(struct text_line *line, const struct tree_report *report)
{
	const tool_total_vec *tools = &report->summary.tools;
	bool all = report->options->verbose || !line->terminal.columns;
	size_t rows = all ? tools->count : MIN(tools->count, MAX_TOOLS);
	AUTO_TABLE struct table *table = create_tool_table(&report->summary, rows);
	AUTO_TEXT struct text text = {};
	struct terminal terminal = line->terminal;

	/* With -v or -w, the width of the terminal cuts nothing. */
	if (known(report->options->width))
		terminal.columns = 0;
	for (size_t i = 0; i < rows; i++)
		add_tool(table, report, &tools->items[i]);
	if (rows)
		table_to_text(table, &terminal, &text);
	fputs(text_string(&text), stdout);
	print_rest(line, tools->count - rows);
}

static void print_survivors(struct text_line *line, const struct tree_report *report)
{
	const u32_vec *survivors = &report->summary.survivors;
	size_t rows = MIN(survivors->count, report->options->verbose ? SIZE_MAX : MAX_SURVIVORS);

	printf("%zu processes running\n", survivors->count);
	for (size_t i = 0; i < rows; i++) {
		const struct process_row *process = &report->forest->processes[survivors->items[i]];

		line_printf(line, STYLE_DIM, "%7u ", process->pid);
		add_fitted(line, report, STYLE_PLAIN,
			   db_cmdline(report->db, process->command_id) ?:
				   forest_tool_name(report->forest, process->tool_id),
			   0);
		line_end(line);
	}
	print_rest(line, survivors->count - rows);
}

static void print_waits(const struct usage_figures *usage)
{
	if (!known(usage->blocked_ns))
		return;
	printf("process time: %s s running, %s s queued for a CPU, ",
	       format_seconds(usage->cpu_ns).text, format_seconds(usage->queued_ns).text);
	if (usage->held_ns > 0)
		printf("%s s held by the recorder, ", format_seconds(usage->held_ns).text);
	printf("%s s blocked\n", format_seconds(usage->blocked_ns).text);
}

static void print_limits(const struct run_row *run)
{
	AUTO_TEXT struct text limits = {};

	run_describe_limits(&limits, run);
	if (limits.count)
		printf("limits: %s\n", limits.items);
}

static void print_counters(struct text_line *line, const struct tree_summary *summary)
{
	const int64_t *count = summary_counts(summary, ALL_TOOLS);
	double ipc = summary_ipc(summary, count);

	vec_for_each(counter, &summary->counters->all) {
		line_printf(line, STYLE_PLAIN, "%s %s ",
			    line->width ? "," : "counters:", format_count(*count++).text);
		line_fit(line, STYLE_PLAIN, counter->name, 0);
		if (counter->scaled)
			line_printf(line, STYLE_YELLOW, " (estimated: multiplexed)");
	}
	if (!isnan(ipc))
		line_printf(line, STYLE_PLAIN, ", %.2f instructions per cycle", ipc);
	if (line->width)
		line_end(line);
}

static void print_coverage(const struct text_line *line, const struct tree_report *report)
{
	AUTO_TEXT struct text words = {};

	coverage_describe(&words, &report->summary.coverage, db_run(report->db), &line->terminal);
	printf("coverage: %s\n", text_string(&words));
}

static void print_unsampled(struct text_line *line, const struct tree_report *report)
{
	AUTO_TEXT struct text words = {};

	if (!unsampled_matters(report->scope, &report->summary.unsampled))
		return;
	unsampled_describe(&words, report->scope, &report->summary.unsampled);
	line_printf(line, STYLE_PLAIN, "not sampled: ");
	line_fit(line, STYLE_PLAIN, words.items, 0);
	line_end(line);
}

static void print_origin(struct text_line *line, const struct run_row *run)
{
	const char *facts[][2] = {
		{ "at", run->started_at },   { "on", run->host },	  { "Linux", run->kernel },
		{ "capture", run->capture }, { "sampler", run->sampler }, { "event", run->event },
	};

	line_printf(line, STYLE_PLAIN, "recorded:");
	for (size_t i = 0, shown = 0; i < ARRAY_SIZE(facts); i++) {
		if (facts[i][1]) {
			line_printf(line, STYLE_PLAIN, "%s %s ", shown++ ? "," : "", facts[i][0]);
			line_fit(line, STYLE_PLAIN, facts[i][1], 0);
		}
	}
	if (run->frequency_hz > 0)
		line_printf(line, STYLE_PLAIN, " at %" PRId64 " Hz%s", run->frequency_hz,
			    run->kernel_sampled ? "" : " in user mode only");
	if (known(run->recorder_cpu_ns))
		line_printf(line, STYLE_PLAIN, ", for %s s of CPU",
			    format_seconds(run->recorder_cpu_ns).text);
	line_end(line);
}

static void print_note(struct text_line *line, const char *message)
{
	AUTO_FREE char *copy = xstrdup(message);
	char *rest;

	for (char *part = strtok_r(copy, "\n", &rest); part; part = strtok_r(NULL, "\n", &rest)) {
		line_printf(line, STYLE_YELLOW, "%-6s", part == copy ? "note:" : "");
		line_fit(line, STYLE_PLAIN, part, 0);
		line_end(line);
	}
}

/* Ends the line with a command that runs a report on this recording. */
static void end_with_command(struct text_line *line, const struct tree_report *report,
			     const char *name)
{
	AUTO_TEXT struct text command = {};

	text_printf(&command, "stackpulse-analyze %s", name);
	if (strcmp(db_path(report->db), DEFAULT_RECORDING)) {
		text_add_char(&command, ' ');
		escape_shell_word(&command, db_path(report->db));
	}
	line_fit(line, STYLE_CYAN, command.items, 0);
	line_end(line);
}

static void point_to_compiler_reports(struct text_line *line, const struct tree_report *report)
{
	const struct tree_summary *summary = &report->summary;
	int64_t half_ns = MAX(summary->cpu_ns / 2, 0);

	if (summary->compiler_cpu_ns <= half_ns)
		return;
	if (summary->coverage.samples) {
		line_printf(line, STYLE_PLAIN, "compilers took %.0f%% of the CPU; to see on what: ",
			    100.0 * summary->compiler_cpu_ns / summary->cpu_ns);
		end_with_command(line, report, "phases");
	}
	if (summary->has_code_samples) {
		line_printf(line, STYLE_PLAIN, "to see which of your code took the time: ");
		end_with_command(line, report, "code");
	} else if (summary->clang_cpu_ns > half_ns) {
		line_printf(line, STYLE_PLAIN,
			    "to see which of your code took the time, record with "
			    "-ftime-trace among clang's flags, and run ");
		end_with_command(line, report, "code");
	}
}

void tree_report_print_summary(const struct tree_report *report)
{
	AUTO(text_line_deinit) struct text_line line = { terminal_of(stdout) };
	const struct tree_summary *summary = &report->summary;

	print_heading(&line, report);
	printf("%u processes\n", report->scope->selection.count);
	print_tools(&line, report);
	print_survivors(&line, report);
	printf("%" PRId64 " maximum processes\n", summary->max_alive);
	print_waits(&summary->usage);
	print_limits(db_run(report->db));
	print_counters(&line, summary);
	print_coverage(&line, report);
	print_unsampled(&line, report);
	if (report->options->verbose)
		print_origin(&line, db_run(report->db));
	vec_for_each(note, &summary->notes)
		print_note(&line, note->message);
	point_to_compiler_reports(&line, report);
}
