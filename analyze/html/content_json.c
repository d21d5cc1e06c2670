/*
 * The page's data as JSON. Long lists are written column by column, in coarser units, and as
 * differences where that makes the numbers small: they compress well and parse quickly.
 */
#include <math.h>

#include "analyze/html/content.h"
#include "base/program.h"
#include "base/status.h"
#include "base/table_cells.h"
#include "base/text.h"
#include "base/units.h"
#include "schema/run_facts.h"
#include "tree/coverage.h"

#define MAX_SOURCES 2000

/* Writes an array with the expression's value for each `item` of a vec. */
#define WRITE_COLUMN(json, key, item, vec, expression) \
	do {                                           \
		begin_list(json, key);                 \
		vec_for_each(item, vec)                \
			json_int(json, expression);    \
		json_end_array(json);                  \
	} while (0)

static void begin_list(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_array(json);
}

static void begin_section(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_object(json);
}

static int64_t in_units(int64_t figure, int64_t unit)
{
	return known(figure) ? figure / unit : UNKNOWN;
}

static int64_t difference(int64_t *previous, int64_t value)
{
	return value - TAKE(*previous, value);
}

static void write_coverage(const struct content *content, struct json *json)
{
	const struct scope *scope = content->scope;
	const struct weights *seen = &content->samples.seen;
	struct coverage coverage = coverage_of(&scope->selection, seen);
	AUTO_UNSAMPLED struct unsampled unsampled = unsampled_find(scope, &content->tools, seen);
	AUTO_TEXT struct text covered = {}, missed = {};

	coverage_describe(&covered, &coverage, scope->run, NULL);
	json_string_field(json, "coverage", text_string(&covered));
	if (unsampled.all.unsampled_ns)
		unsampled_describe(&missed, scope, &unsampled);
	json_string_field(json, "unsampled", missed.items);
}

static void write_run(const struct content *content, struct json *json)
{
	const struct run_row *run = content->scope->run;
	AUTO_TEXT struct text limits = {};

	begin_section(json, "run");
	json_string_field(json, "version", STACKPULSE_VERSION);
	json_string_field(json, "command", run->command);
	json_string_field(json, "cwd", run->cwd);
	json_string_field(json, "started_at", run->started_at);
	json_string_field(json, "host", run->host);
	json_string_field(json, "kernel", run->kernel);
	json_string_field(json, "state", run->state);
	json_string_field(json, "capture", run->capture);
	json_string_field(json, "sampler", run->sampler);
	json_string_field(json, "counted_event",
			  scope_samples_time(content->scope) ? NULL : run->event);
	json_real_field(json, "cpus", round(run_usable_cpus(run) * 1000) / 1000);
	run_describe_limits(&limits, run);
	json_string_field(json, "limits", limits.items);
	json_string_field(json, "status", format_status(run->exit_code, run->signal).text);
	json_bool_field(json, "failed", known_or(run->exit_code, 0) || known_or(run->signal, 0));
	json_int_field(json, "frequency_hz", run->frequency_hz);
	json_int_field(json, "processes", content->scope->selection.count);
	json_int_field(json, "samples", content->samples.seen.samples);
	write_coverage(content, json);
	json_end_object(json);

	begin_list(json, "notes");
	vec_for_each(note, &content->notes)
		json_string(json, *note);
	vec_for_each(omission, &content->omissions)
		json_string(json, *omission);
	json_end_array(json);
}

static uint32_t string_number(struct dict *strings, const char *string)
{
	return dict_at_string(strings, string ?: "")->index;
}

static uint32_t command_number(const struct content *content, struct dict *strings, uint32_t id)
{
	const char *command = db_cmdline(content->scope->db, id) ?: "";

	if (strnlen(command, content->command_bytes + 1) <= content->command_bytes)
		return string_number(strings, command);

	AUTO_FREE char *cut = xasprintf("%.*s [cut]", (int)content->command_bytes, command);

	return string_number(strings, cut);
}

static uint32_t status_number(struct dict *strings, const struct process_row *process)
{
	return string_number(strings, process_status(process).text);
}

/* A helper such as cc1 is named after the source of the compile that it belongs to. */
static const char *subject_of(const struct content *content, const struct process_row *process)
{
	const struct source_index *sources = &content->source_index;

	return sources_subject(source_index_name(sources, sources->by_process[process->id]),
			       db_string(content->scope->db, process->output_id));
}

static void write_box_texts(const struct content *content, struct dict *strings, struct json *json)
{
	const struct boxes *boxes = &content->boxes;
	const struct source_index *sources = &content->source_index;
	struct db *db = content->scope->db;
	int64_t previous = 0;

	WRITE_COLUMN(json, "command", box, &boxes->all,
		     difference(&previous,
				command_number(content, strings, box->process->command_id)));
	WRITE_COLUMN(json, "status", box, &boxes->all, status_number(strings, box->process));
	WRITE_COLUMN(json, "subject", box, &boxes->all,
		     string_number(strings, subject_of(content, box->process)));
	WRITE_COLUMN(json, "cwd", box, &boxes->all,
		     string_number(strings, db_string(db, box->process->cwd_id)));
	WRITE_COLUMN(json, "output", box, &boxes->all,
		     string_number(strings, db_string(db, box->process->output_id)));
	WRITE_COLUMN(
		json, "source", box, &boxes->all,
		string_number(strings,
			      source_index_name(sources, sources->by_process[box->process->id])));
}

static void write_box_figures(const struct content *content, struct json *json)
{
	const struct forest *forest = content->scope->forest;
	const struct boxes *boxes = &content->boxes;
	int64_t id = 0, pid = 0, start_us = 0;

#define COLUMN(key, expression) WRITE_COLUMN(json, key, box, &boxes->all, expression)
	COLUMN("id", difference(&id, box->process->id));
	COLUMN("pid", difference(&pid, box->process->pid));
	COLUMN("parent", box - boxes->all.items - box->parent);
	COLUMN("count", box->count);
	COLUMN("tool", box->process->tool_id);
	COLUMN("start", difference(&start_us, forest_start_ns(box->process) / NS_PER_US));
	COLUMN("end", forest_wall_ns(forest, box->process) / NS_PER_US);
	COLUMN("cpu", in_units(box->process->cpu_ns, NS_PER_US));
	COLUMN("user", in_units(box->process->user_ns, NS_PER_US));
	COLUMN("queued", in_units(box->process->queued_ns, NS_PER_US));
	COLUMN("held", in_units(box->process->held_ns, NS_PER_US));
	COLUMN("blocked", in_units(process_blocked_ns(box->process), NS_PER_US));
	COLUMN("rss", in_units(box->process->max_rss_bytes, KIB));
	COLUMN("failed", process_failed(box->process));
	COLUMN("threads", box->process->threads);
	COLUMN("partial", box->process->partial);
#undef COLUMN
}

static void write_boxes(const struct content *content, struct json *json)
{
	AUTO(dict_deinit) struct dict strings = {};

	string_number(&strings, NULL);
	begin_section(json, "boxes");
	write_box_figures(content, json);
	write_box_texts(content, &strings, json);
	json_end_object(json);

	begin_list(json, "strings");
	vec_for_each(entry, &strings.entries)
		json_string(json, (*entry)->key);
	json_end_array(json);
}

static void write_samples(const struct page_samples *samples, struct json *json)
{
	int64_t time_us = 0;

	begin_section(json, "samples");
	WRITE_COLUMN(json, "time", sample, &samples->kept,
		     difference(&time_us, sample->time_ns / NS_PER_US));
	WRITE_COLUMN(json, "box", sample, &samples->kept, sample->box);
	WRITE_COLUMN(json, "call", sample, &samples->kept, sample->call);
	WRITE_COLUMN(json, "phase", sample, &samples->kept, sample->phase);
	WRITE_COLUMN(json, "weight", sample, &samples->kept, sample->weight);
	json_end_object(json);

	begin_section(json, "calls");
	WRITE_COLUMN(json, "parent", call, &samples->calls,
		     call - samples->calls.items - call->parent);
	WRITE_COLUMN(json, "name", call, &samples->calls, call->name);
	WRITE_COLUMN(json, "phase", call, &samples->calls, call->phase);
	json_end_object(json);
}

static void write_names(const struct content *content, struct json *json)
{
	const struct forest *forest = content->scope->forest;
	const struct stacks *stacks = content->scope->stacks;

	begin_list(json, "toolNames");
	for (uint32_t id = 0; id <= forest->tool_count; id++)
		json_string(json, forest_tool_name(forest, id));
	json_end_array(json);

	begin_list(json, "phaseNames");
	for (unsigned phase = 0; phase < phases_count(content->phases); phase++)
		json_string(json, phases_name(content->phases, phase));
	json_end_array(json);

	begin_list(json, "functions");
	vec_for_each(frame_id, &content->samples.frame_ids) {
		const struct frame_row *frame = &stacks->frames.items[*frame_id];

		json_begin_object(json);
		json_string_field(json, "name", stacks_function_name(stacks, frame->function_id));
		json_string_field(json, "module",
				  stacks_function_module(stacks, frame->function_id));
		json_bool_field(json, "kernel", frame->kind == FRAME_KERNEL);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_averages(struct json *json, const char *key, const double *averages, size_t count)
{
	begin_list(json, key);
	for (size_t i = 0; i < count; i++)
		json_real(json, round(averages[i] * 100) / 100);
	json_end_array(json);
}

static void write_load(const struct content *content, struct json *json)
{
	const struct slices *slices = &content->cpu.slices;

	begin_section(json, "load");
	json_int_field(json, "from", slices->from_ns);
	json_int_field(json, "to", slices->to_ns);
	json_int_field(json, "slice", slices->slice_ns);
	json_int_field(json, "peakRss", content->memory.peak_bytes);
	json_int_field(json, "peakTime", content->memory.peak_ns);
	write_averages(json, "busy", content->cpu.busy, slices->count);
	write_averages(json, "queued", content->cpu.queued, slices->count);
	begin_list(json, "rss");
	for (size_t i = 0; i < content->memory.slices.count; i++)
		json_int(json, content->memory.rss_bytes[i]);
	json_end_array(json);
	json_end_object(json);
}

static const struct cell *cell_named(const struct table *table, size_t row, const char *name)
{
	vec_for_each(column, &table->columns) {
		if (!strcmp(column->name, name))
			return &table_row(table, row)[column - table->columns.items];
	}
	abort();
}

static uint32_t box_of_step(const struct content *content, size_t row)
{
	return content->boxes
		.by_process[cell_named(content->critical_path, row, "process_id")->integer];
}

/* Steps that follow each other in one fold become one. */
static void write_critical_path(const struct content *content, struct json *json)
{
	const struct table *steps = content->critical_path;
	size_t count = table_row_count(steps);

	begin_list(json, "critical");
	for (size_t row = 0; row < count; row++) {
		uint32_t box = box_of_step(content, row);
		bool folded = !content->boxes.all.items[box].process->id;

		if (!box)
			continue;
		json_begin_object(json);
		json_int_field(json, "box", box);
		json_string_field(json, "name",
				  folded ? "(short steps)" : cell_named(steps, row, "step")->text);
		json_int_field(json, "start", cell_named(steps, row, "start_ns")->integer);
		while (folded && row + 1 < count && box_of_step(content, row + 1) == box)
			row++;
		json_int_field(json, "end", cell_named(steps, row, "end_ns")->integer);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_tables(const struct content *content, struct json *json)
{
	begin_list(json, "tools");
	vec_for_each(total, &content->tools) {
		json_begin_object(json);
		json_int_field(json, "tool", total->tool_id);
		json_int_field(json, "processes", total->processes);
		json_int_field(json, "cpu_ns", total->cpu_ns);
		json_int_field(json, "wall_ns", total->wall_ns);
		json_int_field(json, "max_rss_bytes", total->max_rss_bytes);
		json_end_object(json);
	}
	json_end_array(json);
	json_string(json, "sources");
	table_write_json(content->sources, json, MAX_SOURCES);
	json_string(json, "advice");
	table_write_json(content->advice, json, 0);
}

void content_write_json(const struct content *content, struct json *json)
{
	json_begin_object(json);
	write_run(content, json);
	write_names(content, json);
	write_boxes(content, json);
	write_samples(&content->samples, json);
	write_load(content, json);
	write_critical_path(content, json);
	write_tables(content, json);
	json_end_object(json);
}
