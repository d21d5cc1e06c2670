/* Putting a line of text together for standard output: styled, aligned and inert. */
#pragma once

#include "base/terminal.h"
#include "base/units.h"

struct text_line {
	struct terminal terminal;
	struct text text;
	size_t width; /* in columns, so far */
};

static inline void text_line_deinit(struct text_line *line)
{
	vec_deinit(&line->text);
}

/* For our own words and figures, never for the workload's text. */
PRINTF_LIKE(3, 4)
void line_printf(struct text_line *line, enum style style, const char *format, ...);

/* For the workload's text, which is escaped and cut to `columns` unless that is 0. */
void line_fit(struct text_line *line, enum style style, const char *string, size_t columns);

/* The columns that a terminal has left, less `reserved`, but enough to read; 0 on no terminal. */
size_t line_room(const struct text_line *line, size_t reserved);

void line_pad(struct text_line *line, size_t width);

/* Prints the line, and empties it. */
void line_end(struct text_line *line);
