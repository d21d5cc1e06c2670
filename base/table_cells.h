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

/* Replaces `out` by the row's cell as people see it, or by the column's title if `row` is NULL. */
void table_format_cell(struct text *out, const struct table *table, const struct column *column,
		       const struct cell *row, bool unicode);

/* Replaces `out` by as much of that text as fits the width; 0 is no limit. */
void table_fit_cell(struct text *out, const struct column *column, const char *cell, size_t width);

/* Whether it is aligned right, to judge by the first `rows` rows. */
bool table_column_is_numeric(const struct table *table, const struct column *column, size_t rows);

/* Prints the first `rows` rows for people. */
void table_layout(const struct table *table, size_t rows, FILE *out);
