/* The inside of a table, shared by the files that fill and print it. */
#pragma once

#include "base/dict.h"
#include "base/table.h"

struct cell {
	enum { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT } kind;
	union {
		int64_t integer;
		double real;
		char *text;
	};
};

struct table {
	VEC(struct column) columns;
	VEC(struct cell) cells; /* row after row */
	struct map stressed_rows; /* a set of row numbers */
	struct dict strings; /* the columns' names and titles, and the directory */
	const char *directory;

	/* Set while streaming. */
	FILE *stream;
	enum table_format stream_format;
	struct json *stream_json;
};

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}

static inline bool column_is_for(const struct column *column, enum column_audience audience)
{
	return column->audience == FOR_ALL || column->audience == audience;
}

/* Prints the first `rows` rows for people. */
void table_layout(const struct table *table, size_t rows, FILE *out);
