/* The escapes, names and paths of a ninja manifest. */
#include "toolchain/ninja_text.h"

#include <ctype.h>

/* The length of the line end at `at`, or 0. */
static size_t line_end_length(const char *at)
{
	return *at == '\n' ? 1 : *at == '\r' && at[1] == '\n' ? 2 : 0;
}

/* How many letters, digits and `others` are at `at`. */
static size_t word_length(const char *at, const char *others)
{
	size_t length = 0;

	while (isalnum((unsigned char)at[length]) || (at[length] && strchr(others, at[length])))
		length++;
	return length;
}

void ninja_skip_spaces(const char **cursor)
{
	const char *at = *cursor;

	while (*at == ' ' || (*at == '$' && line_end_length(at + 1)))
		at += *at == ' ' ? 1 : 1 + line_end_length(at + 1);
	*cursor = at;
}

void ninja_skip_line(const char **cursor)
{
	const char *at = *cursor;

	while (*(at += strcspn(at, "$\n")) == '$')
		at += 1 + (line_end_length(at + 1) ?: !!at[1]);
	*cursor = at + !!*at;
}

struct ninja_name ninja_read_name(const char **cursor)
{
	struct ninja_name name = { *cursor, word_length(*cursor, "_-.") };

	*cursor += name.length;
	ninja_skip_spaces(cursor);
	return name;
}

/* `at` follows a dollar sign. Returns the end of the escape. */
static const char *expand_escape(const char *at, const struct ninja_variables *variables,
				 struct text *out)
{
	bool braced = *at == '{';
	struct ninja_name name = { at + braced, word_length(at + braced, braced ? "_-." : "_-") };

	if (name.length) {
		variables->append(variables->context, name, out);
		at = name.start + name.length;
		return at + (braced && *at == '}');
	}
	if (line_end_length(at)) {
		at += line_end_length(at);
		return at + strspn(at, " ");
	}
	if (*at)
		text_add_char(out, *at == '^' ? '\n' : *at);
	return at + !!*at;
}

void ninja_expand(const char **cursor, enum ninja_text kind,
		  const struct ninja_variables *variables, struct text *out)
{
	const char *at = *cursor;

	for (;;) {
		size_t length = strcspn(at, kind == NINJA_PATH ? "$\r\n :|" : "$\r\n");

		text_append(out, at, length);
		at += length;
		if (*at != '$')
			break;
		at = expand_escape(at + 1, variables, out);
	}
	*cursor = at;
}

void ninja_add_canonical(struct text *out, const char *path)
{
	size_t start = out->count, removable = 0;

	if (*path == '/')
		text_add_char(out, '/');

	size_t first_name = out->count;

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");

		bool up = length == 2 && starts_with(path, "..");

		if (length == 1 && *path == '.')
			continue;
		if (up && removable) {
			const char *slash = memrchr(out->items + first_name, '/',
						    out->count - first_name);

			text_truncate(out, slash ? (size_t)(slash - out->items) : first_name);
			removable--;
			continue;
		}
		if (out->count > first_name)
			text_add_char(out, '/');
		text_append(out, path, length);
		removable += !up;
	}
	if (out->count == start)
		text_add_char(out, '.');
}

void ninja_add_quoted(struct text *out, const char *path)
{
	if (!path[word_length(path, "_+-./")]) {
		text_add(out, path);
		return;
	}
	text_add_char(out, '\'');
	for (; *path; path++) {
		if (*path == '\'')
			text_add(out, "'\\'");
		text_add_char(out, *path);
	}
	text_add_char(out, '\'');
}
