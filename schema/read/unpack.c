/* Reading a table from the copies that schema/packed.h describes, and the rest of it by SQL. */
#include <endian.h>
#include <inttypes.h>

#include "base/text.h"
#include "schema/packed.h"
#include "schema/read/scan.h"

struct scan {
	struct db *db;
	const char *table;
	struct text names; /* of the wanted columns, for SQL */
	size_t count;
	int64_t places[MAX_INTEGER_COLUMNS]; /* of each in the file's table; UNKNOWN if it has none
					      */
	integer_row_visitor *visit;
	void *context;
};

/* One column of one copy. With a mask of 0 it gives NULL for every row. */
struct column {
	const char *numbers;
	uint64_t below_lowest, mask;
	size_t width;
};

static uint64_t read_u64(const char *at)
{
	uint64_t number;

	memcpy(&number, at, sizeof(number));
	return le64toh(number);
}

/* Returns false if the copy is malformed. */
static bool find_columns(const struct scan *scan, const char *bytes, size_t size,
			 struct column *wanted)
{
	if (size < sizeof(uint64_t) + PACKED_PADDING || read_u64(bytes) > PACKED_BLOCK_IDS)
		return false;

	size_t rows = read_u64(bytes), at = sizeof(uint64_t), end = size - PACKED_PADDING;

	for (size_t i = 0; i < scan->count; i++)
		wanted[i] = (struct column){ bytes };
	for (int64_t place = 0; at + sizeof(struct packed_column) <= end; place++) {
		uint64_t lowest = read_u64(bytes + at + offsetof(struct packed_column, lowest));
		uint64_t width = read_u64(bytes + at + offsetof(struct packed_column, width));

		if (width > sizeof(uint64_t))
			return false;
		at += sizeof(struct packed_column);
		for (size_t i = 0; i < scan->count; i++)
			if (scan->places[i] == place && width)
				wanted[i] = (struct column){ bytes + at, lowest - 1,
							     UINT64_MAX >> (64 - 8 * width),
							     width };
		at += rows * width;
	}
	return at == end;
}

static struct error *visit_copy(const struct scan *scan, const char *bytes, size_t size)
{
	struct column columns[MAX_INTEGER_COLUMNS];
	int64_t values[MAX_INTEGER_COLUMNS];
	size_t count = scan->count;

	if (!find_columns(scan, bytes, size, columns))
		return db_damaged(scan->db, "a block of processes is malformed");
	for (size_t row = 0, rows = read_u64(bytes); row < rows; row++) {
		for (size_t i = 0; i < count; i++) {
			const struct column *column = &columns[i];
			uint64_t number = read_u64(column->numbers + row * column->width) &
					  column->mask;

			values[i] = number ? (int64_t)(column->below_lowest + number) : UNKNOWN;
		}
		TRY(scan->visit(scan->context, values));
	}
	return NULL;
}

/* Visits the rows with ids from `first` to `last`. */
static struct error *visit_table(const struct scan *scan, int64_t first, int64_t last)
{
	AUTO_FREE char *rows = xasprintf("%s WHERE id BETWEEN %" PRId64 " AND %" PRId64,
					 scan->table, first, last);

	return db_scan_integers(scan->db, rows, scan->names.items, scan->visit, scan->context);
}

static struct error *find_places(struct scan *scan, const char *const *columns)
{
	AUTO_QUERY struct query query =
		db_query(scan->db, "SELECT cid, name FROM pragma_table_info(?, 'main')");

	for (size_t i = 0; i < scan->count; i++) {
		scan->places[i] = UNKNOWN;
		text_printf(&scan->names, "%s%s", i ? ", " : "", columns[i]);
	}
	query_bind_text(&query, 1, scan->table);
	while (query_next(&query)) {
		int wanted = string_index(query_text(&query, 1) ?: "", columns, scan->count);

		if (wanted >= 0)
			scan->places[wanted] = query_int(&query, 0);
	}
	return query_error(&query);
}

static struct error *visit_all(const struct scan *scan)
{
	AUTO_QUERY struct query copies = db_query(
		scan->db, "SELECT block, bytes FROM packed WHERE table_name = ? ORDER BY block");
	int64_t next_id = 0;

	query_bind_text(&copies, 1, scan->table);
	while (query_next(&copies)) {
		int64_t first = (int64_t)query_id(&copies, 0) * PACKED_BLOCK_IDS;
		const char *bytes = sqlite3_column_blob(copies.statement, 1);

		if (!bytes)
			continue;
		if (next_id < first)
			TRY(visit_table(scan, next_id, first - 1));
		TRY(visit_copy(scan, bytes, sqlite3_column_bytes(copies.statement, 1)));
		next_id = first + PACKED_BLOCK_IDS;
	}
	return query_error(&copies) ?: visit_table(scan, next_id, INT64_MAX);
}

struct error *db_scan_packed(struct db *db, const char *table, const char *const *columns,
			     size_t count, integer_row_visitor *visit, void *context)
{
	struct scan scan = { db, table, .count = count, .visit = visit, .context = context };
	struct error *error = find_places(&scan, columns) ?: visit_all(&scan);

	vec_deinit(&scan.names);
	return error;
}
