/* The table of tools, for the files of toolchain/. A list is words with spaces between them. */
#pragma once

#include "toolchain/jobs.h"
#include "toolchain/tools.h"

/* The rows of tools whose names only start alike. */
#define DYNAMIC_LOADER "ld.so"
#define BUILD_SCRIPT "build-script-"

#define C_DRIVER_NAME "cc" /* stands for any driver that takes GCC's options */

enum written_operands { WRITES_NO_OPERAND, WRITES_LAST_OPERAND, WRITES_ALL_OPERANDS };

/* One family of tools that read their command lines alike. Only `names` is required. */
struct tool {
	const char *names; /* without a version: gcc-12 and python3.11 are gcc and python */
	const char *directory; /* for a name too common to trust: a part of the program's path */
	const char *server; /* for the client of a server, a part of that server's command line */
	enum tool_kind kind;
	enum written_operands writes;
	struct scheduler scheduler; /* for TOOL_SCHEDULER */

	const char *valued; /* options that take the next argument */
	const char *sources; /* suffixes that set a source apart from other inputs */
	const char *output_options;
	const char *side_output_options; /* only say where other results go, as -MF does */
	const char *default_output;
	const char *script_options; /* name an interpreter's script, or a scheduler's makefile */
	const char *inline_options; /* an interpreter then has no script */
	const char *directory_options; /* give the directory from which relative paths start */
	const char *variables; /* those of the environment that steer it, and so are recorded */

	bool prefixed; /* may follow a target, as in aarch64-linux-gnu-gcc */
	bool gcc_options; /* a driver that takes GCC's -E, -S, -c and -x */
	bool preprocessor; /* such a driver that always acts as if it had -E */
	bool rustc_options; /* names its output after the crate */
	bool helper; /* under a driver, an input or output that is not named is the driver's */
	bool reads_stdin; /* when it has no operand */
	bool whole_package; /* compiles its sources as one, for which their directory stands */
	bool caches; /* a launcher that runs the compiler only if it lacks the result */
	bool response_lines; /* a response file has one argument a line, and no quoting */
	bool clusters; /* -ex is -e -x */
	bool has_phases; /* analyze/phases/builtin.rules covers it */
};

/* Ends with a row that has no names. */
extern const struct tool tool_table[];

/* Takes a name, a path or NULL. A tool that no row covers gets a row of zeros. */
const struct tool *tool_find(const char *program);

/* `words` may be NULL. */
bool words_include(const char *words, const char *word);

/* Whether the last suffix of the path, with its dot, is among the words. */
bool words_include_suffix(const char *words, const char *path);
