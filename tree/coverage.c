/* Comparing what was seen with what ran. */
#include "tree/coverage.h"

#include "base/program.h"
#include "base/units.h"

/* A shortfall matters from this share of the CPU time, and this many sampling periods. */
#define MIN_SHARE 0.1
#define MIN_PERIODS 10

#define NAMED_TOOLS 3

struct coverage coverage_of(const struct selection *selection, const struct weights *weights)
{
	struct coverage coverage = {};

	forest_for_each(process, selection->forest)
		if (selection_has(selection, process->id))
			coverage_add_process(&coverage, process->command_id, process->partial);
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		coverage_count_samples(&coverage, end, weights->samples_by_end[end]);
	return coverage;
}

struct shortfall shortfall_of(const struct scope *scope, int64_t cpu_ns, int64_t sampled_ns)
{
	if (cpu_ns <= 0 || scope->run->frequency_hz <= 0 || !scope_samples_time(scope) ||
	    !selection_has_all_times(&scope->selection))
		return (struct shortfall){};
	return (struct shortfall){ cpu_ns, MAX(cpu_ns - sampled_ns, 0) };
}

bool shortfall_matters(const struct scope *scope, struct shortfall shortfall)
{
	double unsampled_ns = (double)shortfall.unsampled_ns;

	return unsampled_ns >= MIN_SHARE * (double)shortfall.cpu_ns &&
	       unsampled_ns * (double)scope->run->frequency_hz >= MIN_PERIODS * (double)NS_PER_S;
}

void shortfall_describe(struct text *out, struct shortfall shortfall)
{
	text_printf(out, "%s (%.1f%%) of %s", format_duration(shortfall.unsampled_ns).text,
		    100.0 * (double)shortfall.unsampled_ns / (double)shortfall.cpu_ns,
		    format_duration(shortfall.cpu_ns).text);
}

static int compare_shortfalls(const void *a, const void *b)
{
	const struct unsampled_tool *left = a, *right = b;

	return COMPARE(right->shortfall.unsampled_ns, left->shortfall.unsampled_ns) ?:
		       COMPARE(left->tool_id, right->tool_id);
}

struct unsampled unsampled_find(const struct scope *scope, const tool_total_vec *totals,
				const struct weights *weights)
{
	struct unsampled unsampled = {};

	vec_for_each(tool, totals) {
		struct shortfall shortfall = shortfall_of(
			scope, tool->cpu_ns, weights_of_tool(weights, tool->tool_id).weight);

		unsampled.all.cpu_ns += shortfall.cpu_ns;
		unsampled.all.unsampled_ns += shortfall.unsampled_ns;
		if (shortfall_matters(scope, shortfall))
			vec_push(&unsampled.tools,
				 (struct unsampled_tool){ tool->tool_id, shortfall });
	}
	vec_sort(&unsampled.tools, compare_shortfalls);
	return unsampled;
}

void unsampled_deinit(struct unsampled *unsampled)
{
	vec_deinit(&unsampled->tools);
}

void unsampled_describe(struct text *out, const struct scope *scope,
			const struct unsampled *unsampled)
{
	shortfall_describe(out, unsampled->all);
	if (!scope->run->kernel_sampled)
		text_add(out, ", kernel time included");
	for (size_t i = 0; i < MIN(unsampled->tools.count, NAMED_TOOLS); i++) {
		const struct unsampled_tool *tool = &unsampled->tools.items[i];

		/* Where one tool is all that ran, its figures have just been given. */
		if (tool->shortfall.cpu_ns == unsampled->all.cpu_ns)
			return;
		text_printf(out, "%s %s%s %s of %s", i ? "," : ";",
			    forest_tool_name(scope->forest, tool->tool_id), i ? "" : " lacks",
			    format_duration(tool->shortfall.unsampled_ns).text,
			    format_duration(tool->shortfall.cpu_ns).text);
	}
}

bool unsampled_matters(const struct scope *scope, const struct unsampled *unsampled)
{
	return unsampled->tools.count || shortfall_matters(scope, unsampled->all);
}

void unsampled_note(const struct scope *scope, const tool_total_vec *totals,
		    const struct weights *weights)
{
	AUTO_UNSAMPLED struct unsampled unsampled = unsampled_find(scope, totals, weights);
	AUTO_TEXT struct text words = {};

	if (!unsampled_matters(scope, &unsampled))
		return;
	unsampled_describe(&words, scope, &unsampled);
	program_note("not sampled: %s", words.items);
}
