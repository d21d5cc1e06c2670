/* Writing batches. */
#include "schema/write/batch.h"

#include "schema/digits.h"
#include "schema/rows.h"

#define BATCH_ROWS 1024

/* Values this near to the first row's differ by a number of at most MAX_DIGITS digits. */
#define MAX_DISTANCE UINT64_C(400000000000000)

static bool fits(const struct batch *batch, const int64_t *row)
{
	for (size_t i = 0; batch->values.count && i < batch->columns; i++)
		if ((uint64_t)row[i] - (uint64_t)batch->values.items[i] + MAX_DISTANCE >
		    2 * MAX_DISTANCE)
			return false;
	return batch->values.count < BATCH_ROWS * batch->columns;
}

void batch_add(struct batch *batch, struct store *store, const int64_t *row)
{
	if (!fits(batch, row))
		batch_flush(batch, store);
	vec_reserve(&batch->values, BATCH_ROWS * batch->columns);
	memcpy(batch->values.items + batch->values.count, row, batch->columns * sizeof(*row));
	batch->values.count += batch->columns;
}

/* Finds the column's lowest value, and returns how many digits the differences from it need. */
static size_t measure_column(const struct batch *batch, size_t column, int64_t *lowest)
{
	int64_t low = INT64_MAX, high = INT64_MIN;

	for (size_t i = column; i < batch->values.count; i += batch->columns) {
		low = MIN(low, batch->values.items[i]);
		high = MAX(high, batch->values.items[i]);
	}
	*lowest = low;
	return digits_needed(high - low);
}

void batch_flush(struct batch *batch, struct store *store)
{
	/* The lowest values, the batch, and where each field ends. */
	struct cell cells[2 * MAX_BATCH_COLUMNS + 1] = {};
	size_t widths[MAX_BATCH_COLUMNS], columns = batch->columns, row_width = 0;
	struct digits digits = {};

	if (!batch->values.count || !columns)
		return;
	for (size_t i = 0; i < columns; i++) {
		widths[i] = measure_column(batch, i, &cells[i].number);
		/* A row has a digit, so that the F at the end is never taken for one more row. */
		widths[i] += i == columns - 1 && !row_width && !widths[i];
		row_width += widths[i];
		cells[columns + 1 + i].number = (int64_t)row_width;
	}
	digits_start(&digits, batch->values.count / columns * (1 + row_width));
	for (size_t row = 0; row < batch->values.count; row += columns) {
		digits_begin_item(&digits);
		for (size_t i = 0; i < columns; i++)
			digits_add(&digits, batch->values.items[row + i] - cells[i].number,
				   widths[i]);
	}
	cells[columns] = (struct cell){ .bytes = (char *)digits.bytes.items,
					.blob_size = digits.bytes.count };
	store_put(store, batch->table, cells, 2 * columns + 1);
	vec_deinit(&digits.bytes);
	batch->values.count = 0;
}
