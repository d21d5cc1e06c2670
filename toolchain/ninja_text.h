/* The words of a ninja manifest, for toolchain/ninja_file.c. A cursor points into a C string. */
#pragma once

#include "base/text.h"

struct ninja_name {
	const char *start;
	size_t length;
};

static inline bool ninja_name_is(struct ninja_name name, const char *word)
{
	return name.length == strlen(word) && !memcmp(name.start, word, name.length);
}

/* Appends the value of a variable. */
struct ninja_variables {
	void (*append)(void *context, struct ninja_name name, struct text *out);
	void *context;
};

enum ninja_text { NINJA_VALUE, NINJA_PATH };

/* Passes over spaces and escaped line ends. */
void ninja_skip_spaces(const char **cursor);

/* Moves to the start of the next line that does not continue this one. */
void ninja_skip_line(const char **cursor);

/* Reads a keyword or a name, which may be empty, and the spaces after it. */
struct ninja_name ninja_read_name(const char **cursor);

/* Appends a value or a path with its variables expanded, and leaves the cursor at its end. */
void ninja_expand(const char **cursor, enum ninja_text kind,
		  const struct ninja_variables *variables, struct text *out);

/* Appends a path as ninja names it: without "." and with each ".." applied where it can be. */
void ninja_add_canonical(struct text *out, const char *path);

/* Appends a path as it appears in $in and $out. */
void ninja_add_quoted(struct text *out, const char *path);
