/* Finding the main input and product in a tool's command line, by the tool's rule. */
#include "toolchain/toolchain.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/args.h"
#include "toolchain/files.h"
#include "toolchain/table.h"
#include "toolchain/temporary.h"

/* The kernel puts a script after its interpreter and at most one option. */
#define MAX_SCRIPT_INDEX 2

struct step {
	const struct tool *rule;
	const char **args; /* without the program, and ended by NULL */

	const char *source, *output; /* as they were written */
	size_t operands;
	bool reads_temporary;
	bool incomplete; /* a response file could not be read, and may have held anything */
	char *made_up; /* an output that the command line only implies */
};

struct step_paths step_paths_copy(const struct step_paths *paths)
{
	return (struct step_paths){ xstrdup(paths->source), xstrdup(paths->output), paths->drives,
				    paths->relays };
}

void step_paths_deinit(struct step_paths *paths)
{
	free(TAKE_PTR(paths->source));
	free(TAKE_PTR(paths->output));
}

/* Returns the value if **arg is one of `options`, as "-o X", "-oX" or "--output=X". */
static const char *take_value(const char *options, const char ***arg)
{
	const char *word = **arg, *equals = strchr(word, '=');
	size_t length = word[1] == '-' && equals ? (size_t)(equals - word) : 2;
	char name[32];

	if (words_include(options, word))
		return (*arg)[1] ? *++*arg : NULL;
	if (length >= sizeof(name) || strlen(word) <= length)
		return NULL;
	*(char *)mempcpy(name, word, length) = '\0';
	return words_include(options, name) ? word + length + (length > 2) : NULL;
}

/* The value of the last of `options` that starts with `prefix`, without the prefix; or NULL. */
static const char *find_value(const struct step *step, const char *options, const char *prefix)
{
	const char *found = NULL, *value;

	for (const char **arg = step->args; *arg; arg++)
		if (**arg == '-' && (value = take_value(options, &arg)) &&
		    starts_with(value, prefix))
			found = value + strlen(prefix);
	return found;
}

static bool has_option(const struct step *step, const char *options)
{
	for (const char **arg = step->args; *arg; arg++)
		if (words_include(options, *arg))
			return true;
	return false;
}

/* Of several inputs the source is the only one with a source's suffix, or the only one at all. */
static void read_inputs(struct step *step, const char **arg)
{
	const struct tool *rule = step->rule;
	const char *source = NULL, *other = NULL;
	size_t sources = 0, others = 0;

	for (; *arg; arg++) {
		const char *word = *arg;

		if (*word == '-' && word[1]) {
			if (arg[1] && words_include(rule->valued, word))
				arg++;
			else if (!step->output || words_include(rule->output_options, word))
				step->output = take_value(rule->output_options, &arg);
			continue;
		}
		step->operands++;
		if (*word == '@') {
			step->incomplete = true;
		} else if (words_include_suffix(rule->sources, word)) {
			source = sources++ ? source : word;
		} else if (!file_is_link_support(word)) {
			step->reads_temporary |= temporary_may_be_intermediate(word);
			other = others++ ? other : word;
		}
	}
	if (sources == 1 || rule->first_source)
		step->source = source;
	else if (!sources && others == 1 && !step->incomplete)
		step->source = other;
	if (source)
		step->reads_temporary = temporary_may_be_intermediate(source);
}

static int stem_length(const char *name)
{
	return (strrchr(name, '.') ?: name + strlen(name)) - name;
}

static void imply_output(struct step *step)
{
	bool staged = step->rule->gcc_options;

	if (!step->operands || (staged && has_option(step, "-E -M -MM -fsyntax-only -### -cc1")))
		return;
	if (!staged || !has_option(step, "-c -S")) {
		step->output = step->rule->default_output;
	} else if (step->source) {
		const char *name = path_base(step->source);

		step->output = step->made_up = xasprintf("%.*s.%c", stem_length(name), name,
							 has_option(step, "-S") ? 's' : 'o');
	}
}

static void imply_rustc_output(struct step *step)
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
	const char *emit = find_value(step, "--emit", "") ?: "link";
	const char *type = find_value(step, "--crate-type", "") ?: "bin";
	const char *crate = find_value(step, "--crate-name", "");

	if (!step->source || find_value(step, "--print", ""))
		return;
	if (!strstr(emit, "link"))
		type = strstr(emit, "metadata") ? "metadata" : "none";
	else if (has_option(step, "--test"))
		type = "bin";

	const char *name = crate ?: path_base(step->source);

	for (size_t i = 0; i < ARRAY_SIZE(products); i++)
		if (words_include(products[i].crate_types, type))
			step->output = step->made_up =
				xasprintf("%s/%s%.*s%s%s", find_value(step, "--out-dir", "") ?: ".",
					  products[i].prefix, stem_length(name), name,
					  find_value(step, "-C --codegen", "extra-filename=") ?: "",
					  products[i].suffix);
}

static void read_archiver(struct step *step)
{
	AUTO_TEXT struct text letters = {};
	const char **arg = step->args;

	for (; *arg && (**arg == '-' || !letters.count); arg++) {
		if (!starts_with(*arg, "--"))
			text_add(&letters, *arg);
		else if (arg[1] && words_include(step->rule->valued, *arg))
			arg++;
	}
	if (*arg && strpbrk(letters.items, "abi")) /* a position comes first */
		arg++;
	if (*arg && strchr(letters.items, 'N')) /* and so does a count */
		arg++;
	if (!*arg || **arg == '@')
		return;
	if (strpbrk(letters.items, "ptx")) {
		step->source = *arg;
	} else {
		step->output = *arg;
		read_inputs(step, arg + 1);
	}
}

/* Reads "-exo" a letter at a time. Returns false if it says that there is no script. */
static bool read_cluster(const struct tool *rule, const char ***arg)
{
	for (const char *letter = **arg + 1; *letter; letter++) {
		const char option[] = { '-', *letter, '\0' };

		if (words_include(rule->inline_options, option))
			return false;
		if (words_include(rule->valued, option)) {
			*arg += !letter[1] && (*arg)[1];
			break;
		}
	}
	return true;
}

static const char *find_script(const struct step *step)
{
	const struct tool *rule = step->rule;

	for (const char **arg = step->args; *arg; arg++) {
		const char *word = *arg, *script;

		if (!strcmp(word, "-") || words_include(rule->inline_options, word))
			return NULL;
		if (*word != '-' && *word != '+')
			return !rule->sources || words_include_suffix(rule->sources, word) ? word :
											     NULL;
		if ((script = take_value(rule->script_options, &arg)))
			return script;
		if (arg[1] && words_include(rule->valued, word))
			arg++;
		else if (rule->clusters && word[1] != '-' && !read_cluster(rule, &arg))
			return NULL;
	}
	return NULL;
}

static void read_step(struct step *step)
{
	const struct tool *rule = step->rule;

	if (rule->kind == TOOL_SHELL || rule->kind == TOOL_INTERPRETER) {
		step->source = find_script(step);
	} else if (rule->kind != TOOL_ARCHIVER) {
		read_inputs(step, step->args);
		if (!step->output && !step->incomplete)
			(rule->rustc_options ? imply_rustc_output : imply_output)(step);
	} else if (rule->writes == WRITES_ALL_OPERANDS) {
		read_inputs(step, step->args);
		step->output = TAKE_PTR(step->source);
	} else {
		read_archiver(step);
	}
}

/* Finds the rule, and drops the program, and any interpreter or wrapper, from the arguments. */
static const struct tool *find_rule(const char *tool, struct arguments *arguments)
{
	const char **argv = arguments->list.items;
	size_t count = arguments->list.count, at = 0;
	const struct tool *rule = tool_find(tool);

	if (!rule->names) /* a script, whose interpreter may be known */
		rule = tool_find(argv[0]);
	else if (strcmp(path_base(argv[0]),
			tool)) /* a script or a loader that stands for the tool */
		for (size_t i = 1; !at && i <= MAX_SCRIPT_INDEX && i < count; i++)
			at = strcmp(path_base(argv[i]), tool) ? 0 : i;
	while (rule->kind == TOOL_LAUNCHER && ++at < count)
		rule = tool_find(argv[at]);
	if (at == count || !(rule->valued || rule->script_options) || rule->kind == TOOL_LOADER)
		return NULL;
	vec_splice(&arguments->list, 0, at + 1, 0);
	return rule;
}

/* Whether it is the make through which GCC runs a link's compiles, or a shell of that make. */
static bool relays(const struct step *step, const struct step_paths *parent)
{
	if (step->rule->kind == TOOL_SHELL)
		return parent->relays;
	return step->rule->kind == TOOL_SCHEDULER &&
	       temporary_may_be_intermediate(find_value(step, step->rule->script_options, "") ?:
												"");
}

static bool names_file(const char *word)
{
	return word && *word && strcmp(word, "-");
}

struct step_paths toolchain_paths(const char *tool, const char *argv_raw, size_t size,
				  const char *cwd, const struct step_paths *parent,
				  response_reader *read_file)
{
	AUTO(arguments_deinit) struct arguments arguments = {};
	struct step step = {};

	if (!tool)
		return (struct step_paths){};
	if (argv_raw && size)
		argv_for_each(argument, argv_raw, size)
			vec_push(&arguments.list, argument);
	else
		vec_push(&arguments.list, tool);
	if (!(step.rule = find_rule(tool, &arguments)))
		return (struct step_paths){};

	struct step_paths paths = { .drives = step.rule->kind != TOOL_SHELL &&
					      step.rule->kind != TOOL_INTERPRETER };

	bool driven = parent && parent->drives;

	if (paths.drives)
		arguments_expand(&arguments, cwd, step.rule->response_lines, read_file);
	vec_push(&arguments.list, NULL);
	step.args = arguments.list.items;
	if (driven && relays(&step, parent)) {
		paths = step_paths_copy(parent);
		paths.relays = true;
		return paths;
	}
	if (step.rule->kind == TOOL_SCHEDULER && !step.rule->sources)
		return (struct step_paths){};
	read_step(&step);

	/* A driver also runs its helpers on nothing, to ask their versions. */
	bool has_input = step.operands || step.rule->reads_stdin || !argv_raw || !size;
	/* A driver deletes its response files at once, so one that is gone marks a helper too. */
	bool helps = driven && has_input && (step.rule->helper || step.incomplete);

	if ((driven && step.reads_temporary) || (helps && !names_file(step.source)))
		paths.source = xstrdup(parent->source);
	else if (names_file(step.source))
		paths.source = path_absolute(cwd, step.source);
	if (names_file(step.output) ? driven && temporary_may_be_intermediate(step.output) : helps)
		paths.output = xstrdup(parent->output);
	else if (names_file(step.output))
		paths.output = path_absolute(cwd, step.output);
	free(step.made_up);
	return paths;
}
