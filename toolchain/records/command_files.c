/* Finding the outputs, the inputs and the dependency file of a command. */
#include "toolchain/records/command_files.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"
#include "toolchain/mentions.h"
#include "toolchain/temporary.h"
#include "toolchain/toolchain.h"

#define MAX_OUTPUTS 16 /* of one command; `touch` may have thousands */
#define SHELL_SEPARATORS " \t\n;&|()<>`'\"="
#define COMPILED_SUFFIXES ".o .lo .obj .rlib .rmeta"
#define OTHER_SOURCE_SUFFIXES ".rs .java"

struct finder {
	const struct invocation *invocation;
	struct command_files files;
	bool unknown_writer;
};

bool file_is_source(const char *path)
{
	return file_is_header(path) ||
	       words_include_suffix(tool_find(C_DRIVER_NAME)->sources, path) ||
	       words_include_suffix(OTHER_SOURCE_SUFFIXES, path);
}

bool file_is_compiled(const char *path)
{
	return words_include_suffix(COMPILED_SUFFIXES, path) && !file_is_system(path);
}

bool file_is_generic_output(const char *path)
{
	return strchr(path_base(path), '.') && !file_is_source(path) && !file_is_compiled(path);
}

static bool is_builder(const struct tool *tool)
{
	return tool->kind >= TOOL_COMPILER && tool->kind <= TOOL_LAUNCHER;
}

/* A script, or a program that the project has built, may write any of its operands. */
static bool is_unknown_writer(const struct tool *tool, const struct invocation *invocation)
{
	return tool->kind == TOOL_SHELL || tool->kind == TOOL_INTERPRETER ||
	       (!tool->names && invocation->exe && !file_is_system(invocation->exe));
}

/* It may run thousands of times, for files that no step waits for. */
static bool is_installer(const struct invocation *invocation)
{
	return !strcmp(path_base(invocation->argv_raw), "install");
}

bool invocation_may_write_files(const struct invocation *invocation)
{
	const struct tool *tool = invocation_tool(invocation);
	bool writes = is_builder(tool) || tool->writes || tool->kind == TOOL_BUILD_SCRIPT;
	bool unknown = is_unknown_writer(tool, invocation);

	if (!invocation->argv_raw || !invocation->cwd || tool->helper ||
	    tool->kind == TOOL_SCHEDULER || is_installer(invocation) ||
	    tool->kind == TOOL_PREDICATE)
		return false;
	argv_for_each(argument, invocation->argv_raw, invocation->argv_size) {
		if (starts_with(argument, "conftest") || starts_with(argument, "confdefs"))
			return false;
		writes = writes || !strcmp(argument, "-o") || starts_with(argument, "--out") ||
			 (tool->kind == TOOL_SHELL && strchr(argument, '>')) ||
			 (unknown && file_is_source(argument));
	}
	return writes;
}

static void add_path(const struct finder *finder, string_vec *list, const char *word)
{
	char *path = *word ? path_absolute(finder->invocation->cwd, word) : NULL;

	if (path && !file_is_device(path))
		vec_push(list, path);
	else
		free(path);
}

static void add_output(const struct finder *finder, string_vec *list, const char *word)
{
	if (list->count == MAX_OUTPUTS || strpbrk(word, "$*`") || file_is_bookkeeping(word))
		return;

	AUTO_FREE char *path = path_absolute(finder->invocation->cwd, word);

	if (path && !temporary_is_intermediate(path) && !file_is_configure_check(path))
		add_path(finder, list, path);
}

static void add_mention(void *context, enum mention mention, const char *word)
{
	struct finder *finder = context;
	struct command_files *files = &finder->files;

	if (mention == MENTION_OUTPUT && !files->compiles && !files->archives)
		add_output(finder, &files->outputs, word);
	if (mention != MENTION_INPUT)
		return;
	add_path(finder, &files->inputs, word);
	if (finder->unknown_writer && file_is_source(word))
		add_output(finder, &files->possible_outputs, word);
}

/* A recipe's words are the arguments of the commands that the shell will run. */
static void add_recipe(struct finder *finder, const char *recipe)
{
	AUTO_FREE char *words = xstrdup(recipe);

	for (char *rest = words, *word; (word = strsep(&rest, SHELL_SEPARATORS));)
		if (!is_option(word))
			add_path(finder, &finder->files.inputs, word);
}

static const char *variable(const struct invocation *invocation, const char *name)
{
	size_t length = strlen(name);

	if (invocation->variables_raw)
		argv_for_each(entry, invocation->variables_raw, invocation->variables_size)
			if (starts_with(entry, name) && entry[length] == '=')
				return entry + length + 1;
	return NULL;
}

char *build_script_output(const struct invocation *invocation)
{
	const char *directory = variable(invocation, CARGO_OUT_DIR);

	return directory ? path_absolute(directory, "../output") : NULL;
}

static char *gcc_depfile(const struct command_line *line, const char *output)
{
	const char *named = command_line_value(line, "-MF", ""),
		   *dot = strrchr(path_base(output), '.');

	command_line_for_each(arg, line)
		if (starts_with(*arg, "-Wp,-MD,") || starts_with(*arg, "-Wp,-MMD,"))
			named = strrchr(*arg, ',') + 1;
	if (named || !command_line_has(line, "-MD -MMD"))
		return xstrdup(named);
	return xasprintf("%.*s.d", (int)(dot ? (size_t)(dot - output) : strlen(output)), output);
}

static char *rustc_depfile(const struct command_line *line)
{
	const char *crate = command_line_value(line, "--crate-name", "");

	if (!crate || !strstr(command_line_value(line, "--emit", "") ?: "", "dep-info"))
		return NULL;
	return xasprintf("%s/%s%s.d", command_line_value(line, "--out-dir", "") ?: ".", crate,
			 command_line_value(line, "-C --codegen", "extra-filename=") ?: "");
}

static void read_builder(struct finder *finder, const struct command_line *line)
{
	const struct invocation *invocation = finder->invocation;
	struct command_files *files = &finder->files;
	AUTO(step_paths_deinit) struct step_paths paths = toolchain_paths(invocation, NULL);

	files->archives = line->tool->kind == TOOL_ARCHIVER;
	files->compiles = !files->archives;
	if (paths.output)
		add_output(finder, &files->outputs, paths.output);
	if (!files->outputs.count)
		return;

	AUTO_FREE char *depfile = line->tool->rustc_options ? rustc_depfile(line) :
							      gcc_depfile(line, paths.output);
	AUTO_FREE char *script_output = line->tool->rustc_options ?
						build_script_output(invocation) :
						NULL;

	files->depfile = depfile ? command_line_path(line, invocation->cwd, depfile) : NULL;
	if (line->tool->rustc_options)
		files->stamp = xstrdup(files->depfile);
	if (script_output)
		add_path(finder, &files->inputs, script_output);
}

static void read_build_script(struct finder *finder)
{
	char *output = build_script_output(finder->invocation);

	finder->files.build_script = true;
	if (output)
		vec_push(&finder->files.outputs, output);
}

struct command_files command_files_find(const struct invocation *invocation)
{
	if (!invocation_may_write_files(invocation))
		return (struct command_files){};

	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);
	const char **arguments = command_line_arguments(&line);
	struct finder finder = { invocation,
				 .unknown_writer = is_unknown_writer(line.tool, invocation) };

	if (is_builder(line.tool))
		read_builder(&finder, &line);
	else if (line.tool->kind == TOOL_BUILD_SCRIPT)
		read_build_script(&finder);
	else if (line.tool->kind == TOOL_SHELL && arguments[0] && arguments[1] &&
		 is_option(arguments[0]) && ends_with(arguments[0], "c"))
		add_recipe(&finder, arguments[1]);
	command_visit_mentions(arguments[-1], invocation->argv_raw, invocation->argv_size,
			       add_mention, &finder);
	return finder.files;
}

void command_files_deinit(struct command_files *files)
{
	string_vec_deinit(&files->outputs);
	string_vec_deinit(&files->possible_outputs);
	string_vec_deinit(&files->inputs);
	free(files->depfile);
	free(files->stamp);
}
