/* Printing the tree as text, in the shape of proctree's: "PID) NAME key=value...". */
#include <inttypes.h>

#include "base/path.h"
#include "base/status.h"
#include "tree/report/line.h"
#include "tree/report/report.h"

struct printer {
	const struct tree_report *report;
	struct text_line line, figures;
	VEC(bool) more_below; /* by depth: whether a later sibling follows */
};

/* A guide takes three columns, and guides take at most half of a terminal. */
static uint32_t deepest_guide(const struct printer *printer)
{
	return printer->line.terminal.columns / 6;
}

static void add_indent(struct printer *printer, uint32_t depth, const char *last_guide)
{
	struct text_line *line = &printer->line;

	if (!line->terminal.unicode) {
		line_pad(line, 2 * (size_t)depth);
		return;
	}

	uint32_t hidden = depth - MIN(depth, deepest_guide(printer));

	if (hidden)
		line_printf(line, STYLE_DIM, "[+%u] ", hidden);
	for (uint32_t level = hidden + 1; level < depth; level++)
		line_printf(line, STYLE_DIM, "%s",
			    printer->more_below.items[level] ? "│  " : "   ");
	if (depth)
		line_printf(line, STYLE_DIM, "%s", last_guide);
}

/* Leaves the spaces out of the value, so that the line splits into fields. */
static void add_figure(struct text_line *figures, const char *key, struct figure value)
{
	char *space = strchr(value.text, ' ');

	if (space)
		memmove(space, space + 1, strlen(space));
	line_fit(figures, STYLE_PLAIN, " ", 0);
	line_fit(figures, STYLE_DIM, key, 0);
	line_fit(figures, STYLE_PLAIN, "=", 0);
	line_fit(figures, STYLE_PLAIN, value.text, 0);
}

static void add_status(struct text_line *figures, const struct process_row *process)
{
	if (known_or(process->signal, 0))
		line_printf(figures, STYLE_RED, " signal=%s", format_signal(process->signal).text);
	else if (process_failed(process))
		line_printf(figures, STYLE_RED, " exit=%" PRId64, process->exit_code);
	else
		add_figure(figures, "exit", format_count(process->exit_code));
}

static void add_usage(struct text_line *figures, unsigned shown, const struct usage_figures *usage)
{
	if (shown & SHOW_CPU) {
		add_figure(figures, "utime", format_seconds(usage->user_ns));
		add_figure(figures, "stime", format_seconds(usage->sys_ns));
		if (split_falls_short(usage->cpu_ns, usage->user_ns, usage->sys_ns))
			add_figure(figures, "cpu", format_seconds(usage->cpu_ns));
	}
	if (shown & SHOW_WAITS) {
		add_figure(figures, "running", format_seconds(usage->cpu_ns));
		add_figure(figures, "queued", format_seconds(usage->queued_ns));
		if (known(usage->held_ns))
			add_figure(figures, "held", format_seconds(usage->held_ns));
		add_figure(figures, "blocked", format_seconds(usage->blocked_ns));
	}
	if (shown & SHOW_MEMORY)
		add_figure(figures, "rss", format_size(usage->max_rss_bytes));
	if (shown & SHOW_IO) {
		add_figure(figures, "read", format_size(usage->read_bytes));
		add_figure(figures, "write", format_size(usage->write_bytes));
	}
	if (shown & SHOW_THREADS)
		add_figure(figures, "threads", format_count(usage->threads));
}

static void add_figures(struct printer *printer, const struct outline_line *entry,
			const struct line_totals *totals)
{
	const struct outline *outline = &printer->report->outline;
	unsigned shown = printer->report->options->shown;
	struct text_line *figures = &printer->figures;

	if (shown & SHOW_SPAN) {
		add_figure(figures, "start", format_seconds(totals->start_ns));
		add_figure(figures, "finish", format_seconds(totals->end_ns));
	}
	add_usage(figures, shown, &totals->usage);
	vec_for_each(counter, &outline->counters->all)
		add_figure(figures, counter->name,
			   format_count(outline_count(outline, entry, counter)));
	if (shown & SHOW_STATUS && entry->count == 1)
		add_status(figures, outline_first(outline, entry));
	else if (shown & SHOW_STATUS && totals->failed)
		line_printf(figures, STYLE_RED, " failed=%u", totals->failed);
	if (totals->oom_killed)
		line_printf(figures, STYLE_RED, " (out of memory)");
	if (totals->partial)
		line_printf(figures, STYLE_YELLOW, " (partial)");
	else if (!known(totals->end_ns))
		line_printf(figures, STYLE_YELLOW, " (running)");
}

/* A target is shown where it begins. It comes last, since it may hold spaces. */
static void add_target(struct printer *printer, const struct process_row *process)
{
	const struct forest *forest = printer->report->forest;
	const char *target = db_string(forest->db, process->target_id);
	uint32_t outer_id = forest->processes[process->parent_id].target_id;

	if (process->cache)
		line_printf(&printer->figures, STYLE_PLAIN, " cache=%s",
			    cache_result_name(process->cache));
	if (!target || string_equal(target, db_string(forest->db, outer_id)))
		return;
	line_printf(&printer->figures, STYLE_DIM, " target=");
	line_fit(&printer->figures, STYLE_CYAN, target, printer->line.terminal.columns / 3);
}

static size_t command_width(const struct printer *printer, size_t reserved)
{
	return known_or(printer->report->options->width, line_room(&printer->line, reserved));
}

static void print_process(struct printer *printer, const struct outline_line *entry)
{
	const struct tree_report *report = printer->report;
	const struct process_row *process = outline_first(&report->outline, entry);
	struct line_totals totals = outline_totals(&report->outline, entry);
	struct text_line *line = &printer->line, *figures = &printer->figures;
	const char *command = NULL;

	add_indent(printer, entry->depth, entry->last ? "└─ " : "├─ ");
	if (entry->count > 1)
		line_printf(line, STYLE_CYAN, "%u x ", entry->count);
	else
		line_printf(line, STYLE_DIM, "%u) ", process->pid);
	if (entry->count == 1 && report->options->full_command)
		command = db_cmdline(report->db, process->command_id);
	add_figures(printer, entry, &totals);
	if (entry->count == 1)
		add_target(printer, process);
	line_fit(line, totals.matched ? STYLE_BOLD : STYLE_DIM,
		 command ?: forest_tool_name(report->forest, process->tool_id),
		 command_width(printer, figures->width));
	text_add(&line->text, text_string(&figures->text));
	text_truncate(&figures->text, 0);
	figures->width = 0;
	line_end(line);
}

/* Starts a line that belongs to the entry above it, set further in than the entry's children. */
static void begin_detail(struct printer *printer, const struct outline_line *entry)
{
	const struct outline *outline = &printer->report->outline;
	bool has_children = entry < &vec_last(&outline->lines) && entry[1].depth > entry->depth;

	add_indent(printer, entry->depth + 1, has_children ? "│  " : "   ");
	line_printf(&printer->line, STYLE_PLAIN, "  ");
}

static void print_detail(struct printer *printer, const struct outline_line *entry,
			 const char *label, const char *text)
{
	if (!text)
		return;
	begin_detail(printer, entry);
	line_printf(&printer->line, STYLE_DIM, "%s: ", label);
	line_fit(&printer->line, STYLE_PLAIN, text, command_width(printer, 0));
	line_end(&printer->line);
}

static void print_details(struct printer *printer, const struct outline_line *entry)
{
	const struct tree_report *report = printer->report;
	const struct process_row *process = outline_first(&report->outline, entry);
	struct db *db = report->db;

	chain_for_each(id, &report->execs_of, process->id) {
		const struct exec_row *exec = &report->forest->execs[id];

		if (exec->seq < process->execs)
			print_detail(printer, entry, "was",
				     db_cmdline(db, exec->command_id) ?:
					     forest_tool_name(report->forest, exec->tool_id));
	}
	print_detail(printer, entry, "exe", db_string(db, process->exe_id));
	print_detail(printer, entry, "cwd", db_string(db, process->cwd_id));
	print_detail(printer, entry, "source", db_string(db, process->source_id));
	print_detail(printer, entry, "output", db_string(db, process->output_id));
	if (process->origin_line) {
		AUTO_FREE char *origin = xasprintf("%s:%u",
						   db_string(db, process->origin_file_id) ?: "",
						   process->origin_line);

		print_detail(printer, entry, "origin", origin);
	}
	chain_for_each(place, &report->threads_of, process->id) {
		const struct thread_row *thread = &report->threads.items[place - 1];
		AUTO_FREE char *text = xasprintf("%u %s cpu=%s", thread->tid,
						 db_string(db, thread->name_id) ?: UNKNOWN_NAME,
						 format_seconds(thread->cpu_ns).text);

		print_detail(printer, entry, "thread", text);
	}
}

static void print_hot(struct printer *printer, const struct outline_line *entry)
{
	const struct tree_report *report = printer->report;
	struct text_line *line = &printer->line;
	const struct hot_list *list =
		&report->hot.by_line.items[entry - report->outline.lines.items];
	bool timed = scope_samples_time(report->scope);

	vec_for_each(hot, &list->functions) {
		const char *module = stacks_function_module(report->scope->stacks,
							    hot->function_id);
		const char *module_name = path_base(module ?: "");

		begin_detail(printer, entry);
		line_printf(line, STYLE_CYAN, "%5.1f%% ", hot->percent);
		line_printf(line, STYLE_DIM, "%8s  ",
			    (timed ? format_duration : format_count)(hot->weight).text);
		line_fit(line, STYLE_PLAIN,
			 stacks_function_name(report->scope->stacks, hot->function_id),
			 command_width(printer, strlen(module_name) + 2));
		if (*module_name) {
			line_printf(line, STYLE_PLAIN, "  ");
			line_fit(line, STYLE_DIM, module_name, 0);
		}
		line_end(line);
	}
	if (shortfall_matters(report->scope, list->shortfall)) {
		AUTO_TEXT struct text words = {};

		shortfall_describe(&words, list->shortfall);
		print_detail(printer, entry, "not sampled", words.items);
	}
}

void tree_report_print_tree(const struct tree_report *report)
{
	struct terminal terminal = terminal_of(stdout);
	struct printer printer = { report, { terminal }, { terminal } };

	vec_for_each(entry, &report->outline.lines) {
		vec_resize(&printer.more_below, entry->depth + 1);
		printer.more_below.items[entry->depth] = !entry->last;
		print_process(&printer, entry);
		if (report->options->verbose && entry->count == 1)
			print_details(&printer, entry);
		if (report->options->hot)
			print_hot(&printer, entry);
	}
	text_line_deinit(&printer.line);
	text_line_deinit(&printer.figures);
	vec_deinit(&printer.more_below);
}
