/* Adding up the cost of source files and directories. */
#include "analyze/sources/sources.h"

#include "analyze/graph/sources.h"
#include "schema/read/counters.h"
#include "tree/totals.h"
#include "tree/weights.h"

struct source_cost {
	uint32_t number;
	int64_t cpu_ns, wall_ns, max_rss_bytes, processes;
};

/* Each array has a row for each number of the index. */
struct costs {
	struct scope *scope;
	struct phases *phases;
	struct source_index index;
	struct counters counters;
	VEC(struct source_cost) rows;
	i64_vec by_phase, by_counter;
	int64_t total_cpu_ns; /* of all that is in scope, with a source or not */
};

static void costs_deinit(struct costs *costs)
{
	source_index_deinit(&costs->index);
	counters_deinit(&costs->counters);
	vec_deinit(&costs->rows);
	vec_deinit(&costs->by_phase);
	vec_deinit(&costs->by_counter);
}

/* A process waits for its descendants, so only the outermost of each source adds its wall time. */
static void add_wall_times(struct costs *costs)
{
	const struct forest *forest = costs->scope->forest;
	AUTO_FREE uint32_t *ancestors = xcalloc(forest->process_count + 1, sizeof(*ancestors));
	AUTO_FREE uint32_t *last_counted = xcalloc(costs->rows.count, sizeof(*last_counted));

	forest_for_each_descendant(id, forest, 0) {
		const struct process_row *process = &forest->processes[id];
		uint32_t number = costs->index.by_process[id];
		const struct process_row *last = &forest->processes[last_counted[number]];

		ancestors[process->depth] = id;
		if (!selection_has(&costs->scope->selection, id) ||
		    (last->id && last->depth < process->depth &&
		     ancestors[last->depth] == last->id))
			continue;
		last_counted[number] = id;
		costs->rows.items[number].wall_ns += forest_wall_ns(forest, process);
	}
}

static void add_process(struct costs *costs, const struct process_row *process)
{
	uint32_t number = costs->index.by_process[process->id];
	struct source_cost *row = &costs->rows.items[number];
	int64_t *count = &costs->by_counter.items[number * costs->counters.all.count];

	row->processes++;
	row->max_rss_bytes = MAX(row->max_rss_bytes, process->max_rss_bytes);
	vec_for_each(counter, &costs->counters.all) {
		*count = known_sum(*count, counter->values[process->id]);
		count++;
	}
}

static void add_processes(struct costs *costs)
{
	AUTO_FREE int64_t *cpu_ns = totals_cpu_by_process(&costs->scope->selection);

	for (uint32_t number = 0; number < costs->index.names.entries.count; number++)
		vec_push(&costs->rows, (struct source_cost){ number, UNKNOWN, 0, UNKNOWN });
	vec_resize(&costs->by_counter, costs->rows.count * costs->counters.all.count);
	vec_for_each(count, &costs->by_counter)
		*count = UNKNOWN;
	forest_for_each(process, costs->scope->forest) {
		struct source_cost *row = &costs->rows.items[costs->index.by_process[process->id]];

		row->cpu_ns = known_sum(row->cpu_ns, cpu_ns[process->id]);
		costs->total_cpu_ns += known_or(cpu_ns[process->id], 0);
		if (selection_has(&costs->scope->selection, process->id))
			add_process(costs, process);
	}
}

static int64_t *phase_weights(const struct costs *costs, uint32_t number)
{
	return &costs->by_phase.items[(size_t)number * phases_count(costs->phases)];
}

static void add_sample(void *context, const struct sample_row *sample)
{
	struct costs *costs = context;
	uint32_t tool_id = forest_exec_tool(costs->scope->forest, sample->exec_id);
	unsigned phase = phases_classify(costs->phases, tool_id, sample->stack_id);

	phase_weights(costs, costs->index.by_process[sample->process_id])[phase] += sample->weight;
}

static void add_leading_phase(struct table *table, const struct costs *costs, uint32_t number)
{
	const int64_t *weights = phase_weights(costs, number);
	int64_t total = 0, lead = 0;
	unsigned leader = PHASE_NONE;

	for (unsigned phase = 0; phase < phases_count(costs->phases); phase++) {
		total += weights[phase];
		if (phase > PHASE_OTHER && weights[phase] > lead) {
			lead = weights[phase];
			leader = phase;
		}
	}
	table_text(table, phases_name(costs->phases, leader));
	table_percent(table, lead ?: UNKNOWN, total);
}

static struct table *create_table(const struct costs *costs)
{
	static const struct column columns[] = {
		{ "source", COLUMN_PATH, FOR_PROGRAMS },
		{ "cpu_ns", COLUMN_DURATION },
		{ "percent", COLUMN_PERCENT, .title = "cpu%" },
		{ "wall_ns", COLUMN_DURATION },
		{ "max_rss_bytes", COLUMN_SIZE, .title = "peak RSS" },
		{ "processes", COLUMN_COUNT, FOR_PROGRAMS },
		{ "phase", COLUMN_TEXT },
		{ "phase_percent", COLUMN_PERCENT },
		{},
	};
	struct table *table = table_create(columns);

	vec_for_each(counter, &costs->counters.all) {
		AUTO_FREE char *title = xasprintf("%s%s", counter->name,
						  counter->scaled ? " (scaled)" : "");

		table_add_column(table,
				 (struct column){ counter->name, COLUMN_COUNT, .title = title });
	}
	table_add_column(table, (struct column){ "source", COLUMN_PATH, FOR_PEOPLE });
	table_set_directory(table, costs->scope->run->cwd);
	return table;
}

static void add_row(struct table *table, const struct costs *costs, const struct source_cost *row)
{
	const char *name = source_index_name(&costs->index, row->number);
	size_t counters = costs->counters.all.count;

	table_text(table, name);
	table_int(table, row->cpu_ns);
	table_percent(table, row->cpu_ns, costs->total_cpu_ns);
	table_int(table, row->wall_ns);
	table_int(table, row->max_rss_bytes);
	table_int(table, row->processes);
	add_leading_phase(table, costs, row->number);
	for (size_t i = 0; i < counters; i++)
		table_int(table, costs->by_counter.items[row->number * counters + i]);
	table_text(table, name);
}

static int compare_costs(const void *a, const void *b)
{
	const struct source_cost *left = a, *right = b;

	return COMPARE(right->cpu_ns, left->cpu_ns) ?: COMPARE(left->number, right->number);
}

struct error *sources_table(struct scope *scope, struct phases *phases, enum sources_by by,
			    struct table **out)
{
	AUTO(costs_deinit) struct costs costs = { scope, phases };

	TRY(db_preload_strings(scope->db));
	source_index_init(&costs.index, scope->forest, by == SOURCES_BY_DIRECTORY);
	TRY(counters_load(scope->db, scope->forest->process_count, &costs.counters));
	add_processes(&costs);
	add_wall_times(&costs);
	vec_resize(&costs.by_phase, costs.rows.count * phases_count(phases));
	TRY(weights_scan(scope, WEIGHT_SAMPLED, add_sample, &costs));
	vec_sort(&costs.rows, compare_costs);
	*out = create_table(&costs);
	vec_for_each(row, &costs.rows)
		if (row->number && (row->processes || known(row->cpu_ns)))
			add_row(*out, &costs, row);
	return NULL;
}
