/* Finding which tool reads a command line, and telling its options from its operands. */
#include "toolchain/command_line.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/files.h"

/* The kernel puts a script after its interpreter and at most one option. */
#define MAX_SCRIPT_INDEX 2
#define MAX_OPTION_BYTES 32

/* A program with one of these in its name is a C driver if it is run like one. */
static const char *const driver_name_parts[] = { "cc", "++", "cxx", "clang", "fortran" };

/* In order: the first stage that any option asks for is the one at which the driver stops. */
static const struct stage {
	const char *options;
	const char *suffix, *llvm_suffix; /* of its output; the second with -emit-llvm */
} stages[] = {
	[STAGE_NONE] = { "-### --version -version --help" },
	[STAGE_PREPROCESS] = { "-E -M -MM --preprocess --dependencies --user-dependencies" },
	[STAGE_CHECK] = { "-fsyntax-only --analyze" },
	[STAGE_ASSEMBLY] = { "-S --assemble", ".s", ".ll" },
	[STAGE_MODULE] = { "--precompile", ".pcm", ".pcm" },
	[STAGE_OBJECT] = { "-c --compile -cc1 -cc1as -fc1", ".o", ".bc" },
};

static bool is_named_like_driver(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(driver_name_parts); i++)
		if (strstr(name, driver_name_parts[i]))
			return true;
	return false;
}

/* It has -c and a source, and they are not those of another command that it is given to run. */
static bool is_run_like_driver(const struct invocation *invocation)
{
	bool compiles = false, has_source = false, has_option = false;

	argv_for_each(argument, invocation->argv_raw, invocation->argv_size) {
		if (!strcmp(argument, "--") || (!has_option && argument != invocation->argv_raw &&
						tool_find(argument)->gcc_options))
			return false;
		has_option |= is_option(argument);
		compiles |= !strcmp(argument, "-c");
		has_source |= words_include_suffix(tool_find(C_DRIVER_NAME)->sources, argument);
	}
	return compiles && has_source;
}

const struct tool *invocation_tool(const struct invocation *invocation)
{
	const char *argv0 = invocation->argv_size ? invocation->argv_raw : NULL;
	const struct tool *tool = tool_find(invocation->tool);

	/* A script is read by its interpreter's rules, unless it stands for a compiler or the like.
	 */
	if (!tool->names || (!tool_owns_descendants(invocation->tool) && !tool->valued &&
			     tool_is_interpreter(argv0)))
		tool = tool_find(argv0);
	if (!tool->names && tool_owns_descendants(invocation->exe)) /* a link to a known tool */
		tool = tool_find(invocation->exe);
	if (!tool->names && argv0 && is_named_like_driver(path_base(argv0)) &&
	    is_run_like_driver(invocation))
		tool = tool_find(C_DRIVER_NAME);
	return tool;
}

/* A script, or a loader's operand, that has the tool's name stands for the tool. */
static size_t find_program(const struct invocation *invocation, const struct command_line *line)
{
	const word_vec *words = &line->words;

	if (!line->tool->names || line->tool != tool_find(invocation->tool))
		return 0;
	for (size_t i = 0; i <= MAX_SCRIPT_INDEX && i < words->count; i++)
		if (!strcmp(path_base(words->items[i]), path_base(invocation->tool)))
			return i;
	return 0;
}

/* Whatever a launcher runs is a compiler. With none named, distcc and icecc run cc. */
static void pass_launchers(struct command_line *line)
{
	while (line->tool->kind == TOOL_LAUNCHER) {
		const char **next = command_line_arguments(line);

		if (!tool_find(next[-1])->names) /* a link to it, with a compiler's name */
			next += line->words.count - line->program - 1;
		while (*next && !is_option(*next) && strchr(*next, '=')) /* ccache's settings */
			next++;
		line->launched = true;
		line->tool = tool_find(C_DRIVER_NAME);
		if (!*next || is_option(*next) || words_include_suffix(line->tool->sources, *next))
			return;
		line->program = next - line->words.items;
		if (tool_owns_descendants(*next))
			line->tool = tool_find(*next);
	}
}

struct command_line command_line_parse(const struct invocation *invocation)
{
	struct command_line line = { .tool = invocation_tool(invocation),
				     .launched = tool_kind(invocation->exe) == TOOL_LAUNCHER };

	if (invocation->argv_raw)
		argv_for_each(argument, invocation->argv_raw, invocation->argv_size)
			vec_push(&line.words, argument);
	if (!line.words.count)
		vec_push(&line.words, invocation->tool ?: "");
	vec_push(&line.words, NULL);
	line.words.count--;
	line.program = find_program(invocation, &line);
	pass_launchers(&line);
	if (line.tool->directory_options)
		line.directory = command_line_value(&line, line.tool->directory_options, "");
	line.output = command_line_value(&line, line.tool->output_options, "");
	line.emits_llvm = line.tool->gcc_options && command_line_has(&line, "-emit-llvm");
	return line;
}

void command_line_deinit(struct command_line *line)
{
	vec_deinit(&line->words);
}

bool command_line_has_value(const struct command_line *line, const char *const *arg)
{
	const struct tool *tool = line->tool;

	return is_option(*arg) && arg[1] &&
	       (words_include(tool->output_options, *arg) || words_include(tool->valued, *arg) ||
		words_include(tool->script_options, *arg));
}

const char *option_value(const char *options, const char *const *arg)
{
	const char *word = *arg, *equals = strchr(word, '=');
	char name[MAX_OPTION_BYTES];

	if (!is_option(word))
		return NULL;
	if (words_include(options, word))
		return arg[1];

	size_t length = equals ? (size_t)(equals - word) : sizeof(name);

	if (length < sizeof(name) && length > 2) {
		*(char *)mempcpy(name, word, length) = '\0';
		if (words_include(options, name))
			return equals + 1;
	}
	return words_include(options, (const char[]){ '-', word[1], '\0' }) ? word + 2 : NULL;
}

const char *command_line_value(const struct command_line *line, const char *options,
			       const char *prefix)
{
	const char *found = NULL;

	command_line_for_each(arg, line) {
		const char *value = option_value(options, arg);

		/* A longer option may start with a short one's letter: -objcmt-migrate-all. */
		if (value && starts_with(value, prefix) && (!found || value != *arg + 2 || *prefix))
			found = value + strlen(prefix);
	}
	return found;
}

bool command_line_has(const struct command_line *line, const char *options)
{
	command_line_for_each(arg, line)
		if (words_include(options, *arg))
			return true;
	return false;
}

enum compiler_stage command_line_stage(const struct command_line *line)
{
	enum compiler_stage stage = line->tool->preprocessor ? STAGE_PREPROCESS : STAGE_LINK;

	command_line_for_each(arg, line)
		for (enum compiler_stage earlier = 0; earlier < stage; earlier++)
			if (words_include(stages[earlier].options, *arg))
				stage = earlier;
	return stage;
}

char *command_line_default_output(const struct command_line *line, enum compiler_stage stage,
				  const char *source)
{
	const char *name = path_base(source), *dot = strrchr(name, '.');

	if (line->tool->gcc_options && stage >= STAGE_OBJECT && dot && file_is_header(name))
		return xasprintf("%s.gch", source);
	if (stage == STAGE_LINK)
		return xstrdup(line->tool->default_output);
	if (!stages[stage].suffix || !*source)
		return NULL;
	return xasprintf("%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name,
			 line->emits_llvm ? stages[stage].llvm_suffix : stages[stage].suffix);
}

char *command_line_path(const struct command_line *line, const char *cwd, const char *word)
{
	AUTO_FREE char *other = line->directory ? path_absolute(cwd, line->directory) : NULL;

	return path_absolute(line->directory ? other : cwd, word);
}
