/* The closing summary. */
#include "tracer/run/summary.h"

#include "base/escape.h"
#include "base/program.h"
#include "base/units.h"
#include "schema/run_facts.h"
#include "tracer/stuck/watchdog.h"

#define LISTED_TOOLS 4

static void print_time(const struct run_row *run, const struct tally *tally)
{
	AUTO_TEXT struct text line = {};
	int64_t processes = tally->coverage.processes;

	run_describe(&line, run, run->wall_ns, tally->cpu_ns);
	run_describe_load(&line, run, run->wall_ns, tally->cpu_ns);
	program_note("%s, %s process%s", line.items, format_count(processes).text,
		     processes == 1 ? "" : "es");
}

static void print_limits(const struct run_row *run)
{
	AUTO_TEXT struct text line = {};

	run_describe_limits(&line, run);
	if (line.count)
		program_note("limits: %s", line.items);
}

static int compare_cpu(const void *a, const void *b)
{
	const struct dict_entry *const *left = a, *const *right = b;

	return COMPARE((*right)->value.number, (*left)->value.number);
}

static void print_tools(const struct tally *tally)
{
	AUTO_VEC VEC(const struct dict_entry *) tools = {};
	AUTO_TEXT struct text line = {};

	vec_for_each(tool, &tally->tool_cpu_ns.entries)
		if ((*tool)->value.number > tally->cpu_ns / 100)
			vec_push(&tools, *tool);
	vec_sort(&tools, compare_cpu);
	for (size_t i = 0; i < MIN(tools.count, LISTED_TOOLS); i++)
		text_printf(&line, "%s%s %.0f%%", i ? ", " : "", tools.items[i]->key,
			    100 * (double)tools.items[i]->value.number / (double)tally->cpu_ns);
	if (line.count)
		program_note("top tools: %s", line.items);
}

static void print_coverage(const struct run_row *run, const struct tally *tally)
{
	AUTO_TEXT struct text line = {};

	coverage_describe(&line, &tally->coverage, run, NULL);
	program_note("coverage: %s", line.items);
}

static void print_survivors(const struct tally *tally)
{
	AUTO_TEXT struct text line = {};
	int64_t unlisted = tally->survivors - (int64_t)tally->first_survivors.count;

	vec_for_each(survivor, &tally->first_survivors)
		text_printf(&line, "%s%s", line.count ? ", " : "", *survivor);
	if (unlisted)
		text_printf(&line, " and %s more", format_count(unlisted).text);
	if (line.count)
		program_note("still running: %s; --wait-all would wait for them", line.items);
}

void summary_print(const struct run_options *options, const struct source_choice *choice,
		   const struct run_row *run, const struct tally *tally)
{
	AUTO_TEXT struct text path = {};

	print_time(run, tally);
	print_limits(run);
	print_tools(tally);
	print_coverage(run, tally);
	if (choice->why_not_bpf)
		program_note("captured with %s; bpf costs less, but %s", run->capture,
			     choice->why_not_bpf);
	if (options->command)
		print_survivors(tally);
	if (tally->diagnosis)
		diagnosis_print(tally->diagnosis, &options->redaction);
	vec_for_each(note, &tally->notes.entries)
		program_note("note: %s", (*note)->key);
	escape_shell_word(&path, options->output);
	program_note("next: stackpulse-tree --summary %s", path.items);
	if (tally->readings)
		program_note("next: stackpulse-analyze code %s", path.items);
}
