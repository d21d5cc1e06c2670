/* Samples as the text of `perf script -F +pid`, shaped for the programs that import it. */
#include "analyze/export/export.h"

#include <inttypes.h>

#include "base/units.h"
#include "schema/read/tables.h"

struct script {
	const struct export_job *job;
	struct map tids; /* by thread id */
	string_vec frame_lines, tool_names; /* by id; each made when first needed */
	char *event;
	struct weights written; /* only the sums */
};

/*
 * Importers cut a final "+0x..." as an offset, which would merge all the functions that are named
 * by their address, so each name gets an offset to lose. Firefox Profiler drops a name that starts
 * with a parenthesis, and a frame with a space in its module. A recording holds no addresses.
 */
static char *make_frame_line(const struct stacks *stacks, const struct frame_row *frame)
{
	const char *name = stacks_function_name(stacks, frame->function_id);
	const char *module = stacks_function_module(stacks, frame->function_id);
	struct text line = {};

	text_printf(&line, "\t0 %s", *name == '(' ? "::" : "");
	export_add_name(&line, name, ';', ':');
	text_add(&line, "+0x0 (");
	export_add_name(&line,
			frame->kind == FRAME_KERNEL ? "[kernel.kallsyms]" :
			module			    ?:
						      "",
			' ', '_');
	text_add(&line, ")\n");
	return text_take(&line);
}

/* A line that starts with a space, "#" or "{" would be taken for a frame, a comment or JSON. */
static char *make_word(const char *name)
{
	struct text word = {};

	text_add(&word, strchr("#{", *name) ? "_" : "");
	export_add_name(&word, name, ' ', '_');
	return text_take(&word);
}

static void write_frame(struct script *script, uint32_t frame_id)
{
	const struct stacks *stacks = script->job->scope->stacks;
	char **line = &script->frame_lines.items[frame_id];

	*line = *line ?: make_frame_line(stacks, &stacks->frames.items[frame_id]);
	fputs_unlocked(*line, script->job->out);
}

static void write_sample(void *context, const struct sample_row *sample)
{
	struct script *script = context;
	const struct scope *scope = script->job->scope;
	uint32_t tool_id = forest_exec_tool(scope->forest, sample->exec_id);
	uint32_t pid = scope->forest->processes[sample->process_id].pid;
	const union map_value *tid = map_find(&script->tids, sample->thread_id);
	char **tool = &script->tool_names.items[tool_id];
	int64_t time_ns = MAX(sample->time_ns, 0);
	FILE *out = script->job->out;

	weights_count(&script->written, scope->forest, sample);
	if (ferror_unlocked(out))
		return;
	*tool = *tool ?: make_word(forest_tool_name(scope->forest, tool_id));
	fprintf(out, "%s %u/%u %" PRId64 ".%06" PRId64 ": %" PRId64 " %s: \n", *tool, pid,
		tid ? (uint32_t)tid->number : pid, time_ns / NS_PER_S,
		time_ns % NS_PER_S / NS_PER_US, sample->weight, script->event);
	if (!sample->stack_id)
		write_frame(script, 0);
	stack_for_each(id, scope->stacks, sample->stack_id)
		write_frame(script, scope->stacks->nodes.items[id].frame_id);
	putc_unlocked('\n', out);
}

static struct error *write_samples(struct script *script)
{
	struct scope *scope = script->job->scope;
	AUTO_VEC thread_row_vec threads = {};

	TRY(threads_load(scope->db, &threads));
	vec_for_each(thread, &threads)
		map_at(&script->tids, thread->id)->number = thread->tid;
	TRY(scope_load_stacks(scope));
	vec_resize(&script->frame_lines, scope->stacks->frames.count);
	vec_resize(&script->tool_names, scope->forest->tool_count + 1);
	TRY(weights_scan(scope, script->job->kind, write_sample, script));
	return export_review_samples(script->job, &script->written);
}

struct error *export_perf_script(const struct export_job *job)
{
	const char *weight = export_weight_name(job);
	AUTO_FREE char *event = make_word(strcmp(weight, "cpu") ? weight : CPU_CLOCK_EVENT);
	struct script script = { .job = job, .event = event };
	struct error *error = write_samples(&script);

	weights_deinit(&script.written);
	map_deinit(&script.tids);
	string_vec_deinit(&script.frame_lines);
	string_vec_deinit(&script.tool_names);
	return error;
}
