/* Rewriting a command line so that it no longer depends on files that may change. */
#include "toolchain/resolve.h"

#include <ctype.h>

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_RESOLVED_PATHS 64
#define MAX_VARIABLE_NAME_BYTES 32

/* A program in one of these is found again by its name alone. */
#define USUAL_PATH "/usr/bin /bin /usr/local/bin"

struct resolver {
	const struct invocation *invocation;
	const struct tool_files *files;
	struct command_line line;
	string_vec buffers; /* into which the words that were replaced point */
};

static void resolver_deinit(struct resolver *resolver)
{
	command_line_deinit(&resolver->line);
	string_vec_deinit(&resolver->buffers);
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

/* Keeps any "..", which only the file system can follow. Returns NULL if the directory is unknown.
 */
static char *join(const char *directory, const char *path, size_t length)
{
	if (*path == '/')
		return xmemdup(path, length);
	return directory ? xasprintf("%s/%.*s", directory, (int)length, path) : NULL;
}

static void expand_response_files(struct resolver *resolver)
{
	size_t bytes_left = RESPONSE_MAX_BYTES, files_left = RESPONSE_MAX_FILES;
	const struct tool_files *files = resolver->files;
	word_vec *list = &resolver->line.words;

	for (size_t i = resolver->line.program + 1; files_left && i < list->count; i++) {
		const char *word = list->items[i];

		if (*word != '@')
			continue;

		AUTO_FREE char *path = join(resolver->invocation->cwd, word + 1, strlen(word + 1));
		AUTO_TEXT struct text contents = {};
		AUTO_VEC word_vec words = {};

		files_left--;
		if (!path || !files->read(files->context, path, bytes_left + 1, &contents) ||
		    contents.count > bytes_left || strlen(text_string(&contents)) < contents.count)
			continue;
		bytes_left -= contents.count;

		char *text = text_take(&contents);

		vec_push(&resolver->buffers, text);
		text += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
		(resolver->line.tool->response_lines ? split_lines : split_quoted)(text, &words);
		vec_splice(list, i, 1, words.count);
		for (size_t j = 0; j < words.count; j++)
			list->items[i + j] = words.items[j];
		i--; /* what came in may name further files */
	}
	vec_push(list, NULL);
	list->count--;
}

/*
 * The length of a path up to the end of its last "..", if a name comes before that; otherwise 0.
 * The working directory is free of symbolic links, so a leading ".." is no trouble.
 */
static size_t doubtful_length(const char *path)
{
	size_t length = 0;

	for (const char *at = path + strspn(path, "./"); (at = strstr(at, "/../")); at++)
		length = at - path + strlen("/..");
	return length;
}

/* GCC names the start-up files of every link through "..", and they are nobody's source. */
static bool is_doubtful_path(const char *word)
{
	return !is_option(word) && *word != '@' && doubtful_length(word) &&
	       !(*word == '/' && file_is_link_support(word));
}

static void follow_links(struct resolver *resolver, const char **word)
{
	size_t length = doubtful_length(*word);
	AUTO_FREE char *directory = join(resolver->invocation->cwd, *word, length);

	if (!directory)
		return;

	AUTO_FREE char *real = resolver->files->real_directory(resolver->files->context, directory);
	AUTO_FREE char *apparent = path_absolute(NULL, directory);

	if (real && !string_equal(real, apparent)) {
		vec_push(&resolver->buffers, path_absolute(real, *word + length + 1));
		*word = vec_last(&resolver->buffers);
	}
}

static void resolve_paths(struct resolver *resolver)
{
	const struct command_line *line = &resolver->line;
	size_t paths_left = MAX_RESOLVED_PATHS;

	command_line_for_each(arg, line) {
		const char **word = arg +
				    (arg[1] && words_include(line->tool->output_options, *arg));

		if (paths_left && is_doubtful_path(*word)) {
			paths_left--;
			follow_links(resolver, word);
		}
	}
}

/* Whether a driver was run by a bare name that another PATH would not find. */
static bool needs_full_name(const struct resolver *resolver)
{
	const struct command_line *line = &resolver->line;
	const char *path = resolver->invocation->tool;

	if (!line->tool->gcc_options || line->launched || !path || *path != '/' ||
	    strcmp(line->words.items[line->program], path_base(path)))
		return false;

	AUTO_FREE char *directory = xmemdup(path, path_base(path) - 1 - path);

	return !words_include(USUAL_PATH, directory);
}

static bool reads_response_files(const struct tool *tool)
{
	return tool->kind == TOOL_LAUNCHER || tool->kind == TOOL_ARCHIVER ||
	       (tool->output_options && tool->kind != TOOL_SCHEDULER);
}

bool invocation_reads_manifest(const struct invocation *invocation)
{
	return tool_find(invocation->tool)->scheduler.naming == NAMED_BY_MANIFEST;
}

bool invocation_needs_resolving(const struct invocation *invocation)
{
	const struct tool *tool = invocation_tool(invocation);

	if (!invocation->argv_raw)
		return false;
	if (tool->variables || invocation_reads_manifest(invocation))
		return true;
	if (reads_response_files(tool))
		argv_for_each(argument, invocation->argv_raw, invocation->argv_size)
			if (*argument == '@' || is_doubtful_path(argument))
				return true;
	return false;
}

bool invocation_resolve(const struct invocation *invocation, const struct tool_files *files,
			struct text *out)
{
	AUTO(resolver_deinit)
	struct resolver resolver = { invocation, files, command_line_parse(invocation) };
	bool renamed = needs_full_name(&resolver);

	text_truncate(out, 0);
	if (!reads_response_files(resolver.line.tool))
		return false;
	expand_response_files(&resolver);
	resolve_paths(&resolver);
	if (renamed)
		resolver.line.words.items[resolver.line.program] = invocation->tool;
	else if (!resolver.buffers.count)
		return false;
	vec_for_each(word, &resolver.line.words)
		text_append(out, *word, strlen(*word) + 1);
	return true;
}

bool invocation_reads_variables(const struct invocation *invocation)
{
	return invocation_tool(invocation)->variables;
}

void invocation_pick_variables(const struct invocation *invocation, const char *environment,
			       size_t size, struct text *out)
{
	const char *names = invocation_tool(invocation)->variables;

	text_truncate(out, 0);
	for (const char *entry = environment, *end;
	     names && (end = memchr(entry, '\0', environment + size - entry)); entry = end + 1) {
		size_t length = strcspn(entry, "=");
		char name[MAX_VARIABLE_NAME_BYTES];

		if (!entry[length] || length >= sizeof(name))
			continue;
		*(char *)mempcpy(name, entry, length) = '\0';
		if (words_include(names, name))
			text_append(out, entry, end + 1 - entry);
	}
}
