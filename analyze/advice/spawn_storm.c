/* Advice of the kind `spawn-storm`: a program starts a great many tiny processes. */
#include "analyze/advice/checks.h"

#define TINY_CPU_NS (10 * NS_PER_MS)
#define MIN_PROCESSES 500
#define MIN_SHARE 0.1
#define NAMED_TOOLS 3

/* The tiny processes that all the runs of one program or script started. */
struct storm {
	uint32_t count, runs;
	uint32_t busiest_id; /* the run that started the most */
	double cpu_ns;
};

/* A process that started tiny ones. */
struct starter {
	uint32_t count;
	uint32_t storm; /* an index */
};

struct storms {
	uint32_t *starter_ids; /* by process id: see find_starters */
	struct starter *starters; /* by process id */
	struct dict titles; /* in the order of the list */
	VEC(struct storm) list;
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

static char *describe_tools(const struct forest *forest, const struct storms *storms,
			    uint32_t storm)
{
	AUTO_FREE uint32_t *counts = xcalloc(forest->tool_count + 1, sizeof(*counts));
	struct text text = {};

	forest_for_each(process, forest)
		if (storms->starter_ids[process->id] &&
		    storms->starters[storms->starter_ids[process->id]].storm == storm)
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

static void report(struct review *review, const struct storms *storms, uint32_t index)
{
	const struct storm *storm = &storms->list.items[index];
	const char *title = storms->titles.entries.items[index]->key;
	AUTO_FREE char *tools = describe_tools(review->forest, storms, index);
	AUTO_FREE char *who = storm->runs == 1 ? xstrdup(title) :
						 xasprintf("%s runs of %s",
							   format_count(storm->runs).text, title);
	struct finding finding = { .gain_ns = review_wall_ns(review, storm->cpu_ns),
				   storm->busiest_id };
	struct text next = {};

	finding.message = xasprintf("%s started %s tiny processes.", who,
				    format_count(storm->count).text);
	finding.evidence = xasprintf("They used %s of CPU, %s each: %s.",
				     format_duration(storm->cpu_ns).text,
				     format_duration(storm->cpu_ns / storm->count).text, tools);
	text_add(&next,
		 "Use the shell's built-ins, give one command many files, or cache the result. ");
	if (storm->runs == 1)
		text_add(&next, "To see them:");
	else
		text_printf(&next, "To see the %s of one run:",
			    format_count(storms->starters[storm->busiest_id].count).text);
	finding.next_step = text_take(&next);
	finding.command = review_command(review, "stackpulse-tree --collapse --pid %u",
					 review->forest->processes[storm->busiest_id].pid);
	review_add(review, finding);
}

static void add_process(const struct steps *steps, struct storms *storms,
			const struct process_row *process)
{
	uint32_t starter_id = storms->starter_ids[process->id];
	struct starter *starter = &storms->starters[starter_id];

	if (!starter->count++) {
		starter->storm =
			dict_at_string(&storms->titles, steps_title(steps, starter_id))->index;
		vec_resize(&storms->list, storms->titles.entries.count);
		storms->list.items[starter->storm].runs++;
	}

	struct storm *storm = &storms->list.items[starter->storm];

	storm->count++;
	storm->cpu_ns += MAX(process->cpu_ns, 0);
	if (starter->count > storms->starters[storm->busiest_id].count)
		storm->busiest_id = starter_id;
}

struct error *check_spawn_storm(struct review *review)
{
	AUTO_FREE uint32_t *starter_ids = find_starters(review);
	AUTO_FREE struct starter *starters = xcalloc(review->forest->process_count + 1,
						     sizeof(*starters));
	struct storms storms = { starter_ids, starters };

	forest_for_each(process, review->forest)
		if (starter_ids[process->id])
			add_process(review->steps, &storms, process);
	vec_for_each(storm, &storms.list)
		if (storm->count >= MIN_PROCESSES &&
		    review_matters(review, review_wall_ns(review, storm->cpu_ns), MIN_SHARE))
			report(review, &storms, storm - storms.list.items);
	dict_deinit(&storms.titles);
	vec_deinit(&storms.list);
	return NULL;
}
