/* Filling a table, and writing it as CSV or JSON. */
#include "base/table_cells.h"

#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "base/program.h"
#include "base/units.h"

struct table *table_create(const struct column *columns)
{
	struct table *table = NEW(struct table);

	for (; columns && columns->name; columns++)
		table_add_column(table, *columns);
	return table;
}

void table_add_column(struct table *table, struct column column)
{
	column.name = dict_intern(&table->strings, column.name);
	column.title = dict_intern(&table->strings, column.title);
	if (column.type == COLUMN_BAR)
		column.audience = FOR_PEOPLE;
	vec_push(&table->columns, column);
}

static void forget_cells(struct table *table)
{
	vec_for_each(cell, &table->cells)
		if (cell->kind == CELL_TEXT)
			free(cell->text);
	table->cells.count = 0;
}

void table_destroy(struct table *table)
{
	forget_cells(table);
	vec_deinit(&table->cells);
	vec_deinit(&table->columns);
	map_deinit(&table->stressed_rows);
	dict_deinit(&table->strings);
	if (table->stream_json)
		json_destroy(table->stream_json);
	free(table);
}

void table_set_directory(struct table *table, const char *directory)
{
	table->directory = dict_intern(&table->strings, directory);
}

size_t table_row_count(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

void table_stress_row(struct table *table)
{
	map_at(&table->stressed_rows, (table->cells.count - 1) / table->columns.count);
}

static void write_csv_text(const char *string, FILE *out)
{
	AUTO_FREE char *lines = xstrdup(string);
	AUTO_TEXT struct text field = {};
	char first = string[strspn(string, " \n")];

	/* Spreadsheets run a cell that starts like a formula, quoted or not. */
	if (first && strchr("=+-@", first))
		text_add_char(&field, '\'');
	for (char *rest = lines; rest;) {
		escape_terminal(&field, strsep(&rest, "\n"));
		if (rest)
			text_add_char(&field, '\n');
	}

	/* Quotes also tell an empty string from NULL. */
	bool quoted = !field.count || strpbrk(field.items, ",;\"\n");

	fputs_unlocked(quoted ? "\"" : "", out);
	vec_for_each(byte, &field) {
		if (*byte == '"')
			putc_unlocked('"', out);
		putc_unlocked(*byte, out);
	}
	fputs_unlocked(quoted ? "\"" : "", out);
}

/* Writes the header if `row` is NULL. */
static void write_csv_row(const struct table *table, const struct cell *row, FILE *out)
{
	const char *separator = "";

	for (size_t i = 0; i < table->columns.count; i++) {
		if (!column_is_for(&table->columns.items[i], FOR_PROGRAMS))
			continue;
		fputs_unlocked(separator, out);
		separator = ",";
		if (!row)
			write_csv_text(table->columns.items[i].name, out);
		else if (row[i].kind == CELL_TEXT)
			write_csv_text(row[i].text, out);
		else if (row[i].kind == CELL_INTEGER)
			fprintf(out, "%" PRId64, row[i].integer);
		else if (row[i].kind == CELL_REAL)
			fprintf(out, "%.15g", row[i].real);
	}
	putc_unlocked('\n', out);
}

static void write_json_row(const struct table *table, const struct cell *row, struct json *json)
{
	json_begin_object(json);
	for (size_t i = 0; i < table->columns.count; i++) {
		if (!column_is_for(&table->columns.items[i], FOR_PROGRAMS))
			continue;
		json_string(json, table->columns.items[i].name);
		if (row[i].kind == CELL_INTEGER && table->columns.items[i].type == COLUMN_BOOLEAN)
			json_bool(json, row[i].integer);
		else if (row[i].kind == CELL_INTEGER)
			json_int(json, row[i].integer);
		else if (row[i].kind == CELL_REAL)
			json_real(json, row[i].real);
		else
			json_string(json, row[i].kind == CELL_TEXT ? row[i].text : NULL);
	}
	json_end_object(json);
}

static size_t rows_within(const struct table *table, int64_t limit)
{
	return limit > 0 ? MIN((size_t)limit, table_row_count(table)) : table_row_count(table);
}

void table_write_json(const struct table *table, struct json *json, int64_t limit)
{
	json_begin_array(json);
	for (size_t row = 0; row < rows_within(table, limit); row++)
		write_json_row(table, table_row(table, row), json);
	json_end_array(json);
}

void table_stream(struct table *table, FILE *out, enum table_format format)
{
	table->stream = out;
	table->stream_format = format;
	if (format == TABLE_CSV)
		write_csv_row(table, NULL, out);
	if (format == TABLE_JSON || format == TABLE_JSON_LINES)
		table->stream_json = json_create(out, format == TABLE_JSON);
	if (format == TABLE_JSON)
		json_begin_array(table->stream_json);
}

static void stream_row(const struct table *table, const struct cell *row)
{
	if (table->stream_format == TABLE_CSV)
		write_csv_row(table, row, table->stream);
	else
		write_json_row(table, row, table->stream_json);
	if (table->stream_format == TABLE_JSON_LINES)
		json_end_line(table->stream_json);
}

static void write_for_people(const struct table *table, enum table_format format, size_t rows,
			     FILE *out)
{
	AUTO_TEXT struct text markdown = {};

	if (format == TABLE_TEXT) {
		table_layout(table, rows, out);
		return;
	}
	table_to_markdown(table, rows, 0, &markdown);
	fputs(markdown.items, out);
}

void table_end_stream(struct table *table)
{
	if (table_format_is_for_people(table->stream_format))
		write_for_people(table, table->stream_format, table_row_count(table),
				 table->stream);
	if (table->stream_format == TABLE_JSON)
		json_end_array(table->stream_json);
}

void table_print(const struct table *table, const struct table_output *output)
{
	size_t rows = rows_within(table, output->limit), hidden = table_row_count(table) - rows;

	if (table_format_is_for_people(output->format)) {
		write_for_people(table, output->format, rows, stdout);
		fflush(stdout);
		if (hidden)
			program_note("%s more row%s; --limit 0 shows all",
				     format_count(hidden).text, plural(hidden));
		return;
	}

	struct table streamed = { .columns = table->columns };

	table_stream(&streamed, stdout, output->format);
	for (size_t row = 0; row < rows; row++)
		stream_row(&streamed, table_row(table, row));
	table_end_stream(&streamed);
	if (streamed.stream_json)
		json_destroy(streamed.stream_json);
}

static void add_cell(struct table *table, struct cell cell)
{
	vec_push(&table->cells, cell);
	if (table->stream && !table_format_is_for_people(table->stream_format) &&
	    table->cells.count == table->columns.count) {
		stream_row(table, table->cells.items);
		forget_cells(table);
	}
}

void table_text(struct table *table, const char *string)
{
	add_cell(table, (struct cell){ string ? CELL_TEXT : CELL_NULL, .text = xstrdup(string) });
}

void table_printf(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_cell(table, (struct cell){ CELL_TEXT, .text = xvasprintf(format, args) });
	va_end(args);
}

void table_int(struct table *table, int64_t value)
{
	add_cell(table, (struct cell){ known(value) ? CELL_INTEGER : CELL_NULL, .integer = value });
}

void table_real(struct table *table, double value)
{
	add_cell(table, (struct cell){ isfinite(value) ? CELL_REAL : CELL_NULL, .real = value });
}

void table_percent(struct table *table, int64_t part, int64_t whole)
{
	/* Three decimals are more than any measurement has, and keep CSV and JSON readable. */
	bool defined = known(part) && known(whole) && whole;

	table_real(table, defined ? round(1e5 * (double)part / (double)whole) / 1e3 : NAN);
}

void table_sql_value(struct table *table, sqlite3_value *value)
{
	struct text hex = {};

	switch (sqlite3_value_type(value)) {
	case SQLITE_INTEGER:
		add_cell(table,
			 (struct cell){ CELL_INTEGER, .integer = sqlite3_value_int64(value) });
		break;
	case SQLITE_FLOAT:
		table_real(table, sqlite3_value_double(value));
		break;
	case SQLITE_BLOB:
		for (int i = 0; i < sqlite3_value_bytes(value); i++)
			text_printf(&hex, "%02X", ((const uint8_t *)sqlite3_value_blob(value))[i]);
		add_cell(table, (struct cell){ CELL_TEXT, .text = text_take(&hex) });
		break;
	default:
		table_text(table, (const char *)sqlite3_value_text(value));
	}
}
