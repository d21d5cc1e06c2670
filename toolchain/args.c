/* Splitting response files into arguments. */
#include "toolchain/args.h"

#include <ctype.h>

#include "base/path.h"

typedef VEC(const char *) word_vec;

void arguments_deinit(struct arguments *arguments)
{
	vec_deinit(&arguments->list);
	string_vec_deinit(&arguments->buffers);
}

static void split_lines(char *text, word_vec *words)
{
	char *rest;

	for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
		vec_push(words, line);
}

/* As libiberty's buildargv, which GCC and binutils use: a backslash escapes even inside quotes. */
static void split_quoted(char *text, word_vec *words)
{
	while (*(text += strspn(text, " \t\n\v\f\r"))) {
		char *end = text, quote = 0;

		vec_push(words, text);
		for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
			if (*text == '\\' && text[1])
				*end++ = *++text;
			else if (*text == quote)
				quote = 0;
			else if (!quote && (*text == '"' || *text == '\''))
				quote = *text;
			else
				*end++ = *text;
		}
		text += !!*text;
		*end = '\0';
	}
}

void arguments_expand(struct arguments *arguments, const char *cwd, bool lines,
		      response_reader *read_file)
{
	size_t bytes_left = RESPONSE_MAX_BYTES, files_left = RESPONSE_MAX_FILES;

	for (size_t i = 0; read_file && files_left && i < arguments->list.count; i++) {
		if (arguments->list.items[i][0] != '@')
			continue;

		AUTO_FREE char *path = path_absolute(cwd, arguments->list.items[i] + 1);
		AUTO_TEXT struct text contents = {};
		AUTO_VEC word_vec words = {};

		files_left--;
		/* Reading a pipe or a descriptor would take the arguments away from the tool. */
		if (!path || starts_with(path, "/proc/") || starts_with(path, "/dev/fd/") ||
		    starts_with(path, "/dev/std"))
			continue;
		if (!read_file(&contents, path, bytes_left + 1) || contents.count > bytes_left)
			continue;
		bytes_left -= contents.count;
		vec_push(&arguments->buffers, text_take(&contents));
		(lines ? split_lines : split_quoted)(vec_last(&arguments->buffers), &words);
		vec_splice(&arguments->list, i, 1, words.count);
		for (size_t j = 0; j < words.count; j++)
			arguments->list.items[i + j] = words.items[j];
		i--; /* what came in may name further files */
	}
}
