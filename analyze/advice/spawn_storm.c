/* Advice of the kind `spawn-storm`: a program starts a great many tiny processes. */
#include "analyze/advice/checks.h"

#define TINY_CPU_NS (10 * NS_PER_MS)
#define MIN_PROCESSES 500
#define MIN_SHARE 0.1
#define NAMED_TOOLS 3

/* The tiny processes that one tool started. */
struct storm {
	uint32_t count, starter_id;
	double cpu_ns;
};

/*
 * By process: the program that is to blame for it, or 0 if it is not tiny. A tiny process passes
 * its own starter on, and a compiler's helpers are part of a compilation, however quick.
 */
static uint32_t *find_starters(const struct review *review)
{
	const struct forest *forest = review->forest;
	uint32_t *starters = xcalloc(forest->process_count + 1, sizeof(*starters));
	AUTO_FREE uint32_t *programs = xcalloc(forest->process_count + 1, sizeof(*programs));

	forest_for_each(process, forest) {
		uint32_t id = process->id, parent_id = process->parent_id;
		bool tiny = review->steps->places[id].cpu_ns < TINY_CPU_NS;

		programs[id] = parent_id && (tiny || !process->execs) ? programs[parent_id] : id;
		if (tiny && known(process->cpu_ns) && !forest->processes[parent_id].output_id &&
		    selection_has(&review->steps->scope->selection, id))
			starters[id] = programs[parent_id];
	}
	return starters;
}

static char *describe_tools(const struct forest *forest, const uint32_t *starters, uint32_t tool_id)
{
	AUTO_FREE uint32_t *counts = xcalloc(forest->tool_count + 1, sizeof(*counts));
	struct text text = {};

	forest_for_each(process, forest)
		if (starters[process->id] &&
		    forest->processes[starters[process->id]].tool_id == tool_id)
			counts[process->execs ? process->tool_id : 0]++;
	for (int named = 0; named < NAMED_TOOLS; named++) {
		uint32_t most = 0;

		for (uint32_t id = 1; id <= forest->tool_count; id++)
			most = counts[id] > counts[most] ? id : most;
		if (!counts[most])
			break;
		text_printf(&text, "%s%s x %s", named ? ", " : "", format_count(counts[most]).text,
			    most ? forest_tool_name(forest, most) : "subshell");
		counts[most] = 0;
	}
	return text_take(&text);
}

static void report(struct review *review, const uint32_t *starters, const struct storm *storm)
{
	const struct process_row *starter = &review->forest->processes[storm->starter_id];
	AUTO_FREE char *tools = describe_tools(review->forest, starters, starter->tool_id);
	struct finding finding = { .gain_ns = review_wall_ns(review, storm->cpu_ns), starter->id };

	finding.message = xasprintf("%s started %s tiny processes.",
				    steps_title(review->steps, starter->id),
				    format_count(storm->count).text);
	finding.evidence = xasprintf("They used %s of CPU, %s each: %s.",
				     format_duration(storm->cpu_ns).text,
				     format_duration(storm->cpu_ns / storm->count).text, tools);
	finding.next_step = xasprintf(
		"Use the shell's built-ins, give one command many files, or cache the result. "
		"To see them: stackpulse-tree --collapse --pid %u",
		starter->pid);
	review_add(review, finding);
}

struct error *check_spawn_storm(struct review *review)
{
	const struct forest *forest = review->forest;
	AUTO_FREE uint32_t *starters = find_starters(review);
	AUTO_FREE struct storm *storms = xcalloc(forest->tool_count + 1, sizeof(*storms));
	AUTO_FREE uint32_t *started = xcalloc(forest->process_count + 1, sizeof(*started));

	forest_for_each(process, forest) {
		uint32_t starter_id = starters[process->id];
		struct storm *storm = &storms[forest->processes[starter_id].tool_id];

		if (!starter_id)
			continue;
		storm->count++;
		storm->cpu_ns += MAX(process->cpu_ns, 0);
		if (++started[starter_id] > started[storm->starter_id])
			storm->starter_id = starter_id;
	}
	for (const struct storm *storm = storms; storm <= storms + forest->tool_count; storm++)
		if (storm->count >= MIN_PROCESSES &&
		    review_matters(review, review_wall_ns(review, storm->cpu_ns), MIN_SHARE))
			report(review, starters, storm);
	return NULL;
}
