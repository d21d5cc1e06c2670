/* A command line as a list of words, with the row of the tool that reads them. */
#pragma once

#include "base/vec.h"
#include "toolchain/invocation.h"
#include "toolchain/table.h"

typedef VEC(const char *) word_vec;

struct command_line {
	const struct tool *tool;
	word_vec words; /* all of them, and then a NULL that the count leaves out */
	size_t program; /* the word that names the tool, after any interpreter or launcher */
	bool launched; /* a launcher runs it, or stands in for it */
	const char *output; /* the value of -o or the like, or NULL */
	const char *directory; /* that of clang's -working-directory, or NULL */
	bool emits_llvm;
};

/* The row for the program itself, which may be a launcher. It allocates nothing. */
const struct tool *invocation_tool(const struct invocation *invocation);

/* The words point into the invocation's buffer. */
struct command_line command_line_parse(const struct invocation *invocation);
void command_line_deinit(struct command_line *line);

/* The arguments after the tool's own name, ended by NULL. */
static inline const char **command_line_arguments(const struct command_line *line)
{
	return line->words.items + line->program + 1;
}

/* Declares `arg` as a pointer to each option and operand, passing over the options' values. */
#define command_line_for_each(arg, line)                            \
	for (const char **arg = command_line_arguments(line); *arg; \
	     arg += 1 + command_line_has_value(line, arg))

/* Whether *arg is an option, and the next word is its value. */
bool command_line_has_value(const struct command_line *line, const char *const *arg);

/* A lone "-" is an operand: it stands for standard input. */
static inline bool is_option(const char *word)
{
	return *word == '-' && word[1];
}

/* The value if *arg is one of `options`, as "-o X", "-oX" or "--output=X"; otherwise NULL. */
const char *option_value(const char *options, const char *const *arg);

/* The value of the last of `options` that starts with `prefix`, without the prefix; or NULL. */
const char *command_line_value(const struct command_line *line, const char *options,
			       const char *prefix);

bool command_line_has(const struct command_line *line, const char *options);

enum compiler_stage {
	STAGE_NONE,
	STAGE_PREPROCESS,
	STAGE_CHECK,
	STAGE_ASSEMBLY,
	STAGE_MODULE,
	STAGE_OBJECT,
	STAGE_LINK
};

/* How far a driver with GCC's options goes. */
enum compiler_stage command_line_stage(const struct command_line *line);

/* The file that the tool makes when there is no -o, to be freed; or NULL. `source` may be "". */
char *command_line_default_output(const struct command_line *line, enum compiler_stage stage,
				  const char *source);

/* Makes a path among the arguments absolute, or returns NULL. The caller frees it. */
char *command_line_path(const struct command_line *line, const char *cwd, const char *word);
