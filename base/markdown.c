/* Escaping for Markdown. */
#include "base/markdown.h"

#include <ctype.h>

#include "base/escape.h"

#define MIN_FENCE 3

static size_t longest_backquotes(const char *string)
{
	size_t longest = 0;

	for (size_t run = 0; (string = strchr(string + run, '`'));) {
		run = strspn(string, "`");
		longest = MAX(longest, run);
	}
	return longest;
}

static void add_backquotes(struct text *out, size_t count)
{
	while (count--)
		text_add_char(out, '`');
}

static void add_span(struct text *out, const char *line, enum markdown_place place)
{
	size_t inner = longest_backquotes(line);
	/* A reader strips one space from each end, if both have one. */
	const char *padding = inner || (*line == ' ' && line[strspn(line, " ")]) ? " " : "";

	add_backquotes(out, inner + 1);
	text_add(out, padding);
	for (; *line; line++) {
		if (*line == '|' && place == MARKDOWN_CELL)
			text_add_char(out, '\\');
		text_add_char(out, *line);
	}
	text_add(out, padding);
	add_backquotes(out, inner + 1);
}

void markdown_add_code(struct text *out, const char *string, enum markdown_place place)
{
	AUTO_TEXT struct text line = {};

	escape_terminal(&line, string);
	if (line.count)
		add_span(out, line.items, place);
}

/* Links, mentions, issues and emoji are found after backslashes are removed, but never in code. */
static bool would_be_linked(const char *word)
{
	const char *colon = strchr(word, ':');

	for (const char *at = word; (at = strchr(at, '#')); at++)
		if (isdigit((unsigned char)at[1]))
			return true;
	return strchr(word, '@') || strstr(word, "://") || strcasestr(word, "www.") ||
	       (colon && colon[1] != ':' && strchr(colon + 1, ':'));
}

static void add_word(struct text *out, const char *word)
{
	for (const char *at = word; *at; at++) {
		bool within_name = *at == '_' && at > word && isalnum((unsigned char)at[-1]) &&
				   isalnum((unsigned char)at[1]);

		if (strchr("\\`*_[]<>|~&$!{#", *at) && !within_name)
			text_add_char(out, '\\');
		text_add_char(out, *at);
	}
}

void markdown_add_text(struct text *out, const char *string, enum markdown_place place)
{
	AUTO_TEXT struct text line = {};

	escape_terminal(&line, string);
	for (char *rest = line.items, *word; (word = strsep(&rest, " "));) {
		if (would_be_linked(word))
			add_span(out, word, place);
		else
			add_word(out, word);
		/* Ordinary spaces would collapse, and a tree would lose its indentation. */
		if (rest)
			text_add(out, *word ? " " : "&nbsp;");
	}
}

void markdown_add_paragraph(struct text *out, const char *string)
{
	size_t digits = strspn(string, "0123456789");

	/* These would start a list, or underline the text above as a heading. */
	if (string[digits] && strchr(digits ? ".)" : "-+=", string[digits])) {
		text_printf(out, "%.*s\\", (int)digits, string);
		string += digits;
	}
	markdown_add_text(out, string, MARKDOWN_LINE);
	text_add_char(out, '\n');
}

void markdown_add_block(struct text *out, const char *language, const char *lines)
{
	size_t fence = MAX(longest_backquotes(lines) + 1, (size_t)MIN_FENCE);

	add_backquotes(out, fence);
	text_printf(out, "%s\n", language);
	while (*lines) {
		size_t length = strcspn(lines, "\n\t");
		AUTO_FREE char *part = xasprintf("%.*s", (int)length, lines);

		escape_terminal(out, part);
		lines += length;
		if (*lines)
			text_add_char(out, *lines++);
	}
	if (vec_last(out) != '\n')
		text_add_char(out, '\n');
	add_backquotes(out, fence);
	text_add_char(out, '\n');
}
