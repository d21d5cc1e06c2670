/* Writing the rows of each view that the filters select. */
#include "analyze/export/views.h"

#include <sys/stat.h>

#include "analyze/export/export.h"
#include "analyze/export/row_filter.h"
#include "analyze/output.h"
#include "analyze/profile/flat.h"
#include "base/units.h"
#include "tree/totals.h"

struct dump {
	struct scope *scope;
	enum table_format format;
	bool named; /* each row says which view it is from */
	struct weights samples; /* weighed as one each; collected when first needed */
	bool collected;
	struct row_filter *filter; /* NULL if there are no filters */

	FILE *out;
	const char *view;
	struct table *table;
};

static void add_column(const struct dump *dump, const char *name)
{
	table_add_column(dump->table, (struct column){ name, COLUMN_RAW });
}

static void begin_row(const struct dump *dump)
{
	if (dump->named)
		table_text(dump->table, dump->view);
	table_text(dump->table, dump->scope->run->run_id);
}

static struct error *collect_samples(struct dump *dump)
{
	if (TAKE(dump->collected, true))
		return NULL;
	TRY(weights_collect(dump->scope, &dump->samples));
	vec_for_each(entry, &dump->samples.entries)
		entry->weight = entry->samples;
	return NULL;
}

static void start_stream(const struct dump *dump, const char *const *columns)
{
	for (; *columns; columns++)
		add_column(dump, *columns);
	table_stream(dump->table, dump->out, dump->format);
}

/* This view and the next add up rows, so a filter cannot be put on top of their SQL. */
static struct error *write_tools(struct dump *dump)
{
	const struct forest *forest = dump->scope->forest;
	AUTO_FREE int64_t *samples = xcalloc(forest->tool_count + 1, sizeof(*samples));
	AUTO_VEC tool_total_vec totals = totals_by_tool(&dump->scope->selection);

	TRY(collect_samples(dump));
	vec_for_each(entry, &dump->samples.entries)
		samples[entry->tool_id] += entry->samples;
	start_stream(dump, (const char *[]){ "tool", "processes", "cpu_ns", "user_ns", "sys_ns",
					     "wall_ns", "max_rss_bytes", "samples", NULL });
	vec_for_each(total, &totals) {
		const int64_t figures[] = { total->processes,	    total->cpu_ns,
					    total->user_ns,	    total->sys_ns,
					    total->wall_ns,	    total->max_rss_bytes,
					    samples[total->tool_id] };

		begin_row(dump);
		table_text(dump->table, forest->tools[total->tool_id]);
		for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
			table_int(dump->table, figures[i]);
	}
	return NULL;
}

static struct error *write_functions(struct dump *dump)
{
	const struct scope *scope = dump->scope;

	TRY(collect_samples(dump));
	start_stream(dump, (const char *[]){ "tool", "function", "module", "self_samples",
					     "total_samples", NULL });
	for (struct weights tool = {}; export_next_tool(&dump->samples, &tool);) {
		AUTO_VEC flat_rows rows = {};

		flat_profile(scope, &tool, FLAT_FUNCTION, &rows);
		vec_for_each(row, &rows) {
			uint32_t function_id =
				scope->stacks->frames.items[row->frame_id].function_id;

			if (!function_id)
				continue;
			begin_row(dump);
			table_text(dump->table, scope->forest->tools[tool.entries.items->tool_id]);
			table_text(dump->table, scope->stacks->functions.items[function_id].name);
			table_text(dump->table, stacks_function_module(scope->stacks, function_id));
			table_int(dump->table, row->self);
			table_int(dump->table, row->total);
		}
	}
	return NULL;
}

#define OF_PROCESS "selected_process(process_id)"
#define OF_MOMENT OF_PROCESS " AND selected_time(time_ns)"
#define OF_SAMPLE "selected_work(process_id, exec_id) AND selected_time(time_ns)"

static const struct view {
	const char *name;
	const char *condition; /* under filters; NULL if it is written whole */
	bool of_stacks;
	struct error *(*write)(struct dump *dump);
} views[] = {
	{ "run" },
	{ "labels" },
	{ "notes" },
	{ "processes", "selected_process(id)" },
	{ "execs", "selected_work(process_id, id)" },
	{ "threads", OF_PROCESS },
	{ "tools", .write = write_tools },
	{ "functions", .write = write_functions },
	{ "counters", OF_PROCESS },
	{ "gauges", OF_MOMENT },
	{ "files", OF_MOMENT },
	{ "modules" },
	{ "frames" },
	{ "stacks", "selected_stack_node(id)", .of_stacks = true },
	{ "stack_frames", "selected_stack(stack_id)", .of_stacks = true },
	{ "samples", OF_SAMPLE },
	{ "waits", OF_SAMPLE },
	{ "wait_causes", OF_PROCESS " AND selected_time(start_ns)" },
	{ "code_samples", OF_SAMPLE },
};

static struct error *write_query(struct dump *dump, const struct view *view)
{
	AUTO_FREE char *sql = xasprintf("SELECT * FROM %s WHERE %s", view->name,
					dump->filter && view->condition ? view->condition : "true");
	AUTO_QUERY struct query query = db_query(dump->scope->db, sql);

	TRY(query_error(&query));

	int columns = sqlite3_column_count(query.statement);
	int first = string_equal(sqlite3_column_name(query.statement, 0), "run_id");

	for (int i = first; i < columns; i++)
		add_column(dump, sqlite3_column_name(query.statement, i));
	table_stream(dump->table, dump->out, dump->format);
	while (!ferror_unlocked(dump->out) && query_next(&query)) {
		begin_row(dump);
		for (int i = first; i < columns; i++)
			table_sql_value(dump->table, sqlite3_column_value(query.statement, i));
	}
	return query_error(&query);
}

static struct error *write_view(struct dump *dump, const struct view *view, FILE *out)
{
	AUTO_TABLE struct table *table = table_create(NULL);

	if (!dump->filter && !dump->scope->selection.everything)
		dump->filter = row_filter_create(dump->scope);
	if (dump->filter && view->of_stacks)
		TRY(row_filter_mark_stacks(dump->filter));
	dump->out = out;
	dump->view = view->name;
	dump->table = table;
	if (dump->named)
		add_column(dump, "view");
	add_column(dump, "run_id");
	TRY(view->write ? view->write(dump) : write_query(dump, view));
	table_end_stream(table);
	return NULL;
}

static void dump_deinit(struct dump *dump)
{
	weights_deinit(&dump->samples);
	if (dump->filter)
		row_filter_destroy(dump->filter);
}

struct error *views_check_name(const char *name)
{
	const char *names[ARRAY_SIZE(views)];
	int index;

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		names[i] = views[i].name;
	return parse_choice("--view", name, names, ARRAY_SIZE(names), &index);
}

struct error *views_write(struct scope *scope, enum table_format format, const char *name,
			  FILE *out)
{
	AUTO(dump_deinit) struct dump dump = { scope, format, .named = !name };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (!name || !strcmp(name, views[i].name))
			TRY(write_view(&dump, &views[i], out));
	return NULL;
}

struct error *views_write_directory(struct scope *scope, enum table_format format,
				    const char *directory, const char *extension)
{
	AUTO(dump_deinit) struct dump dump = { scope, format };
	struct stat status;

	if (mkdir(directory, 0777) &&
	    (errno != EEXIST || stat(directory, &status) || !S_ISDIR(status.st_mode)))
		return error_remedy(error_from_errno("cannot make the directory %s", directory),
				    "each view gets a file in it; for a single file, add --view");
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		AUTO_FREE char *path = xasprintf("%s/%s.%s", directory, views[i].name, extension);
		struct output output;

		TRY(output_open(path, scope->db, &output));
		TRY(output_finish(&output, write_view(&dump, &views[i], output.stream)));
	}
	return NULL;
}
