/*
 * Copies of the process and exec tables that are quick to load. SQLite takes about 20 ns to hand
 * over a value, which on a million processes would be most of a short report's time.
 *
 * A copy holds the rows of one block of ids, column by column in the table's order. It starts with
 * the number of rows. Each column is then a struct packed_column followed by a number for each row:
 * 0 for NULL, or else 1 more than the value's distance from `lowest`. All is little-endian.
 * Eight bytes of padding end it.
 */
#pragma once

#include <stdint.h>

#define PACKED_BLOCK_IDS 4096
#define PACKED_PADDING sizeof(uint64_t)

struct packed_column {
	uint64_t lowest; /* an int64_t */
	uint64_t width; /* of each number, from 0 to 8 bytes */
};
