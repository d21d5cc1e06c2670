/* A diagnosis for people. */
#include "tracer/stuck/report.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/table.h"
#include "base/units.h"
#include "schema/causes.h"
#include "tracer/stuck/explain.h"

#define MIN_COMMAND_COLUMNS 24
#define DEFAULT_COLUMNS 160
#define MAX_INDENTED_DEPTH 12
#define MAX_OTHER_CULPRITS 4
#define MAX_SCRIPT_FRAMES 32

struct page {
	struct text *out;
	const struct terminal *terminal;
	size_t columns;
};

static void set_style(const struct page *page, enum style style)
{
	text_add(page->out, terminal_style(page->terminal, style));
}

static void end_line(const struct page *page, const char *raw)
{
	escape_terminal(page->out, raw);
	text_add_char(page->out, '\n');
}

static enum style verdict_style(enum verdict verdict)
{
	return verdict == VERDICT_PROGRESSING ? STYLE_GREEN :
	       verdict == VERDICT_BLOCKED     ? STYLE_YELLOW :
						STYLE_RED;
}

static void print_verdict(const struct page *page, const struct diagnosis *diagnosis)
{
	AUTO_TEXT struct text reason = {};
	size_t others = 0;

	set_style(page, verdict_style(diagnosis->verdict));
	text_add(page->out, verdict_name(diagnosis->verdict));
	set_style(page, STYLE_PLAIN);
	text_add(page->out, diagnosis->likely ? " (likely): " : ": ");
	explain_diagnosis(&reason, diagnosis);
	end_line(page, reason.items);

	vec_for_each(finding, &diagnosis->findings) {
		if (!finding->culprit || finding == diagnosis->chief ||
		    ++others > MAX_OTHER_CULPRITS)
			continue;
		text_truncate(&reason, 0);
		explain_finding(&reason, diagnosis, finding);
		text_add(page->out, "  also: ");
		end_line(page, reason.items);
	}
	if (others > MAX_OTHER_CULPRITS)
		text_printf(page->out, "  and %zu more, marked below\n",
			    others - MAX_OTHER_CULPRITS);
}

static void add_process(struct table *table, const struct finding *finding)
{
	const struct process_snapshot *process = finding->process;
	int indent = 2 * (int)MIN(process->depth, MAX_INDENTED_DEPTH);
	const char *verdict = finding->waiting ? "waiting" :
			      finding->thread  ? verdict_name(finding->verdict) :
						 "ended";

	table_text(table, finding->culprit ? CULPRIT_MARK : "");
	if (finding->culprit)
		table_stress_row(table);
	table_int(table, process->pid);
	table_printf(table, "%c", finding->thread ? finding->thread->state : 'Z');
	table_printf(table, "%.0f%%", finding->cpu_percent);
	table_int(table, process->rss_bytes);
	table_int(table, snapshot_stack_bytes(process));
	table_text(table, verdict);
	table_printf(table, "%*s%s", indent, "", process->short_cmdline ?: process->name);
}

static void print_processes(const struct page *page, const struct diagnosis *diagnosis)
{
	static const struct column columns[] = {
		{ "", COLUMN_FIGURE, .min_width = 1 },
		{ "pid", COLUMN_INTEGER, .tight = true, .min_width = 7 },
		{ "state", COLUMN_FIGURE, .tight = true },
		{ "cpu", COLUMN_FIGURE, .tight = true, .min_width = 5 },
		{ "rss", COLUMN_SIZE, .tight = true, .min_width = 9 },
		{ "stack", COLUMN_SIZE, .tight = true, .min_width = 9 },
		{ "verdict", COLUMN_TEXT, .min_width = 11 },
		{ "command", COLUMN_TEXT },
		{},
	};
	AUTO_TABLE struct table *table = table_create(columns);

	vec_for_each(finding, &diagnosis->findings)
		add_process(table, finding);
	table_to_text(table, page->terminal, page->out);
}

static void print_frame(const struct page *page, const struct backtrace_frame *frame)
{
	vec_for_each(call, &frame->calls) {
		text_printf(page->out, "    #%-3zu ", frame->depth);
		escape_terminal(page->out, call->function);
		set_style(page, STYLE_DIM);
		if (call->file || (frame->module && !strstr(call->function, "+0x"))) {
			text_add(page->out, call->file ? " at " : " in ");
			escape_terminal(page->out, call->file ?: path_base(frame->module));
		}
		if (call->file && call->line)
			text_printf(page->out, ":%u", call->line);
		text_add(page->out, call->inlined ? " (inlined)" : "");
		set_style(page, STYLE_PLAIN);
		text_add_char(page->out, '\n');
	}
	if (frame->cycle == 1)
		text_printf(page->out, "         ... that frame %s times\n",
			    format_count((int64_t)frame->repeats).text);
	else if (frame->cycle)
		text_printf(page->out, "         ... those %zu frames %s times\n", frame->cycle,
			    format_count((int64_t)frame->repeats).text);
}

static void print_script(const struct page *page, const script_stack *script)
{
	for (size_t i = 0; i < MIN(script->count, MAX_SCRIPT_FRAMES); i++) {
		const struct script_frame *frame = &script->items[i];

		text_add(page->out, "    in   ");
		escape_terminal(page->out, frame->function);
		set_style(page, STYLE_DIM);
		if (frame->file) {
			text_add(page->out, " at ");
			escape_terminal(page->out, frame->file);
		}
		if (frame->file && frame->line)
			text_printf(page->out, ":%u", frame->line);
		set_style(page, STYLE_PLAIN);
		text_add_char(page->out, '\n');
	}
	if (script->count > MAX_SCRIPT_FRAMES)
		text_printf(page->out, "         ... and %zu more of the script\n",
			    script->count - MAX_SCRIPT_FRAMES);
}

static void print_frames(const struct page *page, const struct backtrace *trace)
{
	print_script(page, &trace->script);
	vec_for_each(frame, &trace->frames)
		print_frame(page, frame);
	if (trace->omitted)
		text_printf(page->out, "         ... and %s more frames\n",
			    format_count((int64_t)trace->omitted).text);
	if (trace->end != STACK_COMPLETE)
		text_printf(page->out, "         (%s: %s)\n",
			    trace->frames.count ? "incomplete" : "no stack",
			    trace->problem ?:
				    trace->end == STACK_TRUNCATED ?
				    "it is too deep, or goes on in another stack" :
				    "the next frame cannot be found");
}

/* A pool of workers has one stack many times over, which is shown once. */
static void print_backtraces(const struct page *page, const backtraces *traces)
{
	AUTO(dict_deinit) struct dict first_tids = {};

	vec_for_each(trace, traces) {
		AUTO_TEXT struct text title = {}, frames = {};

		text_printf(&title, "%s (%d), thread %d", trace->process->name, trace->process->pid,
			    trace->thread->tid);
		if (!string_equal(trace->thread->name, trace->process->name))
			text_printf(&title, " \"%s\"", trace->thread->name);
		text_add(&title, ", ");
		explain_wait(&title, trace->thread);
		text_add(page->out, "\n  ");
		end_line(page, title.items);
		print_frames(&(struct page){ &frames, page->terminal }, trace);

		int64_t *first = &dict_at_string(&first_tids, text_string(&frames))->value.number;

		if (*first && trace->frames.count) {
			text_printf(page->out, "    the same stack as thread %d\n", (int)*first);
		} else {
			text_add(page->out, text_string(&frames));
			*first = trace->thread->tid;
		}
	}
}

void report_text(struct text *out, const struct terminal *terminal, const struct watch *watch,
		 const backtraces *traces)
{
	const struct page page = { out, terminal, terminal->columns ?: DEFAULT_COLUMNS };
	const struct diagnosis *diagnosis = &watch->diagnosis;

	print_verdict(&page, diagnosis);
	if (diagnosis->snapshot->has_log) {
		text_add(out, "  log: ");
		terminal_fit(out, diagnosis->snapshot->log_line ?: "(empty)",
			     MAX(page.columns, MIN_COMMAND_COLUMNS) - strlen("  log: "));
		text_add_char(out, '\n');
	}
	print_processes(&page, diagnosis);
	print_backtraces(&page, traces);
}
