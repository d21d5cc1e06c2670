/* Reading the tool, process and exec tables into arrays, and checking what they hold. */
#include "schema/read/processes.h"

#include <sys/mman.h>

#include "base/text.h"
#include "schema/read/scan.h"

/* Times, and the sum of all amounts, stay below this, so that no report's arithmetic overflows. */
#define MAX_FIGURE (INT64_C(1) << 61)

/* No row takes less of the file. It keeps a damaged id from asking for a vast array. */
#define MIN_ROW_BYTES 8

enum column_type { COLUMN_ID, COLUMN_FLAG, COLUMN_TIME, COLUMN_AMOUNT };

struct column {
	const char *name;
	size_t offset;
	enum column_type type;
	unsigned parts; /* loaded if all of these are asked for */
};

#define PROCESS(field) .name = #field, .offset = offsetof(struct process_row, field)
#define EXEC(field) .name = #field, .offset = offsetof(struct exec_row, field)

static const struct column process_columns[] = {
	{ PROCESS(id), COLUMN_ID },
	{ PROCESS(parent_id), COLUMN_ID },
	{ PROCESS(pid), COLUMN_ID },
	{ PROCESS(start_ns), COLUMN_TIME },
	{ PROCESS(end_ns), COLUMN_TIME },
	{ PROCESS(cpu_ns), COLUMN_AMOUNT },
	{ PROCESS(user_ns), COLUMN_AMOUNT },
	{ PROCESS(tool_id), COLUMN_ID },
	{ PROCESS(command_id), COLUMN_ID, FOREST_LAST_COMMAND },
	{ PROCESS(max_rss_bytes), COLUMN_AMOUNT, FOREST_MEMORY },
	{ PROCESS(samples), COLUMN_AMOUNT, FOREST_USAGE },
	{ PROCESS(fork_tool_id), COLUMN_ID, FOREST_EXECS },
	{ PROCESS(fork_cpu_ns), COLUMN_AMOUNT, FOREST_EXECS },
	{ PROCESS(fork_user_ns), COLUMN_AMOUNT, FOREST_EXECS },
	{ PROCESS(partial), COLUMN_FLAG, FOREST_PARTIAL },
	{ PROCESS(exit_code), COLUMN_AMOUNT, FOREST_STATUS },
	{ PROCESS(signal), COLUMN_AMOUNT, FOREST_STATUS },
	{ PROCESS(threads), COLUMN_AMOUNT, FOREST_USAGE },
	{ PROCESS(queued_ns), COLUMN_AMOUNT, FOREST_QUEUED },
	{ PROCESS(read_bytes), COLUMN_AMOUNT, FOREST_USAGE },
	{ PROCESS(write_bytes), COLUMN_AMOUNT, FOREST_USAGE },
	{ PROCESS(exe_id), COLUMN_ID, FOREST_PATHS },
	{ PROCESS(cwd_id), COLUMN_ID, FOREST_PATHS },
	{ PROCESS(source_id), COLUMN_ID, FOREST_PATHS },
	{ PROCESS(output_id), COLUMN_ID, FOREST_PATHS },
	{ PROCESS(target_id), COLUMN_ID, FOREST_TARGETS },
	{ PROCESS(origin_file_id), COLUMN_ID, FOREST_TARGETS },
	{ PROCESS(origin_line), COLUMN_ID, FOREST_TARGETS },
	{ PROCESS(origin_variable_id), COLUMN_ID, FOREST_TARGETS },
	{ PROCESS(rule_id), COLUMN_ID, FOREST_TARGETS },
	{ PROCESS(cache), COLUMN_ID, FOREST_TARGETS },
	{ PROCESS(held_ns), COLUMN_AMOUNT, FOREST_QUEUED },
	{ PROCESS(oom_killed), COLUMN_AMOUNT, FOREST_STATUS },
	{},
};

static const struct column exec_columns[] = {
	{ EXEC(id), COLUMN_ID },
	{ EXEC(process_id), COLUMN_ID },
	{ EXEC(tool_id), COLUMN_ID },
	{ EXEC(cpu_ns), COLUMN_AMOUNT },
	{ EXEC(user_ns), COLUMN_AMOUNT },
	{ EXEC(start_ns), COLUMN_TIME, FOREST_EXEC_TIMES },
	{ EXEC(command_id), COLUMN_ID, FOREST_COMMANDS },
	{ EXEC(exe_id), COLUMN_ID, FOREST_PATHS },
	{ EXEC(cwd_id), COLUMN_ID, FOREST_PATHS },
	{ EXEC(resolved_command_id), COLUMN_ID, FOREST_TOOL_CONTEXT },
	{ EXEC(variables_id), COLUMN_ID, FOREST_TOOL_CONTEXT },
	{ EXEC(response_files_id), COLUMN_ID, FOREST_TOOL_CONTEXT },
	{ EXEC(environment_id), COLUMN_ID, FOREST_TOOL_CONTEXT },
	{},
};

struct loader {
	struct db *db;
	struct process_tables *tables;
	unsigned parts;
	struct column wanted[ARRAY_SIZE(process_columns)];
	size_t wanted_count;
	uint32_t last_id; /* of the table being read */
	uint64_t sum; /* of every amount so far */
	union {
		struct process_row process;
		struct exec_row exec;
	} row; /* the columns that are not wanted keep their blank values */
};

static struct error *fill_row(struct loader *loader, const int64_t *values)
{
	bool valid = true;

	for (size_t i = 0; i < loader->wanted_count; i++) {
		const struct column *column = &loader->wanted[i];
		void *field = (char *)&loader->row + column->offset;
		int64_t value = known_or(values[i], 0);

		switch (column->type) {
		case COLUMN_ID:
			*(uint32_t *)field = value;
			valid &= value >= 0 && value <= UINT32_MAX;
			break;
		case COLUMN_FLAG:
			*(bool *)field = value;
			break;
		case COLUMN_TIME:
			*(int64_t *)field = values[i];
			valid &= llabs(value) < MAX_FIGURE;
			break;
		case COLUMN_AMOUNT:
			*(int64_t *)field = values[i];
			loader->sum += llabs(value);
			valid &= loader->sum < MAX_FIGURE;
			break;
		}
	}
	return valid ? NULL : db_damaged(loader->db, "a figure is out of range");
}

static struct error *add_process(void *context, const int64_t *values)
{
	struct loader *loader = context;
	struct process_tables *tables = loader->tables;
	struct process_row *row = &loader->row.process;

	TRY(fill_row(loader, values));
	if (row->id != tables->process_count + 1 || row->id > loader->last_id)
		return db_damaged(loader->db, "a process is missing");
	if (row->parent_id >= row->id)
		return db_damaged(loader->db, "a process comes before its parent");
	if (MAX(row->tool_id, row->fork_tool_id) > tables->tool_count)
		return db_damaged(loader->db, "a process has a tool that is not listed");
	row->depth = row->parent_id ? tables->processes[row->parent_id].depth + 1 : 0;
	tables->end_ns = MAX(tables->end_ns, MAX(row->start_ns, row->end_ns));
	tables->processes[++tables->process_count] = *row;
	return NULL;
}

static struct error *add_exec(void *context, const int64_t *values)
{
	struct loader *loader = context;
	struct process_tables *tables = loader->tables;
	struct exec_row *row = &loader->row.exec;

	TRY(fill_row(loader, values));
	if (!row->id || row->id > loader->last_id || !row->process_id ||
	    row->process_id > tables->process_count || row->tool_id > tables->tool_count)
		return db_damaged(loader->db, "an exec has a process or tool that is not listed");
	row->seq = ++tables->processes[row->process_id].execs;
	tables->execs[row->id] = *row;
	return NULL;
}

/* Chooses the columns to read, and leaves a blank row: ids are 0 and figures UNKNOWN. */
static void choose_columns(struct loader *loader, const struct column *columns)
{
	memset(&loader->row, 0, sizeof(loader->row));
	loader->wanted_count = 0;
	for (const struct column *column = columns; column->name; column++) {
		if (column->type == COLUMN_TIME || column->type == COLUMN_AMOUNT)
			*(int64_t *)((char *)&loader->row + column->offset) = UNKNOWN;
		if (!(column->parts & ~loader->parts))
			loader->wanted[loader->wanted_count++] = *column;
	}
}

static struct error *scan(struct loader *loader, const char *table, integer_row_visitor *add)
{
	const char *names[ARRAY_SIZE(loader->wanted)];

	for (size_t i = 0; i < loader->wanted_count; i++)
		names[i] = loader->wanted[i].name;
	return db_scan_packed(loader->db, table, names, loader->wanted_count, add, loader);
}

static struct error *find_last_id(struct loader *loader, const char *table)
{
	AUTO_FREE char *sql = xasprintf("SELECT max(id), (SELECT page_count * page_size"
					" FROM pragma_page_count, pragma_page_size) FROM %s",
					table);
	AUTO_QUERY struct query query = db_query(loader->db, sql);

	if (!query_next(&query))
		return query_error(&query);

	int64_t last_id = known_or(query_int(&query, 0), 0);

	if (last_id < 0 || last_id > MIN(query_int(&query, 1) / MIN_ROW_BYTES, INT32_MAX))
		return db_damaged(loader->db, "an id is out of range");
	loader->last_id = last_id;
	return NULL;
}

/* With small pages, faulting in the rows of a big recording takes as long as reading them. */
static void *allocate_rows(size_t count, size_t size)
{
	char *rows = xcalloc(count, size);
	size_t before = (uintptr_t)rows % getpagesize();

	madvise(rows - before, before + count * size, MADV_HUGEPAGE);
	return rows;
}

static struct error *load_tools(struct loader *loader)
{
	struct process_tables *tables = loader->tables;
	AUTO_QUERY struct query query = db_query(loader->db, "SELECT id, name FROM tool");
	string_vec names = {};

	vec_push(&names, NULL);
	while (query_next(&query)) {
		if (query_int(&query, 0) == (int64_t)names.count)
			vec_push(&names, xstrdup(query_text(&query, 1)));
		else
			query.error = db_damaged(loader->db, "a tool is missing");
	}
	tables->tools = names.items;
	tables->tool_count = names.count - 1;
	return query_error(&query);
}

static struct error *load_processes(struct loader *loader)
{
	struct process_tables *tables = loader->tables;

	TRY(find_last_id(loader, "process"));
	choose_columns(loader, process_columns);
	tables->processes = allocate_rows(loader->last_id + 1, sizeof(*tables->processes));
	tables->processes[0] = loader->row.process;
	return scan(loader, "process", add_process);
}

static struct error *load_execs(struct loader *loader)
{
	struct process_tables *tables = loader->tables;

	loader->last_id = 0;
	if (loader->parts & FOREST_EXECS)
		TRY(find_last_id(loader, "exec"));
	choose_columns(loader, exec_columns);
	tables->exec_count = loader->last_id;
	tables->execs = allocate_rows(tables->exec_count + 1, sizeof(*tables->execs));
	return tables->exec_count ? scan(loader, "exec", add_exec) : NULL;
}

struct error *process_tables_load(struct db *db, unsigned parts, struct process_tables *tables)
{
	struct loader loader = { .db = db, .tables = tables, .parts = parts };

	*tables = (struct process_tables){ .end_ns = MAX(db_run(db)->wall_ns, 0) };
	TRY(load_tools(&loader));
	TRY(load_processes(&loader));
	TRY(load_execs(&loader));
	/* This bounds any sum of wall times. */
	if (tables->end_ns >= INT64_MAX / MAX(tables->process_count, 4))
		return db_damaged(db, "its length is out of range");
	return NULL;
}
