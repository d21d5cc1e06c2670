/* Laying a forest out as lines, with no recursion. */
#include "tree/report/outline.h"

#include "base/map.h"

struct builder {
	struct outline *outline;
	const struct forest *forest;
	bool collapse;
	bool *visible; /* by process id */
	VEC(struct outline_line) pending; /* a stack: the next line is on top */
};

/* What is selected and its ancestors, down to a depth that counts from --pid if that is given. */
static bool *find_visible(const struct selection *selection, const struct tree_options *options)
{
	const struct forest *forest = selection->forest;
	bool *visible = xcalloc(forest->process_count + 1, sizeof(*visible));
	AUTO_FREE uint32_t *levels = xcalloc(forest->process_count + 1, sizeof(*levels));

	for (uint32_t id = forest->process_count; id; id--) {
		visible[id] |= selection_has(selection, id);
		visible[forest->processes[id].parent_id] |= visible[id];
	}
	forest_for_each(process, forest) {
		uint32_t above = levels[process->parent_id];

		if (above || !options->filter.pid || process->pid == options->filter.pid)
			levels[process->id] = above + 1;
		if (levels[process->id] > options->max_depth + 1)
			visible[process->id] = false;
	}
	return visible;
}

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Brings each tool's processes together, with the tools in the order in which they first come. */
static void group_by_tool(const struct forest *forest, uint32_t *ids, size_t count)
{
	AUTO(map_deinit) struct map ranks = {};
	AUTO_VEC i64_vec keys = {};

	for (size_t i = 0; i < count; i++) {
		int64_t *rank = &map_at(&ranks, forest->processes[ids[i]].tool_id)->number;

		*rank = *rank ?: (int64_t)ranks.count;
		vec_push(&keys, map_pair(*rank, ids[i]));
	}
	vec_sort(&keys, compare_keys);
	for (size_t i = 0; i < count; i++)
		ids[i] = keys.items[i];
}

static void add_children(struct builder *builder, uint32_t id)
{
	forest_for_each_child(child, builder->forest, id)
		if (builder->visible[child])
			vec_push(&builder->outline->members, child);
}

static bool folds_with_previous(const struct builder *builder, size_t member)
{
	const struct process_row *processes = builder->forest->processes;
	const uint32_t *ids = builder->outline->members.items;

	return builder->collapse &&
	       processes[ids[member]].tool_id == processes[ids[member - 1]].tool_id;
}

/* Makes pending lines of the members from `first` on, the last of them first. */
static void push_lines(struct builder *builder, size_t first, uint32_t parent, uint32_t depth)
{
	size_t count = builder->outline->members.count;

	for (size_t end = count, start; end > first; end = start) {
		for (start = end - 1; start > first && folds_with_previous(builder, start);)
			start--;
		vec_push(&builder->pending,
			 (struct outline_line){ start, end - start, parent, depth, end == count });
	}
}

static void lay_out(struct builder *builder)
{
	struct outline *outline = builder->outline;

	add_children(builder, 0);
	push_lines(builder, 0, NO_LINE, 0);
	while (builder->pending.count) {
		struct outline_line line = vec_pop(&builder->pending);
		size_t first = outline->members.count;

		vec_push(&outline->lines, line);
		for (size_t i = line.first; i < line.first + line.count; i++)
			add_children(builder, outline->members.items[i]);
		/* The children of folded processes are pooled: 40 x gcc over 40 x cc1, 40 x as. */
		if (line.count > 1)
			group_by_tool(builder->forest, outline->members.items + first,
				      outline->members.count - first);
		push_lines(builder, first, outline->lines.count - 1, line.depth + 1);
	}
}

static struct usage_figures *accumulate(const struct forest *forest, struct counters *counters)
{
	struct usage_figures *sums = xcalloc(forest->process_count + 1, sizeof(*sums));

	for (uint32_t id = 0; id <= forest->process_count; id++)
		sums[id] = usage_of(&forest->processes[id]);
	for (uint32_t id = forest->process_count; id; id--) {
		uint32_t parent_id = forest->processes[id].parent_id;

		usage_add(&sums[parent_id], &sums[id]);
		vec_for_each(counter, &counters->all)
			counter->values[parent_id] = known_sum(counter->values[parent_id],
							       counter->values[id]);
	}
	return sums;
}

struct outline outline_build(const struct selection *selection, const struct tree_options *options,
			     struct counters *counters)
{
	struct outline outline = { .selection = selection, .counters = counters };
	struct builder builder = {
		.outline = &outline,
		.forest = selection->forest,
		.collapse = options->collapse,
		.visible = find_visible(selection, options),
	};

	lay_out(&builder);
	free(builder.visible);
	vec_deinit(&builder.pending);
	if (options->cumulative)
		outline.cumulative = accumulate(selection->forest, counters);
	return outline;
}

void outline_deinit(struct outline *outline)
{
	vec_deinit(&outline->lines);
	vec_deinit(&outline->members);
	free(TAKE_PTR(outline->cumulative));
}

struct line_totals outline_totals(const struct outline *outline, const struct outline_line *line)
{
	const struct process_row *processes = outline->selection->forest->processes;
	const struct process_row *first = outline_first(outline, line);
	struct line_totals totals = { usage_of(processes), first->start_ns, first->end_ns };

	outline_for_each_member(id, outline, line) {
		const struct process_row *process = &processes[*id];
		struct usage_figures usage = outline->cumulative ? outline->cumulative[*id] :
								   usage_of(process);

		usage_add(&totals.usage, &usage);
		totals.start_ns = MIN(totals.start_ns, process->start_ns);
		if (known(totals.end_ns) &&
		    (!known(process->end_ns) || process->end_ns > totals.end_ns))
			totals.end_ns = process->end_ns;
		totals.failed += process_failed(process);
		totals.partial |= process->partial;
		totals.oom_killed |= process->oom_killed > 0;
		totals.matched |= selection_has(outline->selection, *id);
	}
	return totals;
}

int64_t outline_count(const struct outline *outline, const struct outline_line *line,
		      const struct counter *counter)
{
	int64_t sum = UNKNOWN;

	outline_for_each_member(id, outline, line)
		sum = known_sum(sum, counter->values[*id]);
	return sum;
}
