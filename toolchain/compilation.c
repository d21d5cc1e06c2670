/* The sources in a driver's command line, and a command that compiles each alone. */
#include "toolchain/compilation.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"

#define LANGUAGE_OPTIONS "-x --language"
#define FRONT_END_OPTIONS "-cc1 -cc1as -fc1"
#define LAUNCHER_OPTIONS "--ccache-skip"

/* After -x, these say that the files that follow are no sources, or that the suffix decides. */
#define NO_LANGUAGES "none lto"

/* clang warns of these in a command that does not link, and -Werror would then stop it. */
#define LINK_OPTIONS                                                                                  \
	"-shared -static -static-pie -static-libgcc -static-libstdc++ -shared-libgcc -rdynamic -pie " \
	"-no-pie -s -r -nostdlib -nostartfiles -nodefaultlibs -Xlinker -T -u -z -e -rpath -framework"
static const char *const link_option_prefixes[] = { "-l",	  "-L",	     "-Wl,",	"-fuse-ld=",
						    "--ld-path=", "-rtlib=", "--rtlib=" };

static const struct language {
	const char *name, *suffixes;
} languages[] = {
	{ "c", ".c .h .S .sx" },
	{ "c++", ".cc .cpp .cxx .c++ .cp .C .CC .CPP .cppm .ccm .cxxm .c++m .ixx .mpp .cu .hip .hh "
		 ".hp .hpp .hxx .h++ .H .HPP .tcc" },
	{ "objective-c", ".m" },
	{ "objective-c++", ".mm .M" },
};

/* Each holds a list of directories, which are searched after those that the option names. */
static const struct path_variable {
	const char *name, *option;
	const char *language; /* NULL if it applies to all */
	bool links; /* it matters only to a link */
} path_variables[] = {
	{ "CPATH", "-I" },
	{ "C_INCLUDE_PATH", "-isystem", "c" },
	{ "CPLUS_INCLUDE_PATH", "-isystem", "c++" },
	{ "OBJC_INCLUDE_PATH", "-isystem", "objective-c" },
	{ "OBJCPLUS_INCLUDE_PATH", "-isystem", "objective-c++" },
	{ "COMPILER_PATH", "-B" },
	{ "LIBRARY_PATH", "-L", .links = true },
};

/* `stated` is the value of the last -x, such as c++-header, or NULL. */
static const char *language_of(const struct command_line *line, const char *stated,
			       const char *word)
{
	const char *driver = path_base(line->words.items[line->program]);

	for (size_t i = 0; i < ARRAY_SIZE(languages); i++) {
		const char *name = languages[i].name;

		if (stated ? starts_with(stated, name) && strchr("-", stated[strlen(name)]) :
			     words_include_suffix(languages[i].suffixes, word))
			/* g++ takes a .c file for C++. */
			return !stated && !i && strstr(driver, "++") ? "c++" : name;
	}
	return string_equal(stated, "assembler-with-cpp") ? "c" : "";
}

/* Standard input has no path, and the driver looks for a header unit among the includes. */
static bool names_path(const char *word, const char *language)
{
	if (language &&
	    (ends_with(language, "-system-header") || ends_with(language, "-user-header")))
		return *word == '/';
	return strcmp(word, "-");
}

static void add_file(struct compilation *compilation, const char **word, const char *language)
{
	const struct command_line *line = &compilation->line;
	const char *cwd = compilation->invocation->cwd;
	struct compiled_file file = { word, .language = language_of(line, language, *word) };
	AUTO_FREE char *implied = command_line_default_output(line, compilation->stage, *word);
	const char *output = line->output || compilation->front_end ? line->output : implied;

	if (names_path(*word, language))
		file.source = command_line_path(line, cwd, *word);
	if (output && strcmp(output, "-"))
		file.output = command_line_path(line, cwd, output);
	vec_push(&compilation->files, file);
}

/* Intel's compilers take -xHost for a processor, so an object is no source even after -x. */
static bool is_source(const struct command_line *line, const char *word, const char *language)
{
	return *word && !is_option(word) &&
	       (language ? !file_is_object(word) : words_include_suffix(line->tool->sources, word));
}

struct compilation compilation_parse(const struct invocation *invocation)
{
	struct compilation compilation = { command_line_parse(invocation), invocation };
	const struct command_line *line = &compilation.line;
	const char *language = NULL;

	if (!line->tool->gcc_options)
		return compilation;
	compilation.stage = command_line_stage(line);
	compilation.front_end = command_line_has(line, FRONT_END_OPTIONS);
	if (compilation.stage <= STAGE_PREPROCESS)
		return compilation;
	command_line_for_each(arg, line) {
		const char *stated = option_value(LANGUAGE_OPTIONS, arg);

		if (stated)
			language = words_include(NO_LANGUAGES, stated) ? NULL : stated;
		else if (**arg == '@')
			compilation.unread_response_file = true;
		else if (is_source(line, *arg, language))
			add_file(&compilation, arg, language);
	}
	return compilation;
}

void compilation_deinit(struct compilation *compilation)
{
	vec_for_each(file, &compilation->files) {
		free(file->source);
		free(file->output);
	}
	vec_deinit(&compilation->files);
	command_line_deinit(&compilation->line);
}

/* A link that lacks the other sources would fail. */
static bool drops_link(const struct compilation *compilation)
{
	return compilation->stage == STAGE_LINK && compilation->files.count > 1 &&
	       !compilation->unread_response_file;
}

bool compilation_keeps_output(const struct compilation *compilation)
{
	const char *output = compilation->line.output;

	return !drops_link(compilation) && !(output && temporary_is_intermediate(output));
}

static bool is_for_link(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(link_option_prefixes); i++)
		if (starts_with(word, link_option_prefixes[i]))
			return true;
	return !is_option(word) || words_include(LINK_OPTIONS, word);
}

/* For any argument but a source. */
static bool is_dropped(const struct compilation *compilation, const char *const *arg)
{
	if (option_value(compilation->line.tool->output_options, arg))
		return !compilation_keeps_output(compilation);
	return words_include(LAUNCHER_OPTIONS, *arg) ||
	       (drops_link(compilation) && is_for_link(*arg));
}

static const char *find_variable(const struct invocation *invocation, const char *name)
{
	if (invocation->variables_raw)
		argv_for_each(entry, invocation->variables_raw, invocation->variables_size)
			if (starts_with(entry, name) && entry[strlen(name)] == '=')
				return entry + strlen(name) + 1;
	return NULL;
}

/* An empty place in the list stands for the working directory. */
static void add_directories(const struct path_variable *variable, const char *list, string_vec *out)
{
	AUTO_FREE char *copy = xstrdup(list);

	for (char *rest = copy, *directory; (directory = strsep(&rest, ":"));) {
		vec_push(out, xstrdup(variable->option));
		vec_push(out, xstrdup(*directory ? directory : "."));
	}
}

static void add_variables(const struct compilation *compilation, const struct compiled_file *file,
			  string_vec *out)
{
	bool links = compilation->stage == STAGE_LINK && !drops_link(compilation);

	for (size_t i = 0; !compilation->front_end && i < ARRAY_SIZE(path_variables); i++) {
		const struct path_variable *variable = &path_variables[i];
		const char *list = find_variable(compilation->invocation, variable->name);

		if (list && *list && (links || !variable->links) &&
		    (!variable->language || !strcmp(variable->language, file->language)))
			add_directories(variable, list, out);
	}
}

void compilation_command(const struct compilation *compilation, const struct compiled_file *file,
			 string_vec *out)
{
	const struct command_line *line = &compilation->line;
	const struct compiled_file *next = compilation->files.items;
	const struct compiled_file *end = next + compilation->files.count;
	bool ended = false;

	vec_push(out, xstrdup(line->words.items[line->program]));
	if (drops_link(compilation))
		vec_push(out, xstrdup("-c"));
	command_line_for_each(arg, line) {
		bool at_source = next < end && next->word == arg;

		next += at_source;
		if (at_source ? arg != file->word : is_dropped(compilation, arg))
			continue;
		/* Only operands may follow. */
		if (!strcmp(*arg, "--") && !TAKE(ended, true))
			add_variables(compilation, file, out);
		vec_push(out, xstrdup(*arg));
		if (command_line_has_value(line, arg))
			vec_push(out, xstrdup(arg[1]));
	}
	if (!ended)
		add_variables(compilation, file, out);
}
