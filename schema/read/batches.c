/* Unpacking the rows that stand for many. */
#include "schema/digits.h"
#include "schema/read/scan.h"

struct unpacker {
	struct db *db;
	size_t columns;
	integer_row_visitor *visit;
	void *context;
	struct digits digits;
};

/* A column that differs among the rows of a batch. */
struct field {
	size_t column, start, width;
	uint64_t lowest;
};

static struct error *unpack(void *context, sqlite3_value **values)
{
	struct unpacker *unpacker = context;
	struct digits *digits = &unpacker->digits;
	size_t columns = unpacker->columns, field_count = 0, width = 0;
	sqlite3_value *batch = values[columns], **ends = values + columns + 1;
	struct field fields[MAX_BATCH_COLUMNS];
	int64_t row[MAX_BATCH_COLUMNS];

	for (size_t i = 0; i < columns; i++)
		row[i] = value_int(values[i]);
	if (sqlite3_value_type(batch) == SQLITE_NULL)
		return unpacker->visit(unpacker->context, row);
	for (size_t i = 0; i < columns; i++) {
		size_t end = sqlite3_value_int64(ends[i]);

		if (end - width > MAX_DIGITS)
			return db_damaged(unpacker->db, "a batch of rows has a field out of range");
		if (end > width)
			fields[field_count++] = (struct field){ i, 1 + width, end - width, row[i] };
		width = end;
	}

	const void *blob = sqlite3_value_blob(batch);

	digits_load(digits, blob, sqlite3_value_bytes(batch));
	if (!width || digits->count % (1 + width) > 1)
		return db_damaged(unpacker->db, "a batch of rows is cut short");
	for (size_t place = 0; place + width < digits->count; place += 1 + width) {
		for (const struct field *field = fields; field < fields + field_count; field++)
			row[field->column] =
				(int64_t)(field->lowest +
					  digits_read(digits, place + field->start, field->width));
		TRY(unpacker->visit(unpacker->context, row));
	}
	return NULL;
}

struct error *db_scan_batches(struct db *db, const char *table, const char *columns,
			      integer_row_visitor *visit, void *context)
{
	size_t commas = 0;

	for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
		commas++;

	struct unpacker unpacker = { db, commas / 2, visit, context };
	struct error *error = db_scan(db, table, columns, unpack, &unpacker);

	vec_deinit(&unpacker.digits.bytes);
	return error;
}
