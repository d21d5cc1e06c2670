/*
 * Text in GitHub's and GitLab's Markdown that stays text: no markup, HTML, link or mention comes of
 * it. Controls are shown as escape_terminal shows them. Each function appends to `out`.
 */
#pragma once

#include "base/text.h"

/* In a table's cell, a bar must be escaped even within code. */
enum markdown_place { MARKDOWN_LINE, MARKDOWN_CELL };

/* Prose, which must not be the first thing on its line. */
void markdown_add_text(struct text *out, const char *string, enum markdown_place place);

/* Prose on a line of its own. */
void markdown_add_paragraph(struct text *out, const char *string);

/* A span of code. */
void markdown_add_code(struct text *out, const char *string, enum markdown_place place);

/* A block of code, which keeps its lines and tabs. `language` may be "". */
void markdown_add_block(struct text *out, const char *language, const char *lines);
