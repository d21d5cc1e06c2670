/* Reading a block of rows back, and packing it. */
#include "schema/write/packer.h"

#include <endian.h>

#include "base/text.h"
#include "schema/packed.h"
#include "schema/read/db.h"

/* With no bytes, this withdraws the copy. */
static void put_copy(const struct packer *packer, struct store *store, size_t block,
		     const struct text *bytes)
{
	const struct cell cells[] = { { .bytes = packer->table },
				      { (int64_t)block },
				      { UNKNOWN, bytes->items, bytes->count } };

	store_put(store, TABLE_PACKED, cells, ARRAY_SIZE(cells));
}

void packer_note_change(struct packer *packer, struct store *store, uint32_t id)
{
	size_t block = id / PACKED_BLOCK_IDS;

	vec_resize(&packer->blocks, MAX(packer->blocks.count, block + 1));
	packer->blocks.items[block].changed_in = packer->commits + 1;
	if (TAKE(packer->blocks.items[block].has_copy, false))
		put_copy(packer, store, block, &(struct text){});
}

static void add_number(struct text *out, uint64_t number, size_t width)
{
	number = htole64(number);
	text_append(out, &number, width);
}

/* The column is every `stride`th of the values from `first` on. */
static void pack_column(struct text *out, const i64_vec *values, size_t first, size_t stride)
{
	int64_t lowest = INT64_MAX, highest = UNKNOWN;
	size_t width = 0;

	for (size_t i = first; i < values->count; i += stride) {
		lowest = MIN(lowest, known_or(values->items[i], INT64_MAX));
		highest = MAX(highest, values->items[i]);
	}
	for (uint64_t top = known(highest) ? (uint64_t)highest - lowest + 1 : 0; top; top >>= 8)
		width++;
	add_number(out, lowest, sizeof(uint64_t));
	add_number(out, width, sizeof(uint64_t));
	for (size_t i = first; i < values->count; i += stride)
		add_number(out,
			   known(values->items[i]) ? (uint64_t)values->items[i] - lowest + 1 : 0,
			   width);
}

/* Returns false if the rows cannot be read just now. */
static bool copy_block(const struct packer *packer, struct store *store, size_t block)
{
	AUTO_FREE char *sql = xasprintf("SELECT * FROM %s WHERE id >= %zu AND id < %zu",
					packer->table, block * PACKED_BLOCK_IDS,
					(block + 1) * PACKED_BLOCK_IDS);
	AUTO_VEC i64_vec values = {};
	AUTO_TEXT struct text bytes = {};
	sqlite3_stmt *select;

	if (sqlite3_prepare_v2(store_connection(store), sql, -1, &select, NULL))
		return false;

	int columns = sqlite3_column_count(select);
	size_t rows = 0;

	for (; sqlite3_step(select) == SQLITE_ROW; rows++)
		for (int i = 0; i < columns; i++)
			vec_push(&values, value_int(sqlite3_column_value(select, i)));
	if (sqlite3_finalize(select))
		return false;
	add_number(&bytes, rows, sizeof(uint64_t));
	for (int i = 0; i < columns; i++)
		pack_column(&bytes, &values, i, columns);
	add_number(&bytes, 0, PACKED_PADDING);
	put_copy(packer, store, block, &bytes);
	return true;
}

void packer_copy_settled(struct packer *packer, struct store *store)
{
	packer->commits++;
	/* The last block is still filling. */
	for (size_t i = 0; i + 1 < packer->blocks.count; i++) {
		struct packer_block *block = &packer->blocks.items[i];

		if (block->has_copy || !((packer->commits - block->changed_in) >> block->copies))
			continue;
		block->has_copy = copy_block(packer, store, i);
		block->copies += block->has_copy;
	}
}
