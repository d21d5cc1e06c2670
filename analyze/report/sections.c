/* The sections of the page, the most urgent first. One with nothing to say is left out. */
#include "analyze/report/sections.h"

#include "analyze/waits/stalls.h"
#include "base/status.h"
#include "schema/causes.h"
#include "schema/read/labels.h"
#include "schema/run_facts.h"
#include "tree/totals.h"

#define MAX_FINDINGS 3
#define MAX_LABELS 10
#define MAX_DETAILS 12

static struct figure describe_outcome(const struct report *report)
{
	const struct run_row *run = report->graph->steps.scope->run;

	if (known_or(run->signal, 0))
		return format_status(run->exit_code, run->signal);
	if (string_equal(run->state, "interrupted"))
		return figure_printf("interrupted");
	if (known_or(run->exit_code, 0))
		return figure_printf("failed (%s)", format_status(run->exit_code, 0).text);
	if (!string_equal(run->state, "complete"))
		return figure_printf("did not finish");
	if (report->verdict && report->verdict->kind == VERDICT_FAILED)
		return figure_printf("too slow");
	if (report->verdict && report->verdict->kind == VERDICT_SLOWER)
		return figure_printf("slower");
	return figure_printf(known(run->exit_code) ? "succeeded" : "recorded");
}

static void add_title(const struct report *report, struct page *page)
{
	AUTO_TEXT struct text block = {};

	page_begin_section(page, "run", NULL);
	text_add(&block, "## ");
	block_add_code(&block, report->graph->steps.scope->run->command ?: "stackpulse");
	text_printf(&block, ": %s", describe_outcome(report).text);
	page_add_block(page, &block);
}

static void add_figures(const struct scope *scope, struct page *page)
{
	AUTO_FREE int64_t *costs = totals_cpu_by_process(&scope->selection);
	AUTO_TEXT struct text block = {}, limits = {};
	int64_t cpu_ns = UNKNOWN;

	forest_for_each(process, scope->forest)
		cpu_ns = known_sum(cpu_ns, costs[process->id]);
	text_printf(&block, "%s%s process%s, ", scope->selection.everything ? "" : "Filtered to ",
		    format_count(scope->selection.count).text,
		    scope->selection.count == 1 ? "" : "es");
	run_describe(&block, scope->run, scope->forest->end_ns, cpu_ns);
	if (scope->selection.everything)
		run_describe_load(&block, scope->run, scope->forest->end_ns, cpu_ns);
	run_describe_limits(&limits, scope->run);
	text_printf(&block, "%s%s.", limits.count ? ". Limits: " : "", text_string(&limits));
	page_add_block(page, &block);
}

static struct error *add_labels(struct db *db, struct page *page)
{
	AUTO_LABELS label_vec labels = {};
	AUTO_TEXT struct text block = {};

	TRY(labels_load(db, &labels));
	for (size_t i = 0; i < MIN(labels.count, (size_t)MAX_LABELS); i++) {
		text_add(&block, i ? ", " : "Labels: ");
		block_add_text(&block, labels.items[i].name);
		text_add_char(&block, ' ');
		block_add_code(&block, labels.items[i].value);
	}
	page_add_block(page, &block);
	return NULL;
}

static void add_verdict(const struct verdict *verdict, struct page *page)
{
	AUTO_TEXT struct text block = {};

	page_begin_section(page, "verdict", "### Verdict");
	text_printf(&block, "**%s**: ", verdict->word);
	block_add_text(&block, verdict->headline);
	text_add_char(&block, '.');
	for (size_t i = 0; i < MIN(verdict->details.count, (size_t)MAX_DETAILS); i++) {
		text_add(&block, i ? " " : "\n\n");
		block_add_text(&block, verdict->details.items[i]);
	}
	page_add_block(page, &block);
}

static void add_finding(const struct finding *finding, bool with_gain, struct page *page)
{
	AUTO_TEXT struct text block = {};

	text_printf(&block, "**%s**", finding->kind);
	if (with_gain)
		text_printf(&block, ", an estimated %s at stake",
			    format_duration(finding->gain_ns).text);
	text_add(&block, ": ");
	block_add_text(&block, finding->message);
	text_add_char(&block, ' ');
	block_add_text(&block, finding->evidence);
	text_add(&block, "\n\nNext: ");
	block_add_text(&block, finding->next_step);
	page_add_block(page, &block);
	if (finding->command)
		page_add_lines(page, "sh", finding->command);
}

static bool has_own_section(const struct finding *finding)
{
	return !strcmp(finding->kind, "failed") || !strcmp(finding->kind, "stuck");
}

/* Those of one kind or, for NULL, all that have no section of their own. Returns their number. */
static size_t add_findings(const struct report *report, const char *kind, const char *heading,
			   struct page *page)
{
	AUTO_TEXT struct text block = {};
	size_t count = 0;

	vec_for_each(finding, &report->advice->findings) {
		if (kind ? strcmp(finding->kind, kind) != 0 : has_own_section(finding))
			continue;
		if (!count)
			page_begin_section(page, kind ?: "findings", heading);
		if (count++ < MAX_FINDINGS)
			add_finding(finding, !kind, page);
	}
	if (count > MAX_FINDINGS)
		text_printf(&block, "`stackpulse-analyze advice` has %s more.",
			    format_count(count - MAX_FINDINGS).text);
	page_add_block(page, &block);
	return count;
}

static void add_failures(const struct report *report, struct page *page)
{
	AUTO_TEXT struct text block = {};

	if (add_findings(report, "failed", "### What failed", page))
		text_add(
			&block,
			"`stackpulse-analyze rerun` prints a script that also sets its environment.");
	page_add_block(page, &block);
}

/* The last diagnosis of --stuck-after has the stacks, and the look at SIGTERM shows the end. */
static struct error *add_hang(const struct report *report, struct page *page)
{
	static const char heading[] = "### Where it was stuck";
	AUTO_STALLS stall_vec stalls = {};
	const struct stall *shown[2] = {};
	size_t findings = add_findings(report, "stuck", heading, page);

	TRY(stalls_load(report->graph->steps.forest, &stalls));
	vec_for_each(stall, &stalls)
		shown[starts_with(stall->headline, LAST_LOOK_OPENING)] = stall;
	if (stalls.count && !findings)
		page_begin_section(page, "stuck", heading);
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (!shown[i])
			continue;

		AUTO_FREE char *lines = xasprintf("%s\n%s", shown[i]->headline, shown[i]->details);

		page_add_lines(page, "", lines);
	}
	return NULL;
}

/* A recorder that was killed took no last look, but its rows show the steps that had not ended. */
static void add_unfinished(const struct report *report, struct page *page)
{
	static const struct column columns[] = {
		{ "wall_ns", COLUMN_DURATION, .title = "for at least" },
		{ "step", COLUMN_TEXT },
		{},
	};
	const struct steps *steps = &report->graph->steps;
	AUTO_TABLE struct table *table = table_create(columns);

	if (!string_equal(steps->scope->run->state, "recording"))
		return;
	forest_for_each(process, steps->forest) {
		const struct place *place = &steps->places[process->id];

		if (known(process->end_ns) || place->role != ROLE_STEP || !place->selected)
			continue;

		AUTO_FREE char *name = steps_name(steps, process->id);

		table_int(table, forest_wall_ns(steps->forest, process));
		table_text(table, name);
	}
	if (!table_row_count(table))
		return;
	page_begin_section(page, "unfinished", "### What was still running");
	page_add_table(page, table, report->rows);
}

static void add_changes(const struct report *report, struct page *page)
{
	AUTO_TABLE struct table *table = digest_table(report->digest);

	if (!table_row_count(table))
		return;
	page_begin_section(page, "changes", "### What changed");
	page_add_table(page, table, report->rows);
}

static struct table *tools_table(const struct scope *scope)
{
	static const struct column columns[] = {
		{ "cpu_ns", COLUMN_DURATION },
		{ "processes", COLUMN_COUNT },
		{ "tool", COLUMN_PATH },
		{},
	};
	AUTO_VEC tool_total_vec totals = totals_by_tool(&scope->selection);
	struct table *table = table_create(columns);

	vec_for_each(total, &totals) {
		table_int(table, total->cpu_ns);
		table_int(table, total->processes);
		table_text(table, forest_tool_name(scope->forest, total->tool_id));
	}
	return table;
}

/* A script has no targets, and its tools take their place. */
static void add_dearest(const struct report *report, struct page *page)
{
	const struct steps *steps = &report->graph->steps;
	AUTO_TARGETS struct targets targets = targets_collect(steps, TARGETS_BY_TARGET);
	AUTO_TABLE struct table *table = targets.rows.count ? targets_table(&targets) :
							      tools_table(steps->scope);

	if (!table_row_count(table))
		return;
	if (targets.rows.count)
		page_begin_section(page, "targets", "### The dearest targets");
	else
		page_begin_section(page, "tools", "### The dearest tools");
	page_add_table(page, table, report->rows);
}

struct error *report_fill_page(const struct report *report, struct page *page)
{
	const struct scope *scope = report->graph->steps.scope;

	add_title(report, page);
	add_figures(scope, page);
	TRY(add_labels(scope->db, page));
	if (report->verdict)
		add_verdict(report->verdict, page);
	add_failures(report, page);
	TRY(add_hang(report, page));
	add_unfinished(report, page);
	add_changes(report, page);
	add_findings(report, NULL, "### What to fix first", page);
	add_dearest(report, page);
	return db_lookup_error(scope->db);
}
