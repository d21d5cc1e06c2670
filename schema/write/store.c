/* The writer's SQLite connection. */
#include "schema/write/store.h"

#include <assert.h>
#include <sqlite3.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "schema/rows.h"
#include "schema/sql/sql.h"

#define BATCH_ROWS 64

static const char *const table_names[TABLE_COUNT] = {
	[TABLE_RECORDING] = "recording",
	[TABLE_NOTE] = "note",
	[TABLE_STRING] = "string",
	[TABLE_TOOL] = "tool",
	[TABLE_COMMAND] = "command",
	[TABLE_PROCESS] = "process",
	[TABLE_EXEC] = "exec",
	[TABLE_THREAD] = "thread",
	[TABLE_MODULE] = "module",
	[TABLE_FUNCTION] = "function",
	[TABLE_FRAME] = "frame",
	[TABLE_STACK] = "stack",
	[TABLE_SAMPLE] = "sample",
	[TABLE_WAIT] = "wait",
	[TABLE_CODE_SAMPLE] = "code_sample",
	[TABLE_SAMPLE_TOTAL] = "sample_total",
	[TABLE_GAUGE] = "gauge",
	[TABLE_COUNTER] = "counter",
	[TABLE_FILE_ACCESS] = "file_access",
};

struct inserter {
	sqlite3_stmt *one_row, *many_rows; /* prepared when first needed */
	i64_vec batch;
	size_t columns;
};

struct store {
	sqlite3 *sqlite;
	struct error *failure;
	struct inserter inserters[TABLE_COUNT];
};

static struct error *error_from_sqlite(sqlite3 *sqlite)
{
	int code = sqlite3_errcode(sqlite), errnum = sqlite3_system_errno(sqlite);

	if (errnum && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
		return error_from_code(errnum, "%s", sqlite3_errmsg(sqlite));
	return error_new("%s", sqlite3_errmsg(sqlite));
}

static void check(struct store *store, int result)
{
	if (result != SQLITE_OK && result != SQLITE_DONE && !store->failure)
		store->failure = error_from_sqlite(store->sqlite);
}

static void execute(struct store *store, const char *sql)
{
	if (!store->failure)
		check(store, sqlite3_exec(store->sqlite, sql, NULL, NULL, NULL));
}

static struct error *copy_failure(const struct store *store)
{
	return store->failure ? error_new("%s", store->failure->message) : NULL;
}

static int open_file(const char *path, sqlite3 **sqlite)
{
	/* Keeps a name such as "file:x" or ":memory:" from meaning anything else. */
	AUTO_FREE char *plain = xasprintf("%s%s", *path == '/' ? "" : "./", path);
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

	/* Nothing is synced: a recording must survive its recorder, but not the machine. */
	return sqlite3_open_v2(plain, sqlite, flags, NULL) ?:
		       sqlite3_exec(*sqlite, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF",
				    NULL, NULL, NULL);
}

struct error *store_create(const char *path, struct store **out)
{
	struct store *store = NEW(struct store);
	AUTO_FREE char *begin =
		xasprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
			  SCHEMA_APPLICATION_ID, SCHEMA_VERSION);

	check(store,
	      path ? open_file(path, &store->sqlite) : sqlite3_open(":memory:", &store->sqlite));
	execute(store, begin);
	execute(store, schema_tables_sql);
	execute(store, schema_views_sql);
	/* The write-ahead log lets readers in while the recording grows. */
	execute(store, "COMMIT; PRAGMA journal_mode = WAL; BEGIN");
	if (store->failure) {
		struct error *error = copy_failure(store);

		store_destroy(store);
		return error;
	}
	*out = store;
	return NULL;
}

sqlite3 *store_take_connection(struct store *store)
{
	return TAKE_PTR(store->sqlite);
}

void store_destroy(struct store *store)
{
	for (size_t i = 0; i < TABLE_COUNT; i++) {
		sqlite3_finalize(store->inserters[i].one_row);
		sqlite3_finalize(store->inserters[i].many_rows);
		vec_deinit(&store->inserters[i].batch);
	}
	sqlite3_close(store->sqlite);
	error_destroy(store->failure);
	free(store);
}

/* Returns the statement that inserts 1 or BATCH_ROWS rows, or NULL after a failure. */
static sqlite3_stmt *insert_statement(struct store *store, enum store_table table, size_t rows)
{
	struct inserter *inserter = &store->inserters[table];
	sqlite3_stmt **statement = rows == 1 ? &inserter->one_row : &inserter->many_rows;
	AUTO_TEXT struct text sql = {};

	if (store->failure || *statement)
		return store->failure ? NULL : *statement;
	/* OR FAIL spares a batch the statement journal that could undo half of it. */
	text_printf(&sql, "INSERT OR %s INTO %s VALUES (?", rows == 1 ? "REPLACE" : "FAIL",
		    table_names[table]);
	for (size_t i = 1; i < rows * inserter->columns; i++)
		text_add(&sql, i % inserter->columns ? ", ?" : "), (?");
	text_add(&sql, ")");
	if (table == TABLE_SAMPLE_TOTAL)
		text_add(&sql, " ON CONFLICT (tool_id, function_id, stack_end)"
			       " DO UPDATE SET samples = samples + excluded.samples,"
			       " weight = weight + excluded.weight");
	check(store, sqlite3_prepare_v2(store->sqlite, sql.items, -1, statement, NULL));
	return *statement;
}

static void bind_number(sqlite3_stmt *statement, int parameter, int64_t number)
{
	if (known(number))
		sqlite3_bind_int64(statement, parameter, number);
	else
		sqlite3_bind_null(statement, parameter);
}

static void bind_cell(sqlite3_stmt *statement, int parameter, const struct cell *cell)
{
	struct text repaired = {};

	if (cell->real) {
		sqlite3_bind_double(statement, parameter, cell->real);
	} else if (!cell->bytes) {
		bind_number(statement, parameter, cell->number);
	} else if (cell->blob_size) {
		sqlite3_bind_blob64(statement, parameter, cell->bytes, cell->blob_size,
				    SQLITE_STATIC);
	} else if (utf8_valid(cell->bytes, strlen(cell->bytes))) {
		sqlite3_bind_text(statement, parameter, cell->bytes, -1, SQLITE_STATIC);
	} else {
		escape_utf8(&repaired, cell->bytes);
		sqlite3_bind_text(statement, parameter, text_take(&repaired), -1, free);
	}
}

static void run(struct store *store, sqlite3_stmt *statement)
{
	check(store, sqlite3_step(statement));
	sqlite3_reset(statement);
}

void store_put(struct store *store, enum store_table table, const struct cell *cells, size_t count)
{
	store->inserters[table].columns = count;

	sqlite3_stmt *statement = insert_statement(store, table, 1);

	if (!statement)
		return;
	for (size_t i = 0; i < count; i++)
		bind_cell(statement, (int)i + 1, &cells[i]);
	run(store, statement);
}

/* Empties the table's batch, `rows` at a time. */
static void flush_batch(struct store *store, enum store_table table, size_t rows)
{
	struct inserter *inserter = &store->inserters[table];
	size_t step = rows * inserter->columns;

	for (size_t first = 0; first < inserter->batch.count; first += step) {
		sqlite3_stmt *statement = insert_statement(store, table, rows);

		if (!statement)
			break;
		for (size_t i = 0; i < step; i++)
			bind_number(statement, (int)i + 1, inserter->batch.items[first + i]);
		run(store, statement);
	}
	inserter->batch.count = 0;
}

void store_append(struct store *store, enum store_table table, const int64_t *numbers, size_t count)
{
	struct inserter *inserter = &store->inserters[table];

	assert(!inserter->columns || inserter->columns == count);
	inserter->columns = count;
	for (size_t i = 0; i < count; i++)
		vec_push(&inserter->batch, numbers[i]);
	if (inserter->batch.count == count * BATCH_ROWS)
		flush_batch(store, table, BATCH_ROWS);
}

struct error *store_commit(struct store *store)
{
	for (enum store_table table = 0; table < TABLE_COUNT; table++)
		flush_batch(store, table, 1);
	execute(store, "COMMIT; BEGIN");
	return copy_failure(store);
}

/* Ends the open transaction, which is empty unless it has failed. */
static void end_transaction(struct store *store)
{
	sqlite3_exec(store->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

void store_roll_back(struct store *store)
{
	end_transaction(store);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		store->inserters[i].batch.count = 0;
	error_destroy(TAKE_PTR(store->failure));
	execute(store, "BEGIN");
}

bool store_seal(struct store *store)
{
	end_transaction(store);
	return sqlite3_exec(store->sqlite, "PRAGMA journal_mode = OFF", NULL, NULL, NULL) ==
	       SQLITE_OK;
}

struct error *store_copy(struct store *store, const char *path)
{
	sqlite3 *copy;
	int result = open_file(path, &copy);

	end_transaction(store);
	if (result == SQLITE_OK) {
		sqlite3_backup *backup = sqlite3_backup_init(copy, "main", store->sqlite, "main");

		sqlite3_backup_step(backup, -1);
		result = sqlite3_backup_finish(backup);
	}
	/* The copy takes over the mark of a write-ahead log, which shows once it is read. */
	if (result == SQLITE_OK)
		result = sqlite3_exec(copy, "PRAGMA user_version; PRAGMA journal_mode = OFF", NULL,
				      NULL, NULL);

	struct error *error = result == SQLITE_OK ? NULL : error_from_sqlite(copy);

	sqlite3_close(copy);
	return error;
}
