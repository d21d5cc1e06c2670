/* What a stream can show, and how wide text is on it. */
#pragma once

#include "base/text.h"

struct terminal {
	bool colour; /* a terminal, and neither NO_COLOR nor TERM=dumb */
	bool unicode; /* a terminal in a UTF-8 locale: box drawing and block characters are fine */
	int columns; /* 0 if the stream is not a terminal */
};

bool terminal_locale_is_utf8(void);
struct terminal terminal_of(FILE *stream);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_CYAN };

/* The sequence that switches to a style, or "" where there is no colour. */
const char *terminal_style(const struct terminal *terminal, enum style style);

/* Appends text that is already escaped, in a style, and then switches back to plain. */
void terminal_add_styled(struct text *out, const struct terminal *terminal, enum style style,
			 const char *escaped);

/* The columns that a string takes once it has been through escape_terminal. */
size_t terminal_width(const char *escaped);

/* Appends the string, escaped, and cut to `columns` with "..." at its end. 0 means no limit. */
void terminal_fit(struct text *out, const char *string, size_t columns);
