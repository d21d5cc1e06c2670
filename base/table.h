/*
 * The rows of a report, with typed columns, and the one place that prints them: as a table for
 * people, in plain text or Markdown, or as CSV or JSON with raw numbers. Notes belong on standard
 * error: see program_note.
 *
 *	static const struct column columns[] = {
 *		{ "cpu_ns", COLUMN_DURATION },
 *		{ "tool", COLUMN_TEXT },
 *		{},
 *	};
 *	AUTO_TABLE struct table *table = table_create(columns);
 *
 *	table_int(table, cpu_ns);
 *	table_text(table, tool);
 *	options_print(&options, table, 25);
 */
#pragma once

#include <sqlite3.h>

#include "base/json.h"
#include "base/terminal.h"

/* How the table for people shows a column. */
enum column_type {
	COLUMN_TEXT, /* cut at its end to fit a terminal */
	COLUMN_PATH, /* relative to table_set_directory, and cut at its start */
	COLUMN_INTEGER, /* an id or a pid: 12345 */
	COLUMN_BOOLEAN, /* an integer that is 0 or 1, and in JSON false or true */
	COLUMN_COUNT, /* 12,345 */
	COLUMN_DURATION, /* nanoseconds: 4.20 s */
	COLUMN_SIZE, /* bytes: 18 MiB */
	COLUMN_PERCENT, /* a real from 0 to 100: 12.5% */
	COLUMN_REAL, /* 1.25 */
	COLUMN_FIGURE, /* text that the caller has formatted: aligned right, and never cut */
	COLUMN_BAR, /* a real from 0 to 1, as a bar; never in CSV or JSON */
	COLUMN_RAW, /* any value in full, as SQL gave it */
};

enum column_audience {
	FOR_ALL,
	FOR_PEOPLE, /* the table only */
	FOR_PROGRAMS, /* CSV and JSON */
	FOR_NOBODY, /* so that the code that fills a row need not know which columns apply */
};

struct column {
	const char *name; /* the key in CSV and JSON */
	enum column_type type;
	enum column_audience audience;
	const char *title; /* by default the name, without _ns or _bytes, and with % for _percent */
	bool plus; /* a difference: people see + before a positive value */
	bool tight; /* one space before it, rather than two */
	size_t min_width;
	enum style style; /* of its cells */
};

enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_JSON, TABLE_MARKDOWN, TABLE_JSON_LINES };

/* These have the columns FOR_PEOPLE, with units. */
static inline bool table_format_is_for_people(enum table_format format)
{
	return format == TABLE_TEXT || format == TABLE_MARKDOWN;
}

struct table_output {
	enum table_format format;
	int64_t limit; /* of rows; 0 is no limit */
};

struct table;

/* `columns` ends with {}, or is NULL. Columns are copied, and may be added until the first cell. */
struct table *table_create(const struct column *columns);
void table_add_column(struct table *table, struct column column);
void table_destroy(struct table *table);
DEFINE_AUTO_PTR(struct table, table_destroy)
#define AUTO_TABLE AUTO_PTR(table_destroy)

/* People see paths below this directory, usually run.cwd, without it. */
void table_set_directory(struct table *table, const char *directory);

/*
 * Each fills the next cell; a row ends with its last column. Text is copied. A NULL string, an
 * UNKNOWN integer and a real that is not finite are "-" for people, empty in CSV and null in JSON.
 */
void table_text(struct table *table, const char *string);
PRINTF_LIKE(2, 3) void table_printf(struct table *table, const char *format, ...);
void table_int(struct table *table, int64_t value);
void table_real(struct table *table, double value);
/* 100 * part / whole, or unknown. */
void table_percent(struct table *table, int64_t part, int64_t whole);

/* A blob becomes hexadecimal text. */
void table_sql_value(struct table *table, sqlite3_value *value);

size_t table_row_count(const struct table *table);

/* Prints to standard output. For people, a note tells how many rows the limit hid. */
void table_print(const struct table *table, const struct table_output *output);

/* Makes the row that was last begun bold for people. */
void table_stress_row(struct table *table);

/* Appends the titles and all rows for people, as lines that fit the terminal. */
void table_to_text(const struct table *table, const struct terminal *terminal, struct text *out);

/* Appends the titles and the first `rows` rows. Cells are cut to `cell_width`, unless that is 0. */
void table_to_markdown(const struct table *table, size_t rows, size_t cell_width, struct text *out);

/* Writes the first `limit` rows (0 for all) as one array of objects. */
void table_write_json(const struct table *table, struct json *json, int64_t limit);

/*
 * For results that may not fit in memory: after table_stream, which follows the last column, each
 * row is written as it ends and then forgotten. Only those for people wait for table_end_stream.
 */
void table_stream(struct table *table, FILE *out, enum table_format format);
void table_end_stream(struct table *table);
