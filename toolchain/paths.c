/* Finding the main input and product in a tool's command line, by the tool's row. */
#include "toolchain/toolchain.h"

#include "base/path.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"

/* GCC runs itself with one of these to optimize at link time. */
#define LTO_OPTIONS "-xlto -fwpa -fltrans"

/* What has been found in a command line so far. */
struct reading {
	const struct command_line *line;
	const char *source, *output; /* as they were written */
	size_t operands;
	bool reads_temporary;
	bool incomplete; /* a response file could not be read, and may have held anything */
	bool several_sources; /* of a tool that compiles them as one */
	char *made_up; /* an output that the command line only implies */
};

void step_paths_deinit(struct step_paths *paths)
{
	free(TAKE_PTR(paths->source));
	free(TAKE_PTR(paths->output));
}

/* Of several inputs the source is the only one with a source's suffix, or the only one at all. */
static void read_inputs(struct reading *reading, const char **arg)
{
	const struct tool *tool = reading->line->tool;
	const char *source = NULL, *other = NULL;
	size_t sources = 0, others = 0;

	for (; *arg; arg += 1 + command_line_has_value(reading->line, arg)) {
		const char *word = *arg;

		if (is_option(word))
			continue;
		reading->operands++;
		if (*word == '@') {
			reading->incomplete = true;
		} else if (words_include_suffix(tool->sources, word)) {
			source = sources++ ? source : word;
		} else if (!file_is_link_support(word)) {
			reading->reads_temporary |= temporary_may_be_intermediate(word);
			other = others++ ? other : word;
		}
	}
	reading->several_sources = sources > 1 && tool->whole_package;
	if (sources == 1 || tool->whole_package)
		reading->source = source;
	else if (!sources && others == 1 && !reading->incomplete)
		reading->source = other;
	if (source)
		reading->reads_temporary = temporary_may_be_intermediate(source);
}

static void imply_output(struct reading *reading)
{
	const struct command_line *line = reading->line;
	enum compiler_stage stage = line->tool->gcc_options ? command_line_stage(line) : STAGE_LINK;

	if (reading->operands && !command_line_has(line, "-cc1 " LTO_OPTIONS))
		reading->output = reading->made_up =
			command_line_default_output(line, stage, reading->source ?: "");
}

static void imply_rustc_output(struct reading *reading)
{
	static const struct product {
		const char *crate_types, *prefix, *suffix;
	} products[] = {
		{ "bin", "", "" },
		{ "lib rlib", "lib", ".rlib" },
		{ "dylib cdylib proc-macro", "lib", ".so" },
		{ "staticlib", "lib", ".a" },
		{ "metadata", "lib", ".rmeta" },
	};
	const char *emit = command_line_value(reading->line, "--emit", "") ?: "link";
	const char *type = command_line_value(reading->line, "--crate-type", "") ?: "bin";
	const char *crate = command_line_value(reading->line, "--crate-name", "");

	if (!reading->source || command_line_value(reading->line, "--print", ""))
		return;
	if (!strstr(emit, "link"))
		type = strstr(emit, "metadata") ? "metadata" : "none";
	else if (command_line_has(reading->line, "--test"))
		type = "bin";

	const char *name = crate				?:
				   strcmp(reading->source, "-") ? path_base(reading->source) :
								  "rust_out";

	for (size_t i = 0; i < ARRAY_SIZE(products); i++)
		if (words_include(products[i].crate_types, type))
			reading->output = reading->made_up = xasprintf(
				"%s/%s%.*s%s%s",
				command_line_value(reading->line, "--out-dir", "") ?: ".",
				products[i].prefix, (int)strcspn(name, "."), name,
				command_line_value(reading->line, "-C --codegen", "extra-filename=") ?:
					"",
				products[i].suffix);
}

static void read_archiver(struct reading *reading)
{
	AUTO_TEXT struct text letters = {};
	const char **arg = command_line_arguments(reading->line);

	for (; *arg && (**arg == '-' || !letters.count); arg++) {
		if (!starts_with(*arg, "--"))
			text_add(&letters, *arg);
		else if (arg[1] && words_include(reading->line->tool->valued, *arg))
			arg++;
	}
	if (*arg && strpbrk(text_string(&letters), "abi")) /* a position comes first */
		arg++;
	if (*arg && strchr(text_string(&letters), 'N')) /* and so does a count */
		arg++;
	if (!*arg || **arg == '@')
		return;
	if (strpbrk(text_string(&letters), "ptx")) {
		reading->source = *arg;
	} else {
		reading->output = *arg;
		read_inputs(reading, arg + 1);
	}
}

/* Reads "-exo" a letter at a time. Returns false if it says that there is no script. */
static bool read_cluster(const struct tool *tool, const char ***arg)
{
	for (const char *letter = **arg + 1; *letter; letter++) {
		const char option[] = { '-', *letter, '\0' };

		if (words_include(tool->inline_options, option))
			return false;
		if (words_include(tool->valued, option)) {
			*arg += !letter[1] && (*arg)[1];
			break;
		}
	}
	return true;
}

static const char *find_script(const struct reading *reading)
{
	const struct tool *tool = reading->line->tool;

	for (const char **arg = command_line_arguments(reading->line); *arg; arg++) {
		const char *word = *arg, *script;

		if (!strcmp(word, "-") || words_include(tool->inline_options, word))
			return NULL;
		if (*word != '-' && *word != '+')
			return !tool->sources || words_include_suffix(tool->sources, word) ? word :
											     NULL;
		if ((script = option_value(tool->script_options, arg)))
			return script;
		if (arg[1] && words_include(tool->valued, word))
			arg++;
		else if (tool->clusters && word[1] != '-' && !read_cluster(tool, &arg))
			return NULL;
	}
	return NULL;
}

static void read_command_line(struct reading *reading)
{
	const struct tool *tool = reading->line->tool;

	if (tool->kind == TOOL_SHELL || tool->kind == TOOL_INTERPRETER) {
		reading->source = find_script(reading);
	} else if (tool->kind != TOOL_ARCHIVER) {
		reading->output = reading->line->output;
		read_inputs(reading, command_line_arguments(reading->line));
		if (!reading->output && !reading->incomplete)
			(tool->rustc_options ? imply_rustc_output : imply_output)(reading);
	} else if (tool->writes == WRITES_ALL_OPERANDS) {
		read_inputs(reading, command_line_arguments(reading->line));
		reading->output = TAKE_PTR(reading->source);
	} else {
		read_archiver(reading);
	}
}

/* Whether it is the make through which GCC runs a link's compiles, or a shell of that make. */
static bool relays(const struct command_line *line, const struct step_paths *parent)
{
	if (line->tool->kind == TOOL_SHELL)
		return parent->relays;
	return line->tool->kind == TOOL_SCHEDULER &&
	       temporary_may_be_intermediate(
		       command_line_value(line, line->tool->script_options, "") ?: "");
}

static bool names_file(const char *word)
{
	return word && *word && strcmp(word, "-");
}

/*
 * The deepest directory that holds all the sources, with a slash at its end. Those that a tool
 * generated on the way, as cgo does, do not count; if there are no others, the result is NULL.
 */
static char *common_directory(const struct command_line *line, const char *cwd)
{
	char *directory = NULL;

	command_line_for_each(arg, line) {
		if (is_option(*arg) || !words_include_suffix(line->tool->sources, *arg) ||
		    temporary_is_intermediate(*arg))
			continue;

		AUTO_FREE char *path = command_line_path(line, cwd, *arg);
		size_t length = 0;

		if (!path)
			continue;
		directory = directory ?: xstrdup(path);
		for (size_t i = 0; path[i] && path[i] == directory[i]; i++)
			length = path[i] == '/' ? i + 1 : length;
		directory[length] = '\0';
	}
	return directory;
}

static struct step_paths find_paths(const struct command_line *line,
				    const struct invocation *invocation,
				    const struct step_paths *parent)
{
	const struct tool *tool = line->tool;
	struct reading reading = { line };
	struct step_paths paths = { .drives = tool->kind != TOOL_SHELL &&
					      tool->kind != TOOL_INTERPRETER };
	bool driven = parent && parent->drives;

	read_command_line(&reading);

	/* A driver also runs its helpers on nothing, to ask their versions. */
	bool has_input = reading.operands || tool->reads_stdin || !invocation->argv_size;
	/* A driver deletes its response files at once, so one that is gone marks a helper too. */
	bool helps = driven && has_input &&
		     (tool->helper || reading.incomplete || command_line_has(line, LTO_OPTIONS));

	if (reading.several_sources)
		paths.source = common_directory(line, invocation->cwd);
	else if ((driven && reading.reads_temporary) || (helps && !names_file(reading.source)))
		paths.source = xstrdup(parent->source);
	else if (names_file(reading.source) && !temporary_is_intermediate(reading.source))
		paths.source = command_line_path(line, invocation->cwd, reading.source);
	if (names_file(reading.output) ? driven && temporary_may_be_intermediate(reading.output) :
					 helps)
		paths.output = xstrdup(parent->output);
	else if (names_file(reading.output))
		paths.output = command_line_path(line, invocation->cwd, reading.output);
	free(reading.made_up);
	return paths;
}

struct step_paths toolchain_paths(const struct invocation *invocation,
				  const struct step_paths *parent)
{
	enum tool_kind kind = invocation_tool(invocation)->kind;

	if (kind == TOOL_OTHER)
		return (struct step_paths){};

	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);

	if (parent && parent->drives && relays(&line, parent))
		return (struct step_paths){ xstrdup(parent->source), xstrdup(parent->output),
					    .drives = true, .relays = true };
	if (!line.tool->valued || kind == TOOL_LOADER)
		return (struct step_paths){};
	return find_paths(&line, invocation, parent);
}
