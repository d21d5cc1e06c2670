/*
 * Printing the report as JSON, with the names of the database's views. Processes form a flat list,
 * parents first, since parsers limit nesting and a tree has no such limit.
 */
#include <math.h>

#include "base/json.h"
#include "tree/report/report.h"

static void begin_object(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_object(json);
}

static void begin_array(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_array(json);
}

static void write_run(struct json *json, const struct run_row *run)
{
	begin_object(json, "run");
	json_string_field(json, "run_id", run->run_id && *run->run_id ? run->run_id : NULL);
	json_string_field(json, "command", run->command);
	json_string_field(json, "cwd", run->cwd);
	json_string_field(json, "started_at", run->started_at);
	json_string_field(json, "host", run->host);
	json_int_field(json, "cpus", run->cpus);
	json_int_field(json, "wall_ns", run->wall_ns);
	json_int_field(json, "exit_code", run->exit_code);
	json_int_field(json, "signal", run->signal);
	json_string_field(json, "state", run->state);
	json_string_field(json, "capture", run->capture);
	json_string_field(json, "sampler", run->sampler);
	json_int_field(json, "lost_records", run->lost_records);
	json_real_field(json, "cpu_quota", run->cpu_quota > 0 ? run->cpu_quota : NAN);
	json_int_field(json, "throttled_ns", run->throttled_ns);
	json_int_field(json, "memory_limit_bytes", run->memory_limit_bytes);
	json_int_field(json, "oom_kills", run->oom_kills);
	json_end_object(json);
}

static void write_counts(struct json *json, const struct tree_summary *summary, uint32_t tool_id)
{
	const int64_t *counts = summary_counts(summary, tool_id);

	if (!summary->counters->all.count)
		return;
	json_real_field(json, "ipc", summary_ipc(summary, counts));
	begin_object(json, "counters");
	vec_for_each(counter, &summary->counters->all)
		json_int_field(json, counter->name, *counts++);
	json_end_object(json);
}

static void write_unsampled(struct json *json, struct shortfall shortfall)
{
	json_int_field(json, "unsampled_ns", shortfall.cpu_ns ? shortfall.unsampled_ns : UNKNOWN);
}

static void write_tool(struct json *json, const struct tree_report *report,
		       const struct tool_total *tool)
{
	struct weight_sum sampled = weights_of_tool(&report->summary.weights, tool->tool_id);

	json_begin_object(json);
	json_string_field(json, "tool", report->forest->tools[tool->tool_id]);
	json_int_field(json, "processes", tool->processes);
	json_int_field(json, "cpu_ns", tool->cpu_ns);
	json_int_field(json, "user_ns", tool->user_ns);
	json_int_field(json, "sys_ns", tool->sys_ns);
	json_int_field(json, "wall_ns", tool->wall_ns);
	json_int_field(json, "max_rss_bytes", tool->max_rss_bytes);
	json_int_field(json, "samples", sampled.samples);
	write_unsampled(json, shortfall_of(report->scope, tool->cpu_ns, sampled.weight));
	json_string_field(json, "hottest_function", report->summary.hottest.items[tool->tool_id]);
	write_counts(json, &report->summary, tool->tool_id);
	json_end_object(json);
}

static void write_summary(struct json *json, const struct tree_report *report)
{
	const struct tree_summary *summary = &report->summary;

	begin_object(json, "summary");
	json_int_field(json, "processes", report->scope->selection.count);
	json_int_field(json, "running", summary->survivors.count);
	json_int_field(json, "max_processes", summary->max_alive);
	json_int_field(json, "partial", summary->coverage.partial);
	json_int_field(json, "command_lines", summary->coverage.command_lines);
	json_int_field(json, "cpu_ns", summary->cpu_ns);
	json_int_field(json, "queued_ns", summary->usage.queued_ns);
	json_int_field(json, "held_ns", summary->usage.held_ns);
	json_int_field(json, "blocked_ns", summary->usage.blocked_ns);
	json_int_field(json, "samples", summary->coverage.samples);
	json_int_field(json, "user_stacks", coverage_user_stacks(&summary->coverage));
	json_int_field(json, "complete_stacks", summary->coverage.samples_by_end[STACK_COMPLETE]);
	write_unsampled(json, summary->unsampled.all);
	write_counts(json, summary, ALL_TOOLS);
	begin_array(json, "tools");
	vec_for_each(tool, &summary->tools)
		write_tool(json, report, tool);
	json_end_array(json);
	begin_array(json, "notes");
	vec_for_each(note, &summary->notes) {
		json_begin_object(json);
		json_int_field(json, "time_ns", note->time_ns);
		json_string_field(json, "kind", note->kind);
		json_string_field(json, "message", note->message);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

/* What only a single process has. A folded line passes entry 0 of the forest, which is blank. */
static void write_identity(struct json *json, struct db *db, const struct process_row *process)
{
	json_int_field(json, "pid", process->id ? process->pid : UNKNOWN);
	json_string_field(json, "cmdline", db_cmdline(db, process->command_id));
	json_string_field(json, "exe", db_string(db, process->exe_id));
	json_string_field(json, "cwd", db_string(db, process->cwd_id));
	json_string_field(json, "source", db_string(db, process->source_id));
	json_string_field(json, "output", db_string(db, process->output_id));
	json_string_field(json, "target", db_string(db, process->target_id));
	json_string_field(json, "rule", db_string(db, process->rule_id));
	json_string_field(json, "origin_file", db_string(db, process->origin_file_id));
	json_int_field(json, "origin_line", process->origin_line ?: UNKNOWN);
	json_string_field(json, "cache", cache_result_name(process->cache));
	json_int_field(json, "exit_code", process->exit_code);
	json_int_field(json, "signal", process->signal);
	json_int_field(json, "oom_killed", process->oom_killed);
}

static void write_totals(struct json *json, const struct line_totals *totals)
{
	const struct usage_figures *usage = &totals->usage;
	bool whole = known(totals->start_ns) && known(totals->end_ns);

	json_int_field(json, "start_ns", totals->start_ns);
	json_int_field(json, "end_ns", totals->end_ns);
	json_int_field(json, "wall_ns", whole ? totals->end_ns - totals->start_ns : UNKNOWN);
	json_int_field(json, "cpu_ns", usage->cpu_ns);
	json_int_field(json, "user_ns", usage->user_ns);
	json_int_field(json, "sys_ns", usage->sys_ns);
	json_int_field(json, "queued_ns", usage->queued_ns);
	json_int_field(json, "held_ns", usage->held_ns);
	json_int_field(json, "blocked_ns", usage->blocked_ns);
	json_int_field(json, "max_rss_bytes", usage->max_rss_bytes);
	json_int_field(json, "read_bytes", usage->read_bytes);
	json_int_field(json, "write_bytes", usage->write_bytes);
	json_int_field(json, "threads", usage->threads);
	json_int_field(json, "samples", usage->samples);
	json_string_field(json, "observed", totals->partial ? "partial" : "full");
	json_bool_field(json, "matched", totals->matched);
}

static void write_threads(struct json *json, const struct tree_report *report, uint32_t process_id)
{
	begin_array(json, "thread_list");
	chain_for_each(place, &report->threads_of, process_id) {
		const struct thread_row *thread = &report->threads.items[place - 1];

		json_begin_object(json);
		json_int_field(json, "tid", thread->tid);
		json_string_field(json, "name", db_string(report->db, thread->name_id));
		json_int_field(json, "cpu_ns", thread->cpu_ns);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_hot(struct json *json, const struct stacks *stacks, const struct hot_list *list)
{
	write_unsampled(json, list->shortfall);
	begin_array(json, "hot");
	vec_for_each(hot, &list->functions) {
		json_begin_object(json);
		json_string_field(json, "function", stacks->functions.items[hot->function_id].name);
		json_string_field(json, "module", stacks_function_module(stacks, hot->function_id));
		json_int_field(json, "weight", hot->weight);
		json_real_field(json, "percent", hot->percent);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_line(struct json *json, const struct tree_report *report, size_t index)
{
	const struct outline *outline = &report->outline;
	const struct outline_line *line = &outline->lines.items[index];
	const struct process_row *first = outline_first(outline, line);
	const struct process_row *single = line->count == 1 ? first : report->forest->processes;
	struct line_totals totals = outline_totals(outline, line);
	int64_t parent_id = UNKNOWN;

	if (line->parent != NO_LINE)
		parent_id = outline_first(outline, &outline->lines.items[line->parent])->id;
	json_begin_object(json);
	json_int_field(json, "id", first->id);
	json_int_field(json, "parent_id", parent_id);
	json_int_field(json, "depth", line->depth);
	json_string_field(json, "tool", report->forest->tools[first->tool_id]);
	if (report->options->collapse) {
		json_int_field(json, "count", line->count);
		json_int_field(json, "failed", totals.failed);
	}
	write_identity(json, report->db, single);
	write_totals(json, &totals);
	if (report->counters.all.count) {
		begin_object(json, "counters");
		vec_for_each(counter, &report->counters.all)
			json_int_field(json, counter->name, outline_count(outline, line, counter));
		json_end_object(json);
	}
	if (report->options->shown & SHOW_THREADS)
		write_threads(json, report, single->id);
	if (report->options->hot)
		write_hot(json, report->scope->stacks, &report->hot.by_line.items[index]);
	json_end_object(json);
}

void tree_report_print_json(const struct tree_report *report)
{
	AUTO_JSON struct json *json = json_create(stdout, true);

	json_begin_object(json);
	write_run(json, db_run(report->db));
	if (report->options->summary)
		write_summary(json, report);
	if (report->options->tree) {
		begin_array(json, "processes");
		for (size_t i = 0; i < report->outline.lines.count; i++)
			write_line(json, report, i);
		json_end_array(json);
	}
	json_end_object(json);
	json_end_line(json);
}
