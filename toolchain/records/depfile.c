/* The small part of make's syntax that dependency files use. */
#include "toolchain/records/depfile.h"

#include "base/text.h"

struct depfile {
	const char *at, *end;
	struct text word;
	bool after_colon;
	path_visitor *visit;
	void *context;
};

/* The byte that far ahead. The end of the text reads as the end of a line. */
static int peek(const struct depfile *file, size_t ahead)
{
	return ahead < (size_t)(file->end - file->at) ? file->at[ahead] : '\n';
}

static bool is_blank(int byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n' || !byte;
}

static void end_word(struct depfile *file)
{
	if (file->word.count && file->after_colon)
		file->visit(file->context, file->word.items);
	text_truncate(&file->word, 0);
}

/* Takes the next byte or escape sequence, and returns its length. */
static size_t take(struct depfile *file)
{
	int byte = peek(file, 0), next = peek(file, 1);

	if (byte == '\\' && (next == '\n' || (next == '\r' && peek(file, 2) == '\n'))) {
		end_word(file);
		return next == '\n' ? 2 : 3;
	}
	if ((byte == '\\' && (next == ' ' || next == '#' || next == ':')) ||
	    (byte == '$' && next == '$')) {
		text_add_char(&file->word, (char)next);
		return 2;
	}
	if (byte == '#' && !file->word.count) {
		const char *newline = memchr(file->at, '\n', file->end - file->at);

		return (newline ?: file->end) - file->at;
	}
	if (byte == ':' && !file->after_colon && is_blank(next)) {
		end_word(file);
		file->after_colon = true;
	} else if (is_blank(byte)) {
		end_word(file);
		file->after_colon &= byte != '\n';
	} else {
		text_add_char(&file->word, (char)byte);
	}
	return 1;
}

void depfile_visit(const char *text, size_t size, path_visitor *visit, void *context)
{
	struct depfile file = { text, text + size, .visit = visit, context };

	while (file.at < file.end) {
		size_t length = take(&file);

		file.at += MIN(length, (size_t)(file.end - file.at));
	}
	end_word(&file);
	vec_deinit(&file.word);
}

size_t build_script_output_visit(const char *text, size_t size, path_visitor *visit, void *context)
{
	static const char *const prefixes[] = { "cargo:rerun-if-changed=",
						"cargo::rerun-if-changed=" };
	AUTO_FREE char *copy = xmemdup(text, size);
	size_t count = 0;

	for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));)
		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
			if (starts_with(line, prefixes[i])) {
				visit(context, line + strlen(prefixes[i]));
				count++;
			}
	return count;
}
