/* Finding a program's row in the table of tools. */
#include "toolchain/tools.h"

#include <pthread.h>

#include "base/dict.h"
#include "base/path.h"
#include "base/text.h"
#include "toolchain/table.h"

#define VERSION_CHARACTERS "0123456789.-"

/* What distributions and wrappers put after the name of a tool. */
static const char *const name_suffixes[] = { "-posix", "-win32", ".br_real", ".real", "-real",
					     ".orig",  ".bin",	 ".exe",     "-mp",   "-devel" };

static struct dict rows_by_name;

static void index_rows(void)
{
	for (const struct tool *tool = tool_table; tool->names; tool++) {
		for (const char *name = tool->names; *name; name += strspn(name, " ")) {
			size_t length = strcspn(name, " ");

			dict_at(&rows_by_name, name, length)->value.pointer = (void *)tool;
			name += length;
		}
	}
}

static const struct tool *find_exact(const char *name, size_t length)
{
	const struct dict_entry *entry = dict_find(&rows_by_name, name, length);

	return entry ? entry->value.pointer : NULL;
}

static const struct tool *find_after_target(const char *name, size_t length)
{
	const char *dash = memrchr(name, '-', length);
	const struct tool *tool = dash ? find_exact(dash + 1, name + length - dash - 1) : NULL;

	return tool && tool->prefixed ? tool : NULL;
}

/* The length of a name without its version or its last suffix; 0 if it has neither. */
static size_t shorter_length(const char *name, size_t length)
{
	size_t shorter = length;

	for (size_t i = 0; i < ARRAY_SIZE(name_suffixes); i++) {
		size_t size = strlen(name_suffixes[i]);

		if (size < length && !memcmp(name + length - size, name_suffixes[i], size))
			return length - size;
	}
	while (shorter && strchr(VERSION_CHARACTERS, name[shorter - 1]))
		shorter--;
	return shorter < length ? shorter : 0;
}

const struct tool *tool_find(const char *program)
{
	static pthread_once_t indexed = PTHREAD_ONCE_INIT;
	static const struct tool unknown;
	const char *name = path_base(program ?: "");

	pthread_once(&indexed, index_rows);
	if (starts_with(name, BUILD_SCRIPT))
		name = BUILD_SCRIPT;
	else if (starts_with(name, "ld-") && strstr(name, ".so"))
		name = DYNAMIC_LOADER;
	/* The whole name comes first, since cc1 is not a version of cc. */
	for (size_t length = strnlen(name, NAME_MAX); length;
	     length = shorter_length(name, length)) {
		const struct tool *tool = find_exact(name, length) ?:
								     find_after_target(name, length);

		if (tool)
			return !tool->directory || strstr(program ?: "", tool->directory) ?
				       tool :
				       &unknown;
	}
	return &unknown;
}

bool words_include(const char *words, const char *word)
{
	size_t length = strlen(word);

	if (!words || !length || strchr(word, ' '))
		return false;
	for (const char *at = words; (at = strstr(at, word)); at++)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

bool words_include_suffix(const char *words, const char *path)
{
	return words_include(words, strrchr(path_base(path), '.') ?: "");
}

enum tool_kind tool_kind(const char *program)
{
	return tool_find(program)->kind;
}

bool tool_is_interpreter(const char *program)
{
	enum tool_kind kind = tool_kind(program);

	return kind == TOOL_SHELL || kind == TOOL_INTERPRETER;
}

bool tool_owns_descendants(const char *program)
{
	enum tool_kind kind = tool_kind(program);

	return kind == TOOL_COMPILER || kind == TOOL_ASSEMBLER || kind == TOOL_LINKER ||
	       kind == TOOL_ARCHIVER || kind == TOOL_LAUNCHER;
}

bool tool_is_compiler_proper(const char *program)
{
	const struct tool *tool = tool_find(program);

	return tool->kind == TOOL_COMPILER && tool->helper && !tool->whole_package;
}

bool tool_may_be_driver(const char *program)
{
	const struct tool *tool = tool_find(program);

	return !tool->names || tool->gcc_options || tool->kind == TOOL_LAUNCHER;
}

const char *tool_family(const char *program)
{
	const char *names = tool_find(program)->names;

	return names ? dict_find(&rows_by_name, names, strcspn(names, " "))->key : NULL;
}

bool tool_has_phases(const char *program)
{
	return tool_find(program)->has_phases;
}

const char *tool_server(const char *program)
{
	return tool_find(program)->server;
}
