/* Unpacking the rows that stand for many. */
#include <string.h>

#include "schema/read/scan.h"

struct unpacker {
	struct db *db;
	size_t columns;
	integer_row_visitor *visit;
	void *context;
};

/* Each string of the array has a quote on either side, and a comma or the bracket before it. */
enum { DIGITS_AT = 2, PUNCTUATION = 3 };

/* Leaves in `ends` the offset at which each field ends. Returns false if the layout is invalid. */
static bool find_fields(const char *array, size_t size, sqlite3_value **starts, size_t columns,
			size_t *ends)
{
	if (size <= PUNCTUATION)
		return false;

	size_t digits = strspn(array + DIGITS_AT, "0123456789");

	for (size_t i = 0; i < columns; i++) {
		ends[i] = i + 1 < columns ? (size_t)sqlite3_value_int64(starts[i]) - 1 : digits;
		if (i && ends[i] < ends[i - 1])
			return false;
	}
	return size % (digits + PUNCTUATION) == strlen("]");
}

static struct error *unpack(void *context, sqlite3_value **values)
{
	const struct unpacker *unpacker = context;
	size_t columns = unpacker->columns, ends[MAX_BATCH_COLUMNS];
	int64_t lowest[MAX_BATCH_COLUMNS], row[MAX_BATCH_COLUMNS];
	const char *array = (const char *)sqlite3_value_text(values[columns]);

	for (size_t i = 0; i < columns; i++)
		lowest[i] = value_int(values[i]);
	if (!array)
		return unpacker->visit(unpacker->context, lowest);

	size_t size = sqlite3_value_bytes(values[columns]);

	if (!columns || !find_fields(array, size, values + columns + 1, columns, ends))
		return db_damaged(unpacker->db, "a batch of rows is malformed");
	for (size_t at = DIGITS_AT; at < size; at += ends[columns - 1] + PUNCTUATION) {
		for (size_t i = 0, digit = 0; i < columns; i++) {
			uint64_t difference = 0;

			for (; digit < ends[i]; digit++)
				difference = difference * 10 + (array[at + digit] & 0xf);
			row[i] = (int64_t)((uint64_t)lowest[i] + difference);
		}
		TRY(unpacker->visit(unpacker->context, row));
	}
	return NULL;
}

struct error *db_scan_batches(struct db *db, const char *table, const char *columns,
			      integer_row_visitor *visit, void *context)
{
	size_t listed = 1;

	for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
		listed++;
	return db_scan(db, table, columns, unpack,
		       &(struct unpacker){ db, listed / 2, visit, context });
}
