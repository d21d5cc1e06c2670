/* Working out the figures of the summary. */
#include "tree/report/summary.h"

#include <fnmatch.h>
#include <math.h>

/* Those whose phases stackpulse-analyze knows. */
static const char *const compiler_patterns[] = {
	"cc1",	 "cc1plus", "cc1obj*",	    "lto1",	      "rustc",
	"clang", "clang++", "clang-[0-9]*", "clang++-[0-9]*",
};

static bool is_compiler(const char *tool)
{
	for (size_t i = 0; tool && i < ARRAY_SIZE(compiler_patterns); i++)
		if (!fnmatch(compiler_patterns[i], tool, 0))
			return true;
	return false;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The first place from `low` on whose time is at least `time_ns`. It is usually near. */
static size_t first_from(const i64_vec *times, size_t low, int64_t time_ns)
{
	size_t high = low;

	for (size_t step = 1; high < times->count && times->items[high] < time_ns; step *= 2) {
		low = high + 1;
		high = MIN(high + step, times->count);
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
	const struct forest *forest = selection->forest;
	AUTO_FREE uint32_t *ended_before = xcalloc(selection->count + 1, sizeof(*ended_before));
	AUTO_VEC i64_vec starts = {};
	int64_t alive = 0, max_alive = 0;
	bool sorted = true;
	size_t place = 0;

	forest_for_each(process, forest) {
		if (selection_has(selection, process->id)) {
			sorted &= !starts.count || vec_last(&starts) <= forest_start_ns(process);
			vec_push(&starts, forest_start_ns(process));
		}
	}
	if (!sorted)
		vec_sort(&starts, compare_times);
	forest_for_each(process, forest) {
		int64_t end_ns = MAX(known_or(process->end_ns, INT64_MAX),
				     forest_start_ns(process) + 1);

		if (selection_has(selection, process->id))
			ended_before[first_from(&starts, sorted ? place++ : 0, end_ns)]++;
	}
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
	summary->usage = usage_of(forest->processes);
	forest_for_each(process, forest) {
		if (!selection_has(summary->selection, process->id))
			continue;

		struct usage_figures usage = usage_of(process);

		usage_add(&summary->usage, &usage);
		add_counts(summary, process->tool_id, process->id);
		add_counts(summary, ALL_TOOLS, process->id);
		coverage_add_process(&summary->coverage, process->command_id, process->partial);
		if (!known(process->end_ns))
			vec_push(&summary->survivors, process->id);
	}
}

struct sample_tally {
	struct tree_summary *summary;
	const struct stacks *stacks;
	struct map by_leaf; /* (tool, function) -> samples */
};

static void tally_samples(struct sample_tally *tally, uint32_t tool_id, uint32_t function_id,
			  enum stack_end stack_end, int64_t count)
{
	coverage_add_samples(&tally->summary->coverage, stack_end, count, 0);
	tally->summary->samples_by_tool.items[tool_id].samples += count;
	if (function_id)
		map_at(&tally->by_leaf, map_pair(tool_id, function_id))->number += count;
}

static void tally_if_selected(void *context, const struct sample_row *sample)
{
	struct sample_tally *tally = context;
	const struct selection *selection = tally->summary->selection;

	if (selection_has_sample(selection, sample->process_id, sample->exec_id, sample->time_ns))
		tally_samples(tally, forest_exec_tool(selection->forest, sample->exec_id),
			      stacks_function_id(tally->stacks, sample->stack_id),
			      sample->stack_end, 1);
}

/* The recorder keeps these totals so that a summary of everything need not read the samples. */
static struct error *tally_stored_totals(struct sample_tally *tally)
{
	const struct forest *forest = tally->summary->selection->forest;
	AUTO_QUERY struct query query = db_query(
		forest->db, "SELECT tool_id, function_id, stack_end, samples FROM sample_total");

	while (query_next(&query)) {
		uint32_t tool_id = query_id(&query, 0), stack_end = query_id(&query, 2);
		int64_t count = query_int(&query, 3);

		if (tool_id > forest->tool_count || stack_end >= STACK_END_COUNT || count < 0 ||
		    count > INT64_MAX - tally->summary->coverage.samples)
			return db_damaged(forest->db, "a total of samples is out of range");
		tally_samples(tally, tool_id, query_id(&query, 1), stack_end, count);
	}
	return query_error(&query);
}

static struct error *name_hottest(struct sample_tally *tally)
{
	const struct forest *forest = tally->summary->selection->forest;
	AUTO_FREE struct map_slot *best = xcalloc(forest->tool_count + 1, sizeof(*best));
	AUTO_QUERY struct query query = db_query(forest->db,
						 "SELECT name FROM function WHERE id = ?");

	map_for_each(slot, &tally->by_leaf) {
		struct map_slot *leader = &best[slot->key >> 32];

		if ((COMPARE(slot->value.number, leader->value.number) ?:
			     COMPARE(leader->key, slot->key)) > 0)
			*leader = *slot;
	}
	for (uint32_t id = 0; id <= forest->tool_count; id++) {
		query_bind_int(&query, 1, (uint32_t)best[id].key);
		if (query_next(&query))
			tally->summary->samples_by_tool.items[id].hottest =
				xstrdup(query_text(&query, 0));
	}
	return query_error(&query);
}

static struct error *load_samples(struct tree_summary *summary, const struct stacks *stacks)
{
	const struct forest *forest = summary->selection->forest;
	struct sample_tally tally = { summary, stacks };
	struct error *error;

	vec_resize(&summary->samples_by_tool, forest->tool_count + 1);
	if (summary->selection->everything)
		error = tally_stored_totals(&tally);
	else
		error = stacks_scan(forest->db, stacks, TABLE_OF_SAMPLES, tally_if_selected,
				    &tally);
	error = error ?: name_hottest(&tally);
	map_deinit(&tally.by_leaf);
	return error;
}

static struct error *load_notes(struct tree_summary *summary)
{
	AUTO_QUERY struct query query = db_query(
		summary->selection->forest->db,
		"SELECT time_ns, kind, message FROM note WHERE message NOTNULL ORDER BY id");

	while (query_next(&query))
		vec_push(&summary->notes,
			 (struct stored_note){ query_int(&query, 0), xstrdup(query_text(&query, 1)),
					       xstrdup(query_text(&query, 2)) });
	return query_error(&query);
}

struct error *summary_load(const struct selection *selection, const struct counters *counters,
			   const struct stacks *stacks, struct tree_summary *summary)
{
	*summary = (struct tree_summary){
		.selection = selection,
		.counters = counters,
		.tools = totals_by_tool(selection),
		.cpu_ns = UNKNOWN,
		.max_alive = count_max_alive(selection),
	};
	vec_for_each(tool, &summary->tools) {
		summary->cpu_ns = known_sum(summary->cpu_ns, tool->cpu_ns);
		if (is_compiler(selection->forest->tools[tool->tool_id]))
			summary->compiler_cpu_ns += known_or(tool->cpu_ns, 0);
	}
	add_up_processes(summary);
	TRY(load_samples(summary, stacks));
	return load_notes(summary);
}

void summary_deinit(struct tree_summary *summary)
{
	vec_for_each(tool, &summary->samples_by_tool)
		free(tool->hottest);
	vec_for_each(note, &summary->notes) {
		free(note->kind);
		free(note->message);
	}
	vec_deinit(&summary->tools);
	vec_deinit(&summary->samples_by_tool);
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
