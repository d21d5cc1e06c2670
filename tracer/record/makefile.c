/* Just enough of make's syntax to count the lines of a recipe and to tell an assignment. */
#include "tracer/record/makefile.h"

#include <ctype.h>
#include <xxhash.h>

#include "tracer/probe/origin/site.h"

struct span {
	const char *bytes;
	size_t size;
};

struct makefile *makefile_create(struct text *text)
{
	struct makefile *makefile = NEW(struct makefile);
	const char *bytes = text_string(text), *end = bytes + text->count;

	makefile->hash = XXH3_64bits(bytes, text->count);
	for (const char *at = bytes; at < end;) {
		const char *newline = memchr(at, '\n', end - at);

		vec_push(&makefile->line_starts, at - bytes);
		at = newline ? newline + 1 : end;
	}
	makefile->text = TAKE(*text, (struct text){});
	return makefile;
}

void makefile_destroy(struct makefile *makefile)
{
	if (!makefile)
		return;
	vec_deinit(&makefile->text);
	vec_deinit(&makefile->line_starts);
	map_deinit(&makefile->shell_calls);
	free(makefile);
}

static bool has_line(const struct makefile *makefile, uint32_t line)
{
	return line && line <= makefile->line_starts.count;
}

/* The lines from `first` up to but not including `end`, without the last line break. */
static struct span lines_between(const struct makefile *makefile, uint32_t first, uint32_t end)
{
	const uint32_t *starts = makefile->line_starts.items;
	size_t end_offset = has_line(makefile, end) ? starts[end - 1] : makefile->text.count;
	struct span span = { makefile->text.items + starts[first - 1],
			     end_offset - starts[first - 1] };

	span.size -= span.size && span.bytes[span.size - 1] == '\n';
	span.size -= span.size && span.bytes[span.size - 1] == '\r';
	return span;
}

static struct span line_at(const struct makefile *makefile, uint32_t line)
{
	return lines_between(makefile, line, line + 1);
}

static bool is_continued(struct span line)
{
	size_t backslashes = 0;

	while (backslashes < line.size && line.bytes[line.size - 1 - backslashes] == '\\')
		backslashes++;
	return backslashes % 2;
}

/* The line after this one and its continuations. */
static uint32_t next_statement(const struct makefile *makefile, uint32_t line)
{
	while (has_line(makefile, line + 1) && is_continued(line_at(makefile, line)))
		line++;
	return line + 1;
}

static struct span trim(struct span span)
{
	while (span.size && isspace((unsigned char)span.bytes[span.size - 1]))
		span.size--;
	while (span.size && isspace((unsigned char)*span.bytes))
		span = (struct span){ span.bytes + 1, span.size - 1 };
	return span;
}

/* Moves past the prefix and any blanks after it, if the span begins with it. */
static bool take_prefix(struct span *span, const char *prefix)
{
	size_t length = strlen(prefix);

	if (span->size < length || memcmp(span->bytes, prefix, length))
		return false;
	*span = trim((struct span){ span->bytes + length, span->size - length });
	return true;
}

static bool may_interrupt_recipe(struct span line)
{
	static const char *const starts[] = { "#",	"ifeq", "ifneq", "ifdef",
					      "ifndef", "else", "endif" };

	line = trim(line);
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (take_prefix(&line, starts[i]))
			return true;
	return !line.size;
}

/* Either may be only the beginning of the command. make joins some of its continued lines. */
static bool is_command(struct span line, const char *start)
{
	struct span written = trim((struct span){
		line.bytes + 1, line.size - 1 - (line.size > 1 && is_continued(line)) });
	struct span kept = trim((struct span){ start, strlen(start) });

	if (memcmp(written.bytes, kept.bytes, MIN(written.size, kept.size)))
		return false;
	if (written.size < kept.size)
		return is_continued(line);
	return written.size == kept.size || strlen(start) >= SITE_RECIPE_TEXT_BYTES - 1;
}

/* .RECIPEPREFIX may stand in for the tab. */
static char recipe_prefix(struct span first_line)
{
	bool is_sign = first_line.size && ispunct((unsigned char)*first_line.bytes) &&
		       !strchr("$%/_", *first_line.bytes);

	return is_sign ? *first_line.bytes : '\t';
}

/* A conditional may have left commands out, so the count only says where to begin comparing. */
uint32_t makefile_find_recipe_line(struct makefile *makefile, uint32_t first_line, uint32_t index,
				   const char *start)
{
	struct recipe_place at = makefile->last;

	if (!has_line(makefile, first_line))
		return first_line;
	if (at.first_line != first_line || at.index > index)
		at = (struct recipe_place){ first_line, 0, first_line };
	if (at.index == index)
		return at.line;

	char prefix = recipe_prefix(line_at(makefile, first_line));

	while (has_line(makefile, at.line = next_statement(makefile, at.line))) {
		struct span line = line_at(makefile, at.line);

		if (!line.size || (*line.bytes != prefix && *line.bytes != '\t')) {
			if (!may_interrupt_recipe(line))
				break;
		} else if (++at.index >= index && is_command(line, start)) {
			makefile->last = (struct recipe_place){ first_line, index, at.line };
			return at.line;
		}
	}
	return first_line;
}

static struct span statement_at(const struct makefile *makefile, uint32_t line)
{
	return trim(lines_between(makefile, line, next_statement(makefile, line)));
}

static bool calls_shell(struct span text)
{
	return memmem(text.bytes, text.size, "$(shell", strlen("$(shell")) ||
	       memmem(text.bytes, text.size, "${shell", strlen("${shell"));
}

/* Moves past the variable's name, if the statement begins with it. */
static bool take_variable(struct span *statement, const char *variable)
{
	take_prefix(statement, "override ");
	take_prefix(statement, "export ");
	return take_prefix(statement, variable);
}

static uint32_t find_shell_call(const struct makefile *makefile, uint32_t last_line,
				const char *variable)
{
	struct span last = statement_at(makefile, last_line);
	uint32_t found = 0;

	if (!take_variable(&last, variable) || !take_prefix(&last, "+=") || calls_shell(last))
		return last_line;
	for (uint32_t line = 1; line < last_line; line = next_statement(makefile, line)) {
		struct span statement = statement_at(makefile, line);

		if (take_variable(&statement, variable) &&
		    (take_prefix(&statement, "=") || take_prefix(&statement, "+=") ||
		     take_prefix(&statement, "?=")) &&
		    calls_shell(statement) && TAKE(found, line))
			return last_line;
	}
	return found ?: last_line;
}

uint32_t makefile_find_shell_call(struct makefile *makefile, uint32_t line, const char *variable)
{
	if (!has_line(makefile, line))
		return line;

	union map_value *answer = map_at(&makefile->shell_calls, line);

	if (!answer->number)
		answer->number = find_shell_call(makefile, line, variable);
	return answer->number;
}
