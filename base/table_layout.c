/* Laying a table out for people: readable units, aligned columns, and no line that wraps. */
#include "base/table_cells.h"

#include <math.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/terminal.h"
#include "base/units.h"
#include "base/utf8.h"

#define GAP 2
#define BAR_WIDTH 20
#define MIN_CUT_WIDTH 8
/* Where nothing is cut, a longer cell pushes its own line along rather than pad all the others. */
#define MAX_PADDED_WIDTH 72

struct placed_column {
	const struct column *column;
	size_t width;
	size_t gap; /* the spaces before it */
	bool numeric; /* aligned right, and never cut */
};

struct layout {
	const struct table *table;
	struct terminal terminal;
	VEC(struct placed_column) columns;
};

static void format_title(struct text *out, const struct column *column)
{
	AUTO_FREE char *title = xstrdup(column->title ?: column->name);

	if (!column->title && column->type != COLUMN_RAW) {
		char *unit = strrchr(title, '_');

		if (string_equal(unit, "_percent"))
			memcpy(unit, "%", 2);
		else if (string_equal(unit, "_ns") || string_equal(unit, "_bytes"))
			*unit = '\0';
		for (char *at = title; (at = strchr(at, '_'));)
			*at = ' ';
	}
	escape_terminal(out, title);
}

static void format_bar(struct text *out, double share, bool unicode)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	long length = lround(fmin(fmax(share, 0), 1) * BAR_WIDTH * 8);

	for (long i = 0; i < (length + (unicode ? 0 : 4)) / 8; i++)
		text_add(out, unicode ? "█" : "#");
	if (unicode)
		text_add(out, eighths[length % 8]);
}

static void add_integer(struct text *out, enum column_type type, int64_t value)
{
	if (type == COLUMN_COUNT)
		text_add(out, format_count(value).text);
	else if (type == COLUMN_DURATION)
		text_add(out, value ? format_duration(value).text : "0");
	else if (type == COLUMN_SIZE)
		text_add(out, format_size(value).text);
	else
		text_add(out, format_integer(value).text);
}

static void format_real(struct text *out, enum column_type type, double value, bool unicode)
{
	if (type == COLUMN_BAR)
		format_bar(out, value, unicode);
	else if (type == COLUMN_PERCENT)
		text_printf(out, "%.1f%%", value);
	else if (type == COLUMN_REAL)
		text_printf(out, "%.2f", value);
	else
		text_printf(out, "%.15g", value);
}

void table_format_cell(struct text *out, const struct table *table, const struct column *column,
		       const struct cell *row, bool unicode)
{
	text_truncate(out, 0);
	if (!row) {
		format_title(out, column);
		return;
	}

	const struct cell *cell = &row[column - table->columns.items];
	const char *directory = column->type == COLUMN_PATH ? table->directory : NULL;

	switch (cell->kind) {
	case CELL_NULL:
		text_add(out, column->type == COLUMN_BAR ? "" : "-");
		break;
	case CELL_INTEGER:
		text_add(out, column->plus && cell->integer > 0 ? "+" : "");
		add_integer(out, column->type, cell->integer);
		break;
	case CELL_REAL:
		text_add(out, column->plus && cell->real > 0 ? "+" : "");
		format_real(out, column->type, cell->real, unicode);
		break;
	case CELL_TEXT:
		escape_terminal(out, string_equal(directory, cell->text) ?
					     "." :
					     path_below(directory, cell->text));
		break;
	}
}

bool table_column_is_numeric(const struct table *table, const struct column *column, size_t rows)
{
	for (size_t i = 0; column->type == COLUMN_RAW && i < rows; i++)
		if (table_row(table, i)[column - table->columns.items].kind == CELL_TEXT)
			return false;
	return column->type != COLUMN_TEXT && column->type != COLUMN_PATH &&
	       column->type != COLUMN_BAR;
}

static void measure_column(const struct layout *layout, struct placed_column *placed, size_t rows)
{
	AUTO_TEXT struct text shown = {};

	placed->width = placed->column->min_width;
	placed->numeric = table_column_is_numeric(layout->table, placed->column, rows);
	for (size_t i = 0; i <= rows; i++) {
		const struct cell *row = i < rows ? table_row(layout->table, i) : NULL;

		table_format_cell(&shown, layout->table, placed->column, row,
				  layout->terminal.unicode);
		placed->width = MAX(placed->width, terminal_width(text_string(&shown)));
	}
	placed->width = MIN(placed->width, (size_t)(layout->terminal.columns ?: MAX_PADDED_WIDTH));
}

/* Narrows the widest text columns until a line fits the terminal, or none can give any more. */
static void fit_terminal(struct layout *layout)
{
	size_t total = 0;

	vec_for_each(placed, &layout->columns)
		total += placed->gap + placed->width;
	for (; total > (size_t)layout->terminal.columns; total--) {
		struct placed_column *widest = NULL;

		vec_for_each(placed, &layout->columns)
			if (!placed->numeric && placed->column->type != COLUMN_BAR &&
			    placed->width > (widest ? widest->width : MIN_CUT_WIDTH) &&
			    placed->width > placed->column->min_width)
				widest = placed;
		if (!widest)
			return;
		widest->width--;
	}
}

/* The end of a path says the most. */
static void fit_path(struct text *out, const char *path, size_t width)
{
	const char *end = path + strlen(path);

	if (terminal_width(path) > width) {
		text_add(out, "...");
		for (size_t extra = terminal_width(path) + 3 - width; extra && path < end; extra--)
			utf8_next(&path, end);
	}
	text_add(out, path);
}

void table_fit_cell(struct text *out, const struct column *column, const char *cell, size_t width)
{
	text_truncate(out, 0);
	if (width && column->type == COLUMN_PATH)
		fit_path(out, cell, width);
	else
		terminal_fit(out, cell, width);
}

/* Appends one line: the row, or the titles if `row` is NULL. */
static void add_line(const struct layout *layout, const struct cell *row, bool bold,
		     struct text *out)
{
	AUTO_TEXT struct text line = {}, whole = {}, cut = {};
	size_t pending = 0; /* spaces that are written only if something follows them */

	vec_for_each(placed, &layout->columns) {
		size_t limit = layout->terminal.columns ? placed->width : 0;

		table_format_cell(&whole, layout->table, placed->column, row,
				  layout->terminal.unicode);
		table_fit_cell(&cut, placed->column, text_string(&whole), limit);

		size_t padding = placed->width -
				 MIN(placed->width, terminal_width(text_string(&cut)));

		pending += placed->gap + (placed->numeric ? padding : 0);
		if (cut.count) {
			text_printf(&line, "%*s", (int)TAKE(pending, 0), "");
			terminal_add_styled(&line, &layout->terminal,
					    bold ? STYLE_PLAIN : placed->column->style, cut.items);
		}
		pending += placed->numeric ? 0 : padding;
	}
	terminal_add_styled(out, &layout->terminal, bold ? STYLE_BOLD : STYLE_PLAIN,
			    text_string(&line));
	text_add_char(out, '\n');
}

static void add_row(const struct layout *layout, size_t row, struct text *out)
{
	add_line(layout, table_row(layout->table, row),
		 map_find(&layout->table->stressed_rows, row), out);
}

/* Measures the first `rows` rows. The caller frees the layout's columns. */
static struct layout place_columns(const struct table *table, size_t rows, struct terminal terminal)
{
	struct layout layout = { table, terminal };

	vec_for_each(column, &table->columns) {
		struct placed_column placed = { column };

		if (!column_is_for(column, FOR_PEOPLE))
			continue;
		if (layout.columns.count)
			placed.gap = column->tight ? 1 : GAP;
		measure_column(&layout, &placed, rows);
		vec_push(&layout.columns, placed);
	}
	if (layout.terminal.columns)
		fit_terminal(&layout);
	return layout;
}

void table_to_text(const struct table *table, const struct terminal *terminal, struct text *out)
{
	struct layout layout = place_columns(table, table_row_count(table), *terminal);

	add_line(&layout, NULL, true, out);
	for (size_t row = 0; row < table_row_count(table); row++)
		add_row(&layout, row, out);
	vec_deinit(&layout.columns);
}

void table_layout(const struct table *table, size_t rows, FILE *out)
{
	struct layout layout = place_columns(table, rows, terminal_of(out));
	AUTO_TEXT struct text line = {};

	add_line(&layout, NULL, true, &line);
	fputs(line.items, out);
	for (size_t row = 0; row < rows; row++) {
		text_truncate(&line, 0);
		add_row(&layout, row, &line);
		fputs(line.items, out);
	}
	vec_deinit(&layout.columns);
}
