/* The data that page/recording.js describes, apart from the boxes. */
#include <math.h>

#include "analyze/html/columns.h"
#include "analyze/html/content.h"
#include "base/program.h"
#include "base/status.h"
#include "base/table_cells.h"
#include "base/text.h"
#include "base/units.h"
#include "schema/run_facts.h"
#include "tree/coverage.h"

#define MAX_SOURCES 2000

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

static void write_sampling(const struct content *content, struct json *json)
{
	const struct scope *scope = content->scope;
	AUTO_ERROR struct error *none = weights_exist(scope, WEIGHT_SAMPLED) ?
						NULL :
						weights_explain_none(scope, WEIGHT_SAMPLED);
	AUTO_FREE char *why = none ? xasprintf("%s. What to do: %s.", none->message, none->remedy) :
				     NULL;

	json_string_field(json, "sampler", scope->run->sampler);
	json_string_field(json, "counted_event",
			  scope_samples_time(scope) ? NULL : scope->run->event);
	json_int_field(json, "frequency_hz", scope->run->frequency_hz);
	json_int_field(json, "samples", content->samples.seen.samples);
	json_string_field(json, "noSamples", why);
	write_coverage(content, json);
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
	json_real_field(json, "cpus", round(run_usable_cpus(run) * 1000) / 1000);
	json_int_field(json, "machineCpus", run->cpus);
	json_int_field(json, "memory", run_usable_memory_bytes(run));
	run_describe_limits(&limits, run);
	json_string_field(json, "limits", limits.items);
	json_string_field(json, "status", format_status(run->exit_code, run->signal).text);
	json_bool_field(json, "failed", known_or(run->exit_code, 0) || known_or(run->signal, 0));
	json_int_field(json, "failedCommand",
		       content->failures.list.count ? content->failures.list.items->process_id :
						      UNKNOWN);
	json_int_field(json, "processes", content->scope->selection.count);
	json_string_field(json, "filter", content->filter.items);
	json_bool_field(json, "clipped", !selection_has_all_times(&content->scope->selection));
	write_sampling(content, json);
	json_end_object(json);

	begin_list(json, "notes");
	vec_for_each(note, &content->notes)
		json_string(json, *note);
	vec_for_each(omission, &content->omissions)
		json_string(json, *omission);
	json_end_array(json);
}

static void write_functions(const struct scope *scope, const struct page_samples *samples,
			    struct json *json)
{
	static const char *const kinds[FRAME_KIND_COUNT] = {
		[FRAME_KERNEL] = "kernel",     [FRAME_HEADER] = "header",
		[FRAME_TEMPLATE] = "template", [FRAME_FUNCTION] = "function",
		[FRAME_PASS] = "pass",	       [FRAME_MACRO] = "macro",
		[FRAME_SCRIPT] = "script",
	};
	const struct stacks *stacks = scope->stacks;

	begin_list(json, "functions");
	vec_for_each(frame_id, &samples->frame_ids) {
		const struct frame_row *frame = &stacks->frames.items[*frame_id];

		json_begin_object(json);
		json_string_field(json, "name", stacks_function_name(stacks, frame->function_id));
		json_string_field(json, "file",
				  samples->kind == WEIGHT_CODE ?
					  db_string(scope->db, frame->file_id) :
					  stacks_function_module(stacks, frame->function_id));
		json_string_field(json, "kind",
				  frame->kind < FRAME_KIND_COUNT ? kinds[frame->kind] : NULL);
		json_end_object(json);
	}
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

static void write_stacks(const struct scope *scope, const char *key,
			 const struct page_samples *samples, struct json *json)
{
	begin_section(json, key);
	write_functions(scope, samples, json);
	write_samples(samples, json);
	json_end_object(json);
}

static void write_names(const struct content *content, struct json *json)
{
	const struct forest *forest = content->scope->forest;

	begin_list(json, "toolNames");
	for (uint32_t id = 0; id <= forest->tool_count; id++)
		json_string(json, forest_tool_name(forest, id));
	json_end_array(json);

	begin_list(json, "phaseNames");
	for (unsigned phase = 0; phase < phases_count(content->phases); phase++)
		json_string(json, phases_name(content->phases, phase));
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

/* The boxes of all the lines of a step's recipe. */
static void write_lines(const struct content *content, uint32_t box, struct json *json)
{
	const struct place *places = content->graph->steps.places;
	uint32_t step = content->boxes.all.items[box].process->id;

	begin_list(json, "lines");
	for (uint32_t id = step ? places[step].first_line_id : 0; id; id = places[id].next_line_id)
		json_int(json, content->boxes.by_process[id]);
	json_end_array(json);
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
		write_lines(content, box, json);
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

static void write_failures(const struct content *content, struct json *json)
{
	WRITE_COLUMN(json, "fatal", failure, &content->failures.list,
		     content->boxes.by_process[failure->cause_id]);
}

static void write_targets(const struct targets *targets, struct json *json)
{
	begin_list(json, "targets");
	vec_for_each(target, &targets->rows) {
		json_begin_object(json);
		json_string_field(json, "name", target->name);
		json_string_field(json, "directory", target->directory);
		json_int_field(json, "steps", target->steps);
		json_int_field(json, "cpu_ns", target->cpu_ns);
		json_int_field(json, "wall_ns", target->wall_ns);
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
	content_write_boxes(content, json);
	write_stacks(content->scope, "native", &content->samples, json);
	write_stacks(content->scope, "code", &content->code, json);
	write_load(content, json);
	write_critical_path(content, json);
	write_failures(content, json);
	write_targets(&content->targets, json);
	causes_write_json(&content->causes, &content->boxes, json);
	write_tables(content, json);
	if (content->comparison.verdict.word) {
		json_string(json, "comparison");
		comparison_write_json(&content->comparison, json);
	}
	json_end_object(json);
}
