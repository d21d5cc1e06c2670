/* Queueing rows, and inserting them. */
#include "schema/write/store.h"

#include <assert.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "schema/write/live_file.h"

static const char *const table_names[TABLE_COUNT] = {
	[TABLE_RECORDING] = "recording",
	[TABLE_LABEL] = "label",
	[TABLE_VALUE_TO_MASK] = "value_to_mask",
	[TABLE_NOTE] = "note",
	[TABLE_STRING] = "string",
	[TABLE_TOOL] = "tool",
	[TABLE_COMMAND] = "command",
	[TABLE_PROCESS] = "process",
	[TABLE_EXEC] = "exec",
	[TABLE_PACKED] = "packed",
	[TABLE_THREAD] = "thread",
	[TABLE_MODULE] = "module",
	[TABLE_FUNCTION] = "function",
	[TABLE_FRAME] = "frame",
	[TABLE_STACK] = "stack",
	[TABLE_SAMPLE] = "sample",
	[TABLE_WAIT] = "wait",
	[TABLE_WAIT_CAUSE] = "wait_cause",
	[TABLE_CODE_SAMPLE] = "code_sample",
	[TABLE_SAMPLE_TOTAL] = "sample_total",
	[TABLE_GAUGE] = "gauge",
	[TABLE_COUNTER] = "counter",
	[TABLE_FILE_ACCESS] = "file_access",
	[TABLE_FILE_FACT] = "file_fact",
};

struct value {
	int type; /* SQLITE_INTEGER or another of SQLite's types */
	uint32_t size; /* of a text or a blob */
	union {
		int64_t number;
		double real;
		size_t offset; /* of a text or a blob, in store.bytes */
	};
};

struct queue {
	VEC(struct value) values; /* row after row */
	size_t columns;
	sqlite3_stmt *insert; /* prepared when first needed */
};

struct store {
	struct live_file file;
	struct queue queues[TABLE_COUNT];
	struct text bytes;
	size_t value_count; /* in all queues */
};

const char *store_table_name(enum store_table table)
{
	return table_names[table];
}

struct error *store_create(const char *path, struct store **out)
{
	struct store *store = NEW(struct store);
	struct error *error = live_file_create(&store->file, path);

	if (error)
		store_destroy(store);
	else
		*out = store;
	return error;
}

static void finalize_inserts(struct store *store)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		sqlite3_finalize(TAKE_PTR(store->queues[i].insert));
}

sqlite3 *store_connection(const struct store *store)
{
	return store->file.sqlite;
}

sqlite3 *store_take_connection(struct store *store)
{
	return TAKE_PTR(store->file.sqlite);
}

void store_destroy(struct store *store)
{
	finalize_inserts(store);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		vec_deinit(&store->queues[i].values);
	vec_deinit(&store->bytes);
	live_file_close(&store->file);
	free(store);
}

static struct value keep_cell(struct store *store, const struct cell *cell)
{
	if (cell->real)
		return (struct value){ SQLITE_FLOAT, .real = cell->real };
	if (!cell->bytes)
		return (struct value){ known(cell->number) ? SQLITE_INTEGER : SQLITE_NULL,
				       .number = cell->number };

	size_t offset = store->bytes.count, size = cell->blob_size ?: strlen(cell->bytes);

	if (cell->blob_size || utf8_valid(cell->bytes, size))
		text_append(&store->bytes, cell->bytes, size);
	else
		escape_utf8(&store->bytes, cell->bytes);
	return (struct value){ cell->blob_size ? SQLITE_BLOB : SQLITE_TEXT,
			       store->bytes.count - offset, .offset = offset };
}

void store_put(struct store *store, enum store_table table, const struct cell *cells, size_t count)
{
	struct queue *queue = &store->queues[table];

	assert(!queue->columns || queue->columns == count);
	queue->columns = count;
	for (size_t i = 0; i < count; i++)
		vec_push(&queue->values, keep_cell(store, &cells[i]));
	store->value_count += count;
}

size_t store_waiting_bytes(const struct store *store)
{
	return store->value_count * sizeof(struct value) + store->bytes.count;
}

void store_drop_waiting(struct store *store)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		store->queues[i].values.count = 0;
	store->value_count = 0;
	text_truncate(&store->bytes, 0);
}

static int prepare_insert(struct store *store, enum store_table table)
{
	struct queue *queue = &store->queues[table];
	AUTO_TEXT struct text sql = {};

	text_printf(&sql, "INSERT OR REPLACE INTO %s VALUES (?", table_names[table]);
	for (size_t i = 1; i < queue->columns; i++)
		text_add(&sql, ", ?");
	text_add(&sql, ")");
	if (table == TABLE_SAMPLE_TOTAL)
		text_add(&sql, " ON CONFLICT (tool_id, function_id, stack_end) DO UPDATE SET"
			       " samples = samples + excluded.samples,"
			       " weight = weight + excluded.weight");
	return sqlite3_prepare_v2(store->file.sqlite, sql.items, -1, &queue->insert, NULL);
}

static void bind_value(sqlite3_stmt *insert, int parameter, const struct value *value,
		       const char *bytes)
{
	switch (value->type) {
	case SQLITE_INTEGER:
		sqlite3_bind_int64(insert, parameter, value->number);
		break;
	case SQLITE_FLOAT:
		sqlite3_bind_double(insert, parameter, value->real);
		break;
	case SQLITE_TEXT:
		sqlite3_bind_text(insert, parameter, bytes + value->offset, (int)value->size,
				  SQLITE_STATIC);
		break;
	case SQLITE_BLOB:
		sqlite3_bind_blob(insert, parameter, bytes + value->offset, (int)value->size,
				  SQLITE_STATIC);
		break;
	default:
		sqlite3_bind_null(insert, parameter);
	}
}

static int insert_rows(struct store *store, enum store_table table)
{
	const struct queue *queue = &store->queues[table];
	int result = queue->insert || !queue->values.count ? SQLITE_OK :
							     prepare_insert(store, table);

	for (size_t row = 0; !result && row < queue->values.count; row += queue->columns) {
		for (size_t i = 0; i < queue->columns; i++)
			bind_value(queue->insert, (int)i + 1, &queue->values.items[row + i],
				   text_string(&store->bytes));
		sqlite3_step(queue->insert);
		result = sqlite3_reset(queue->insert);
	}
	return result;
}

struct error *store_commit(struct store *store)
{
	if (!store->value_count)
		return NULL;

	int result = live_file_begin(&store->file);

	for (enum store_table table = 0; !result && table < TABLE_COUNT; table++)
		result = insert_rows(store, table);
	if (!result && !(result = live_file_commit(&store->file))) {
		store_drop_waiting(store);
		return NULL;
	}

	struct error *error = result == SQLITE_BUSY ? NULL : live_file_failure(&store->file);

	sqlite3_exec(store->file.sqlite, "ROLLBACK", NULL, NULL, NULL);
	return error;
}

bool store_seal(struct store *store)
{
	error_destroy(store_commit(store));
	return !store->value_count && live_file_seal(&store->file);
}

struct error *store_move(struct store *store, const char *path)
{
	finalize_inserts(store);
	return live_file_move(&store->file, path) ?: store_commit(store);
}
