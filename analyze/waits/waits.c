/* Choosing the waits that matter, and adding them up. */
#include "analyze/waits/waits.h"

#include "analyze/load/slices.h"
#include "base/dict.h"
#include "base/path.h"
#include "schema/read/tables.h"

struct sums {
	const struct steps *steps;
	wait_total_vec *totals;
	bool by_process;
	struct dict keys; /* an entry's index is that of its total */
	i64_vec covered_until_ns; /* by total */
	struct map counted; /* pairs of a total and a process */
};

static bool is_descendant(const struct steps *steps, uint32_t id, uint32_t ancestor)
{
	return id > ancestor && !steps_siblings(steps, &id, &ancestor);
}

/* Whether it and its descendants wanted a CPU for most of its life. */
static bool was_busy(const struct steps *steps, uint32_t id)
{
	const struct place *place = &steps->places[id];

	return (double)place->cpu_ns + (double)place->delayed_ns >
	       (double)(steps_end_ns(steps, id) - steps_start_ns(steps, id)) / 2;
}

/* A shell that reads its child's output waits for that child, and so does `tee` for a compiler. */
static bool is_for_own_work(const struct steps *steps, const struct wait_cause_row *row)
{
	if (row->kind == CAUSE_PIPE && row->holder_id)
		return is_descendant(steps, row->holder_id, row->process_id) ||
		       was_busy(steps, row->holder_id);
	return row->kind == CAUSE_CHILD;
}

/* Cuts the row to the selected span of time, and returns whether the request wants what is left. */
static bool select_row(const struct steps *steps, struct waits_request request,
		       struct wait_cause_row *row)
{
	const struct selection *selection = &steps->scope->selection;
	uint32_t last_id = steps->forest->process_count;

	if (!row->process_id || row->process_id > last_id)
		return false;
	if (row->holder_id > last_id)
		row->holder_id = 0;
	row->wait_ns = overlap_ns(row->start_ns, row->start_ns + row->wait_ns, selection->from_ns,
				  MIN(selection->to_ns, steps->forest->end_ns));
	row->start_ns = MAX(row->start_ns, selection->from_ns);
	return row->wait_ns && selection_has(selection, row->process_id) &&
	       (!request.steps || request.steps[steps->places[row->process_id].step_id]) &&
	       (request.all || !is_for_own_work(steps, row));
}

static struct cause cause_of(const struct steps *steps, const struct wait_cause_row *row)
{
	struct db *db = steps->scope->db;

	return (struct cause){ row->kind, db_string(db, row->object_id), row->holder_pid,
			       db_string(db, row->holder_name_id) };
}

/*
 * Waits for one file or address belong together, whoever waited. The others have nothing in common
 * but the programs: the hundred `sleep`s of a loop are one total.
 */
static uint32_t find_total(struct sums *sums, uint32_t process_id, const struct cause *cause)
{
	const struct steps *steps = sums->steps;
	const char *object = cause->object ?: "";
	AUTO_TEXT struct text key = {};

	text_printf(&key, "%u %d ", sums->by_process ? process_id : 0, cause->kind);
	if (cause_object_is_holder(cause))
		text_printf(&key, "%s\n%s", steps_title(steps, process_id),
			    cause->holder_name ?: "");
	else if (cause->kind == CAUSE_SLEEP)
		text_add(
			&key,
			db_cmdline(steps->scope->db, steps->forest->processes[process_id].command_id) ?:
				"");
	else if (cause->kind == CAUSE_OTHER || !*object)
		text_printf(&key, "%s\n%s", steps_title(steps, process_id), object);
	else
		text_add(&key, object);

	uint32_t index = dict_at_string(&sums->keys, key.items)->index;

	vec_resize(sums->totals, sums->keys.entries.count);
	vec_resize(&sums->covered_until_ns, sums->keys.entries.count);
	return index;
}

/* Rows must come in the order of their starts. */
static void add_row(struct sums *sums, const struct wait_cause_row *row)
{
	struct cause cause = cause_of(sums->steps, row);
	uint32_t index = find_total(sums, row->process_id, &cause);
	struct wait_total *total = &sums->totals->items[index];
	int64_t *covered_until_ns = &sums->covered_until_ns.items[index];
	int64_t end_ns = row->start_ns + row->wait_ns;

	total->wait_ns += MIN(row->wait_ns, INT64_MAX - total->wait_ns);
	total->wall_ns += overlap_ns(row->start_ns, end_ns, *covered_until_ns, end_ns);
	*covered_until_ns = MAX(*covered_until_ns, end_ns);
	total->processes += !map_at(&sums->counted, map_pair(index, row->process_id))->number++;
	if (row->wait_ns > total->longest_ns) {
		total->cause = cause;
		total->process_id = row->process_id;
		total->holder_id = row->holder_id;
		total->longest_ns = row->wait_ns;
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct wait_cause_row *left = a, *right = b;

	return COMPARE(left->start_ns, right->start_ns) ?: COMPARE(left->id, right->id);
}

static int compare_totals(const void *a, const void *b)
{
	const struct wait_total *left = a, *right = b;

	return COMPARE(right->wait_ns, left->wait_ns)		    ?:
		       COMPARE(left->process_id, right->process_id) ?:
		       COMPARE(left->cause.kind, right->cause.kind);
}

struct error *waits_find(const struct steps *steps, struct waits_request request,
			 wait_total_vec *totals)
{
	AUTO_VEC wait_cause_row_vec rows = {};
	struct sums sums = { steps, totals, request.by_process };

	TRY(wait_causes_load(steps->scope->db, &rows));
	vec_sort(&rows, compare_starts);
	vec_for_each(row, &rows)
		if (select_row(steps, request, row))
			add_row(&sums, row);
	vec_sort(totals, compare_totals);
	dict_deinit(&sums.keys);
	vec_deinit(&sums.covered_until_ns);
	map_deinit(&sums.counted);
	return db_lookup_error(steps->scope->db);
}

void waits_describe(struct text *out, const struct steps *steps, const struct wait_total *total)
{
	struct cause cause = total->cause;

	if (cause.object)
		cause.object = path_below(steps->scope->run->cwd, cause.object);
	cause_describe(out, &cause);
}

static void add_cells(struct table *table, const struct steps *steps,
		      const struct wait_total *total)
{
	const struct process_row *process = &steps->forest->processes[total->process_id];
	AUTO_TEXT struct text words = {};

	waits_describe(&words, steps, total);
	table_int(table, total->wait_ns);
	table_int(table, total->wall_ns);
	table_int(table, total->processes);
	table_text(table, cause_kind_name(total->cause.kind));
	table_text(table, total->cause.object);
	table_text(table, words.items);
	table_int(table, process->pid);
	table_text(table, db_cmdline(steps->scope->db, process->command_id) ?:
				  steps_tool(steps, process->id));
	table_int(table, process->id);
	table_int(table, total->cause.holder_pid ?: UNKNOWN);
	table_text(table, total->cause.holder_name);
}

struct error *waits_table(const struct steps *steps, struct waits_request request,
			  struct table **out)
{
	static const struct column columns[] = {
		{ "wait_ns", COLUMN_DURATION },
		{ "wall_ns", COLUMN_DURATION },
		{ "processes", COLUMN_COUNT },
		{ "kind", COLUMN_TEXT },
		{ "object", COLUMN_TEXT, FOR_PROGRAMS },
		{ "waited_for", COLUMN_TEXT, .title = "waited for" },
		{ "pid", COLUMN_INTEGER },
		{ "command", COLUMN_TEXT },
		{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "holder_pid", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "holder_name", COLUMN_TEXT, FOR_PROGRAMS },
		{},
	};
	AUTO_VEC wait_total_vec totals = {};

	TRY(waits_find(steps, request, &totals));
	*out = table_create(columns);
	vec_for_each(total, &totals)
		add_cells(*out, steps, total);
	return NULL;
}
