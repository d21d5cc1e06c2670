/* Writing a table as Markdown, with the columns and units that people see. */
#include "base/table_cells.h"

#include "base/markdown.h"

static void add_titles(const struct table *table, size_t rows, struct text *out)
{
	AUTO_TEXT struct text title = {}, rule = {};

	vec_for_each(column, &table->columns) {
		if (!column_is_for(column, FOR_PEOPLE))
			continue;
		text_add(&rule, table_column_is_numeric(table, column, rows) ? "|--:" : "|:--");
		table_format_cell(&title, table, column, NULL, true);
		text_add(out, "| ");
		markdown_add_text(out, text_string(&title), MARKDOWN_CELL);
		text_add_char(out, ' ');
	}
	text_printf(out, "|\n%s|\n", text_string(&rule));
}

static void add_row(const struct table *table, size_t index, size_t cell_width, struct text *out)
{
	const struct cell *row = table_row(table, index);
	bool stressed = map_find(&table->stressed_rows, index);
	AUTO_TEXT struct text whole = {}, cut = {};

	vec_for_each(column, &table->columns) {
		if (!column_is_for(column, FOR_PEOPLE))
			continue;

		bool is_path = column->type == COLUMN_PATH &&
			       row[column - table->columns.items].kind == CELL_TEXT;

		table_format_cell(&whole, table, column, row, true);
		table_fit_cell(&cut, column, text_string(&whole), cell_width);

		/* Emphasis may not begin or end with a space. */
		bool bold = stressed && cut.count && *cut.items != ' ' && vec_last(&cut) != ' ';
		const char *mark = bold ? "**" : "";

		text_printf(out, "| %s", mark);
		(is_path ? markdown_add_code : markdown_add_text)(out, text_string(&cut),
								  MARKDOWN_CELL);
		text_printf(out, "%s ", mark);
	}
	text_add(out, "|\n");
}

void table_to_markdown(const struct table *table, size_t rows, size_t cell_width, struct text *out)
{
	rows = MIN(rows, table_row_count(table));
	add_titles(table, rows, out);
	for (size_t row = 0; row < rows; row++)
		add_row(table, row, cell_width, out);
}
