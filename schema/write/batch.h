/* Packing many rows of integers into one row of a table, as sql/tables.sql describes. */
#pragma once

#include "base/vec.h"
#include "schema/write/store.h"

/* Starts zeroed but for the first two fields. */
struct batch {
	enum store_table table;
	size_t columns;
	i64_vec values; /* row after row */
};

/* No value may be UNKNOWN. A batch that is full goes to the store. */
void batch_add(struct batch *batch, struct store *store, const int64_t *row);
void batch_flush(struct batch *batch, struct store *store);
