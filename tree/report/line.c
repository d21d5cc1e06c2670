/* Putting a line of text together. */
#include "tree/report/line.h"

#define MIN_ROOM 24

static size_t begin_piece(struct text_line *line, enum style style)
{
	if (style != STYLE_PLAIN)
		text_add(&line->text, terminal_style(&line->terminal, style));
	return line->text.count;
}

static void end_piece(struct text_line *line, enum style style, size_t start)
{
	line->width += terminal_width(text_string(&line->text) + start);
	if (style != STYLE_PLAIN)
		text_add(&line->text, terminal_style(&line->terminal, STYLE_PLAIN));
}

void line_printf(struct text_line *line, enum style style, const char *format, ...)
{
	size_t start = begin_piece(line, style);
	va_list args;

	va_start(args, format);
	text_vprintf(&line->text, format, args);
	va_end(args);
	end_piece(line, style, start);
}

void line_fit(struct text_line *line, enum style style, const char *string, size_t columns)
{
	size_t start = begin_piece(line, style);

	terminal_fit(&line->text, string, columns);
	end_piece(line, style, start);
}

size_t line_room(const struct text_line *line, size_t reserved)
{
	size_t columns = line->terminal.columns, taken = line->width + reserved;

	return columns ? MAX(columns, taken + MIN_ROOM) - taken : 0;
}

void line_pad(struct text_line *line, size_t width)
{
	if (line->width < width)
		text_printf(&line->text, "%*s", (int)(width - line->width), "");
	line->width = MAX(line->width, width);
}

void line_end(struct text_line *line)
{
	puts(text_string(&line->text));
	text_truncate(&line->text, 0);
	line->width = 0;
}
