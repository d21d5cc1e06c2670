/* Decoding the three formats that CPython's line tables have had. */
#include "tracer/probe/python/lines.h"

#define INSTRUCTION_BYTES 2

/* Objects/lnotab_notes.txt: a pair says where a line starts, and by how much its number differs. */
static int64_t line_in_3_9(struct cursor table, int64_t line, int64_t offset)
{
	while (table.left && (offset -= cursor_read(&table, uint8_t)) >= 0)
		line += cursor_read(&table, int8_t);
	return line;
}

/* A pair now gives the length of a range of instructions, and its line. */
static int64_t line_in_3_10(struct cursor table, int64_t line, int64_t offset)
{
	while (table.left) {
		offset -= cursor_read(&table, uint8_t);

		int step = (int)cursor_read(&table, int8_t);
		bool has_line = step != INT8_MIN;

		line += has_line ? step : 0;
		if (offset < 0)
			return has_line ? line : 0;
	}
	return 0;
}

/* Six bits come in each byte, the lowest first, and the lowest of all is the sign. */
static int64_t peek_signed(struct cursor table)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;

	for (int shift = 0; shift < 32 && byte & 0x40; shift += 6) {
		byte = cursor_read(&table, uint8_t);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return (value & 1 ? -1 : 1) * (int64_t)(value >> 1);
}

/* The forms below the first of these stay on the same line. */
enum entry_form { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM, NO_LOCATION };

/* InternalDocs/code_objects.md: only the first byte of an entry has its top bit set. */
static int64_t line_since_3_11(struct cursor table, int64_t line, int64_t index)
{
	while (table.left) {
		uint8_t byte = cursor_read(&table, uint8_t);
		int form = byte >> 3 & 0xf;

		if (!(byte & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += peek_signed(table);
		else if (form >= ONE_LINE && form != NO_LOCATION)
			line += form - ONE_LINE;
		index -= (byte & 7) + 1;
		if (index < 0)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(int minor, struct cursor table, uint32_t first_line, int64_t index)
{
	if (index < 0)
		return first_line; /* it has yet to start */

	int64_t line = minor == 9  ? line_in_3_9(table, first_line, index * INSTRUCTION_BYTES) :
		       minor == 10 ? line_in_3_10(table, first_line, index * INSTRUCTION_BYTES) :
				     line_since_3_11(table, first_line, index);

	return line > 0 && line <= INT32_MAX ? line : 0;
}
