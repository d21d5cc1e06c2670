/* Writing batches. */
#include "schema/write/batch.h"

#include "schema/rows.h"

#define BATCH_ROWS 1024

void batch_add(struct batch *batch, struct store *store, const int64_t *row)
{
	size_t count = batch->values.count;

	vec_reserve(&batch->values, BATCH_ROWS * batch->columns);
	memcpy(batch->values.items + count, row, batch->columns * sizeof(*row));
	batch->values.count += batch->columns;
	if (batch->values.count == BATCH_ROWS * batch->columns)
		batch_flush(batch, store);
}

/* Finds the column's lowest value, and returns how many digits the differences from it need. */
static size_t measure_column(const struct batch *batch, size_t column, int64_t *lowest)
{
	int64_t low = INT64_MAX, high = INT64_MIN;
	size_t width = 0;

	for (size_t i = column; i < batch->values.count; i += batch->columns) {
		low = MIN(low, batch->values.items[i]);
		high = MAX(high, batch->values.items[i]);
	}
	for (uint64_t range = (uint64_t)high - (uint64_t)low; range; range /= 10)
		width++;
	*lowest = low;
	return width;
}

static char *put_digits(char *out, uint64_t number, size_t width)
{
	for (size_t i = width; i--; number /= 10)
		out[i] = (char)('0' + number % 10);
	return out + width;
}

void batch_flush(struct batch *batch, struct store *store)
{
	struct cell cells[2 * MAX_BATCH_COLUMNS] = {};
	size_t widths[MAX_BATCH_COLUMNS], columns = batch->columns, digits = 0;

	if (!batch->values.count)
		return;
	for (size_t i = 0; i < columns; i++) {
		if (i)
			cells[columns + i].number = (int64_t)digits + 1;
		widths[i] = measure_column(batch, i, &cells[i].number);
		digits += widths[i];
	}

	AUTO_FREE char *array =
		xmalloc(batch->values.count / columns * (digits + strlen(",\"\"")) + sizeof("]"));
	char *out = array;

	for (size_t row = 0; row < batch->values.count; row += columns) {
		*out++ = row ? ',' : '[';
		*out++ = '"';
		for (size_t i = 0; i < columns; i++)
			out = put_digits(out,
					 (uint64_t)batch->values.items[row + i] -
						 (uint64_t)cells[i].number,
					 widths[i]);
		*out++ = '"';
	}
	memcpy(out, "]", sizeof("]"));
	cells[columns].bytes = array;
	store_put(store, batch->table, cells, 2 * columns);
	batch->values.count = 0;
}
