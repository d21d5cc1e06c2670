/* The rows of the critical path. */
#include "analyze/critical_path/critical_path.h"

#include "analyze/graph/chain.h"
#include "base/units.h"

/* A driver's own time gets a row if it is this long, and this part of the whole. */
#define MIN_DRIVER_NS (100 * NS_PER_MS)
#define MIN_DRIVER_SHARE 0.05
/* When there are too many rows, a step below this part of the whole is merged with others. */
#define SHORT_SHARE 0.02
/* Merged steps are named after a driver that lasts this part of the whole. */
#define PHASE_SHARE 0.05

static const struct column columns[] = {
	{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
	{ "pid", COLUMN_INTEGER, FOR_PROGRAMS },
	{ "start_ns", COLUMN_DURATION },
	{ "end_ns", COLUMN_DURATION, FOR_PROGRAMS },
	{ "wall_ns", COLUMN_DURATION },
	{ "cpu_ns", COLUMN_DURATION },
	{ "slack_ns", COLUMN_DURATION },
	{ "waited_for", COLUMN_TEXT, FOR_PROGRAMS },
	{ "edge", COLUMN_TEXT, FOR_PROGRAMS },
	{ "slot_wait_ns", COLUMN_DURATION, FOR_PROGRAMS },
	{ "critical", COLUMN_INTEGER, FOR_PROGRAMS },
	{ "total_ns", COLUMN_DURATION, FOR_PROGRAMS },
	{ "reason", COLUMN_TEXT, FOR_PEOPLE, "waited for" },
	{ "name", COLUMN_TEXT, FOR_PEOPLE, "step" },
	{ "step", COLUMN_TEXT, FOR_PROGRAMS },
	{ "target", COLUMN_TEXT, FOR_PROGRAMS },
	{ "tool", COLUMN_TEXT, FOR_PROGRAMS },
	{ "cmdline", COLUMN_TEXT, FOR_PROGRAMS },
	{},
};

static const struct reason {
	const char *waited_for, *edge, *for_people;
} reasons[] = {
	[EDGE_SLOT] = { "slot", NULL, "job slot" },
	[EDGE_DRIVER] = { "driver", NULL, NULL },
	[EDGE_WAITED] = { "dependency", "waited", "dependency: waited" },
	[EDGE_NAMED] = { "dependency", "named", "dependency: named" },
	[EDGE_FILE] = { "dependency", "file", "dependency: file" },
};

/* A step, a piece of a driver's own time, or a run of steps under a driver. */
struct row {
	uint32_t process_id, steps;
	int64_t start_ns, end_ns, cpu_ns;
	struct leeway leeway;
	bool critical;
};

typedef VEC(struct row) row_vec;

struct lister {
	const struct graph *graph;
	const struct timing *timings;
	const struct leeway *leeways;
	int64_t wall_ns;
	row_vec rows;
	struct map recipes; /* from the first line of a recipe to its place in `rows`, from 1 */
};

/* Returns false if it is the first line of its recipe to be listed. */
static bool extend_recipe(struct lister *lister, const struct row *line)
{
	const struct steps *steps = &lister->graph->steps;
	int64_t *number =
		&map_at(&lister->recipes, steps->places[line->process_id].first_line_id)->number;

	if (!*number) {
		*number = lister->rows.count + 1;
		return false;
	}

	struct row *row = &lister->rows.items[*number - 1];

	if (steps_line_outweighs(steps, line->process_id, row->process_id))
		row->process_id = line->process_id;
	row->end_ns = MAX(row->end_ns, line->end_ns);
	row->cpu_ns += line->cpu_ns;
	return true;
}

static void add_row(struct lister *lister, struct row row)
{
	const struct steps *steps = &lister->graph->steps;

	if (!row.process_id || !steps->places[row.process_id].selected)
		return;
	if (!row.steps) {
		int64_t wall_ns = row.end_ns - row.start_ns;

		if (wall_ns < MAX(MIN_DRIVER_NS, lister->wall_ns * MIN_DRIVER_SHARE))
			return;
		row.leeway = (struct leeway){ row.leeway.slack_ns, .reason = EDGE_DRIVER };
	} else if (extend_recipe(lister, &row)) {
		return;
	}
	vec_push(&lister->rows, row);
}

static void add_node(struct lister *lister, uint32_t index, bool critical)
{
	const struct graph *graph = lister->graph;
	const struct node *node = &graph->nodes.items[index];
	const struct timing *timing = &lister->timings[index];
	struct leeway leeway = lister->leeways[index];

	add_row(lister, (struct row){ graph->steps.places[node->process_id].parent_id, 0,
				      timing->released_ns, timing->start_ns, node->lag_cpu_ns,
				      leeway, critical });
	add_row(lister,
		(struct row){ node->process_id, graph_is_step(graph, index), timing->start_ns,
			      timing->end_ns, node->run_cpu_ns, leeway, critical });
}

static uint32_t last_selected_node(const struct graph *graph, const struct timing *timings)
{
	uint32_t last = 0;

	if (graph->steps.scope->selection.everything)
		return graph->nodes.count - 1;
	for (uint32_t node = 1; node < graph->nodes.count; node++)
		if (graph->steps.places[graph->nodes.items[node].process_id].selected &&
		    timings[node].end_ns >= timings[last].end_ns)
			last = node;
	return last;
}

static int compare_starts(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return COMPARE(left->start_ns, right->start_ns) ?:
		       COMPARE(left->process_id, right->process_id);
}

static void list_rows(struct lister *lister, bool all)
{
	const struct graph *graph = lister->graph;
	AUTO_VEC u32_vec chain = chain_to(graph, lister->timings,
					  last_selected_node(graph, lister->timings));
	AUTO_FREE bool *critical = xcalloc(graph->nodes.count, sizeof(*critical));

	vec_for_each(node, &chain) {
		critical[*node] = true;
		add_node(lister, *node, true);
	}
	if (!all)
		return;
	for (uint32_t node = 0; node < graph->nodes.count; node++)
		if (!critical[node] && graph_is_step(graph, node))
			add_node(lister, node, false);
	vec_sort(&lister->rows, compare_starts);
}

static int compare_falling(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)b, *(const int64_t *)a);
}

/* The wall time above which there are at most `count` rows. */
static int64_t cutoff_ns(const struct lister *lister, size_t count)
{
	AUTO_FREE int64_t *lengths = xcalloc(lister->rows.count, sizeof(*lengths));

	for (size_t i = 0; i < lister->rows.count; i++)
		lengths[i] = lister->rows.items[i].end_ns - lister->rows.items[i].start_ns;
	qsort(lengths, lister->rows.count, sizeof(*lengths), compare_falling);
	return lengths[count];
}

/* A subshell is no program of its own, even if it ends by running one, as in cat <<END. */
static bool is_subshell(const struct process_row *process)
{
	return !process->execs || process->fork_cpu_ns > MAX(process->cpu_ns, 0) / 2;
}

static uint32_t phase_of(const struct lister *lister, uint32_t id)
{
	const struct steps *steps = &lister->graph->steps;

	while (steps->places[id].parent_id &&
	       (!steps_is_driver(steps, id) || is_subshell(&steps->forest->processes[id]) ||
		steps_end_ns(steps, id) - steps_start_ns(steps, id) <
			steps->forest->end_ns * PHASE_SHARE))
		id = steps->places[id].parent_id;
	return id;
}

/* Keeps the longest rows, and merges the runs between them. Those that are merged say so. */
static void fold_rows(struct lister *lister, size_t fold_to)
{
	int64_t short_ns = MAX(cutoff_ns(lister, (fold_to - 1) / 2), lister->wall_ns * SHORT_SHARE);
	struct row *run = NULL;
	uint32_t run_phase = 0;
	size_t count = 0;

	vec_for_each(row, &lister->rows) {
		bool is_short = row->steps && row->end_ns - row->start_ns <= short_ns;
		uint32_t phase = is_short ? phase_of(lister, row->process_id) : 0;

		if (!is_short || !run ||
		    (phase != run_phase && run->end_ns - run->start_ns > short_ns)) {
			lister->rows.items[count++] = *row;
			run = is_short ? &lister->rows.items[count - 1] : NULL;
			run_phase = phase;
			continue;
		}
		if (row->end_ns - row->start_ns > run->end_ns - run->start_ns)
			run->leeway.reason = row->leeway.reason;
		run->process_id = run_phase = phase;
		run->steps++;
		run->end_ns = row->end_ns;
		run->cpu_ns += row->cpu_ns;
		run->leeway.slack_ns = MIN(run->leeway.slack_ns, row->leeway.slack_ns);
	}
	lister->rows.count = count;
}

static char *name_row(const struct steps *steps, const struct row *row,
		      char *(*name_step)(const struct steps *, uint32_t))
{
	const char *tool = steps_title(steps, row->process_id);

	if (row->steps == 1)
		return name_step(steps, row->process_id);
	if (row->steps)
		return xasprintf("(%s short steps of %s)", format_count(row->steps).text, tool);
	return xasprintf("(%s itself)", tool);
}

static void write_row(struct table *table, const struct lister *lister, const struct row *row)
{
	const struct steps *steps = &lister->graph->steps;
	const struct process_row *process = &steps->forest->processes[row->process_id];
	const struct reason *reason = &reasons[row->leeway.reason];
	AUTO_FREE char *name = name_row(steps, row, steps_name);
	AUTO_FREE char *command_name = name_row(steps, row, steps_command_name);

	table_int(table, process->id);
	table_int(table, process->pid);
	table_int(table, row->start_ns);
	table_int(table, row->end_ns);
	table_int(table, row->end_ns - row->start_ns);
	table_int(table, row->cpu_ns);
	table_int(table, row->leeway.slack_ns);
	table_text(table, reason->waited_for);
	table_text(table, reason->edge);
	table_int(table, row->leeway.slot_wait_ns);
	table_int(table, row->critical);
	table_int(table, lister->wall_ns);
	table_text(table, reason->for_people);
	table_text(table, name);
	table_text(table, command_name);
	table_text(table, steps_target(steps, row->process_id));
	table_text(table, steps->forest->tools[process->tool_id]);
	table_text(table, db_cmdline(steps->forest->db, process->command_id));
}

struct path_report critical_path_report(const struct graph *graph, struct path_request request)
{
	struct path_report report = { table_create(NULL),
				      request.timings[graph->nodes.count - 1].end_ns };
	AUTO_FREE struct leeway *leeways = chain_leeways(graph, request.timings,
							 &report.longest_ns);
	struct lister lister = { graph, request.timings, leeways, report.wall_ns };

	for (const struct column *column = columns; column->name; column++) {
		struct column shown = *column;

		if (request.all && !strcmp(shown.name, "critical"))
			shown.audience = FOR_ALL;
		table_add_column(report.table, shown);
	}
	list_rows(&lister, request.all);
	if (request.fold_to && lister.rows.count > request.fold_to)
		fold_rows(&lister, request.fold_to);
	vec_for_each(row, &lister.rows)
		write_row(report.table, &lister, row);
	vec_deinit(&lister.rows);
	map_deinit(&lister.recipes);
	return report;
}

struct table *critical_path_table(const struct graph *graph)
{
	return critical_path_report(graph, (struct path_request){ graph->recorded }).table;
}
