/* Adding samples up by line and leaf function. */
#include "tree/report/hot.h"

struct line_sums {
	struct map by_function; /* of weights */
	int64_t cpu_ns;
};

struct tally {
	const struct scope *scope;
	uint32_t *line_of; /* by process id */
	struct line_sums *sums; /* by line */
};

static uint32_t *map_processes_to_lines(const struct outline *outline, bool cumulative)
{
	const struct forest *forest = outline->selection->forest;
	uint32_t *line_of = xcalloc(forest->process_count + 1, sizeof(*line_of));

	for (uint32_t id = 0; id <= forest->process_count; id++)
		line_of[id] = NO_LINE;
	vec_for_each(line, &outline->lines)
		outline_for_each_member(id, outline, line)
			line_of[*id] = line - outline->lines.items;
	forest_for_each(process, forest)
		if (cumulative && line_of[process->id] == NO_LINE)
			line_of[process->id] = line_of[process->parent_id];
	return line_of;
}

/*
 * A selected process has the samples that any report gives it, so --tool leaves out what it ran
 * before it became that tool. One that counts only as an ancestor or a descendant counts whole.
 */
static void count_sample(void *context, const struct sample_row *sample)
{
	const struct tally *tally = context;
	const struct selection *selection = &tally->scope->selection;
	uint32_t line = tally->line_of[sample->process_id];
	uint32_t function_id = stacks_function_id(tally->scope->stacks, sample->stack_id);
	bool counts = selection_has(selection, sample->process_id) ?
			      selection_has_sample(selection, sample->process_id, sample->exec_id,
						   sample->time_ns) :
			      selection_has_time(selection, sample->time_ns);

	if (counts && line != NO_LINE && sample->weight)
		map_at(&tally->sums[line].by_function, function_id)->number += sample->weight;
}

/* The CPU time of the same work. */
static void count_cpu(const struct tally *tally)
{
	const struct selection *selection = &tally->scope->selection;
	AUTO_FREE int64_t *selected_ns = totals_cpu_by_process(selection);

	forest_for_each(process, selection->forest) {
		uint32_t line = tally->line_of[process->id];
		int64_t cpu_ns = selection_has(selection, process->id) ? selected_ns[process->id] :
									 process->cpu_ns;

		if (line != NO_LINE)
			tally->sums[line].cpu_ns += known_or(cpu_ns, 0);
	}
}

static int compare_heat(const void *a, const void *b)
{
	const struct hot_function *left = a, *right = b;

	return COMPARE(right->weight, left->weight) ?:
						      COMPARE(left->function_id, right->function_id);
}

static struct hot_list pick_hottest(const struct scope *scope, const struct line_sums *sums,
				    size_t wanted)
{
	struct hot_list list = {};
	int64_t total = 0;

	map_for_each(slot, &sums->by_function) {
		struct hot_function function = { slot->key, slot->value.number };
		size_t place = list.functions.count;

		total += function.weight;
		while (place && compare_heat(&function, &list.functions.items[place - 1]) < 0)
			place--;
		if (place == wanted)
			continue;
		list.functions.count = MIN(list.functions.count, wanted - 1);
		vec_splice(&list.functions, place, 0, 1);
		list.functions.items[place] = function;
	}
	vec_for_each(function, &list.functions)
		function->percent = 100.0 * function->weight / total;
	list.shortfall = shortfall_of(scope, sums->cpu_ns, total);
	return list;
}

/* Moves the smaller map into the larger, so that a deep chain does not copy one at each level. */
static void merge_into(struct line_sums *sum, struct line_sums *term)
{
	if (sum->by_function.count < term->by_function.count)
		term->by_function = TAKE(sum->by_function, term->by_function);
	map_for_each(slot, &term->by_function)
		map_at(&sum->by_function, slot->key)->number += slot->value.number;
	sum->cpu_ns += term->cpu_ns;
}

struct error *hot_lists_load(struct scope *scope, const struct outline *outline,
			     const struct tree_options *options, struct hot_lists *lists)
{
	AUTO_FREE uint32_t *line_of = map_processes_to_lines(outline, options->cumulative);
	AUTO_FREE struct line_sums *sums = xcalloc(outline->lines.count + 1, sizeof(*sums));
	struct tally tally = { scope, line_of, sums };
	struct error *error = weights_scan_unfiltered(scope, WEIGHT_SAMPLED, count_sample, &tally);

	count_cpu(&tally);
	vec_resize(&lists->by_line, outline->lines.count);
	for (size_t line = outline->lines.count; line--;) {
		uint32_t parent = outline->lines.items[line].parent;

		lists->by_line.items[line] = pick_hottest(scope, &sums[line], options->hot);
		if (options->cumulative && parent != NO_LINE)
			merge_into(&sums[parent], &sums[line]);
		map_deinit(&sums[line].by_function);
	}
	return error;
}

void hot_lists_deinit(struct hot_lists *lists)
{
	vec_for_each(list, &lists->by_line)
		vec_deinit(&list->functions);
	vec_deinit(&lists->by_line);
}
