/* Working out the figures of the summary. */
#include "tree/report/summary.h"

#include <math.h>

#include "toolchain/tools.h"

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The first place from `low` on whose time is at least `time_ns`. It is usually near. */
static size_t first_from(const i64_vec *times, size_t low, int64_t time_ns)
{
	size_t high = low;

	for (size_t stride = 1; high < times->count && times->items[high] < time_ns; stride *= 2) {
		low = high + 1;
		high = MIN(high + stride, times->count);
	}
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (times->items[middle] < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The count peaks at some start. Noting where each end falls among the starts spares a sort. */
static int64_t count_max_alive(const struct selection *selection)
{
	AUTO_FREE uint32_t *ended_before = xcalloc(selection->count + 1, sizeof(*ended_before));
	AUTO_VEC i64_vec starts = {}, ends = {};
	int64_t alive = 0, max_alive = 0;
	bool sorted = true;

	vec_reserve(&starts, selection->count);
	vec_reserve(&ends, selection->count);
	forest_for_each(process, selection->forest) {
		int64_t start_ns = forest_start_ns(process);

		if (!selection_has(selection, process->id))
			continue;
		sorted &= !starts.count || vec_last(&starts) <= start_ns;
		vec_push(&starts, start_ns);
		vec_push(&ends, MAX(known_or(process->end_ns, INT64_MAX), start_ns + 1));
	}
	if (!sorted)
		vec_sort(&starts, compare_times);
	for (size_t i = 0; i < ends.count; i++)
		ended_before[first_from(&starts, sorted ? i : 0, ends.items[i])]++;
	for (size_t i = 0; i < starts.count; i++) {
		alive += 1 - (int64_t)ended_before[i];
		max_alive = MAX(max_alive, alive);
	}
	return max_alive;
}

static void add_counts(struct tree_summary *summary, uint32_t tool_id, uint32_t process_id)
{
	int64_t *sum = summary_counts(summary, tool_id);

	vec_for_each(counter, &summary->counters->all) {
		*sum = known_sum(*sum, counter->values[process_id]);
		sum++;
	}
}

static void add_up_processes(struct tree_summary *summary)
{
	const struct forest *forest = summary->selection->forest;

	vec_resize(&summary->counts, (forest->tool_count + 2) * summary->counters->all.count);
	vec_for_each(count, &summary->counts)
		*count = UNKNOWN;

	struct usage_figures sum = usage_of(forest->processes);

	forest_for_each(process, forest) {
		if (!selection_has(summary->selection, process->id))
			continue;

		struct usage_figures usage = usage_of(process);

		usage_add(&sum, &usage);
		if (summary->counters->all.count) {
			add_counts(summary, process->tool_id, process->id);
			add_counts(summary, ALL_TOOLS, process->id);
		}
		if (!known(process->end_ns))
			vec_push(&summary->survivors, process->id);
	}
	summary->usage = sum;
}

static void name_hottest(struct tree_summary *summary, const struct map *by_leaf)
{
	const struct forest *forest = summary->selection->forest;
	AUTO_FREE struct map_slot *best = xcalloc(forest->tool_count + 1, sizeof(*best));

	map_for_each(slot, by_leaf) {
		struct map_slot *leader = &best[slot->key >> 32];

		if ((COMPARE(slot->value.number, leader->value.number) ?:
			     COMPARE(leader->key, slot->key)) > 0)
			*leader = *slot;
	}
	vec_resize(&summary->hottest, forest->tool_count + 1);
	for (uint32_t id = 0; id <= forest->tool_count; id++)
		summary->hottest.items[id] = db_function_name(forest->db, (uint32_t)best[id].key);
}

static struct error *add_up_samples(struct tree_summary *summary, struct scope *scope)
{
	AUTO(map_deinit) struct map by_leaf = {};

	TRY(weights_collect_leaves(scope, &summary->weights, &by_leaf));
	summary->coverage = coverage_of(&scope->selection, &summary->weights);
	summary->unsampled = unsampled_find(scope, &summary->tools, &summary->weights);
	name_hottest(summary, &by_leaf);
	return NULL;
}

static void add_up_tools(struct tree_summary *summary)
{
	const struct forest *forest = summary->selection->forest;
	AUTO_FREE const char **programs = forest_tool_programs(forest);

	vec_for_each(tool, &summary->tools) {
		const char *name = forest->tools[tool->tool_id];
		const char *program = tool_has_phases(name) ? name : programs[tool->tool_id];

		summary->cpu_ns = known_sum(summary->cpu_ns, tool->cpu_ns);
		if (tool_has_phases(program))
			summary->compiler_cpu_ns += known_or(tool->cpu_ns, 0);
		if (string_equal(tool_family(program), "clang"))
			summary->clang_cpu_ns += known_or(tool->cpu_ns, 0);
	}
}

struct error *summary_load(struct scope *scope, const struct counters *counters,
			   struct tree_summary *summary)
{
	const struct selection *selection = &scope->selection;

	*summary = (struct tree_summary){
		.selection = selection,
		.counters = counters,
		.tools = totals_by_tool(selection),
		.cpu_ns = UNKNOWN,
		.has_code_samples = samples_exist(scope->db, TABLE_OF_CODE_SAMPLES),
		.max_alive = count_max_alive(selection),
	};
	add_up_processes(summary);
	add_up_tools(summary);
	TRY(add_up_samples(summary, scope));
	TRY(notes_load(scope->db, &summary->notes));
	return db_lookup_error(scope->db);
}

void summary_deinit(struct tree_summary *summary)
{
	vec_deinit(&summary->tools);
	weights_deinit(&summary->weights);
	unsampled_deinit(&summary->unsampled);
	vec_deinit(&summary->hottest);
	vec_deinit(&summary->counts);
	vec_deinit(&summary->survivors);
	vec_deinit(&summary->notes);
}

double summary_ipc(const struct tree_summary *summary, const int64_t *counts)
{
	const struct counter *first = summary->counters->all.items;
	const struct counter *instructions = counters_find(summary->counters, "instructions");
	const struct counter *cycles = counters_find(summary->counters, "cycles");

	if (!instructions || !cycles || !known(counts[instructions - first]) ||
	    counts[cycles - first] <= 0)
		return NAN;
	return (double)counts[instructions - first] / counts[cycles - first];
}
