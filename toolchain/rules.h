/* How each family of tools reads its command line. Lists are words with spaces between them. */
#pragma once

#include "base/macros.h"

enum tool_syntax {
	SYNTAX_COMPILER, /* options and inputs in any order: also assemblers and linkers */
	SYNTAX_RUSTC, /* the same, but the output's name is made from the crate's */
	SYNTAX_ARCHIVER, /* OPERATION ARCHIVE MEMBER... */
	SYNTAX_IN_PLACE, /* rewrites its operand */
	SYNTAX_INTERPRETER, /* options, then the script, then the script's arguments */
	SYNTAX_WRAPPER, /* a compiler's whole command line follows */
};

struct tool_rule {
	const char *names; /* without a version: gcc-12 and python3.11 are gcc and python */
	const char *directory; /* for a name too common to trust: part of the path in argv[0] */
	enum tool_syntax syntax;
	const char *valued; /* options that take the next argument */
	const char *sources; /* suffixes that set a source apart from other inputs */
	const char *output_options;
	const char *default_output;
	const char *script_options; /* name an interpreter's script */
	const char *inline_options; /* an interpreter then has no script */
	bool prefixed; /* may follow a target, as in aarch64-linux-gnu-gcc */
	bool staged; /* -E, -S and -c stop it early, and name the output after the source */
	bool helper; /* under a driver, an input or output that is not named is the driver's */
	bool reads_stdin; /* when it has no operand */
	bool first_source; /* compiles a package, for which its first file stands */
	bool response_lines; /* a response file has one argument a line, and no quoting */
	bool clusters; /* -ex is -e -x */
};

/* Returns NULL for a tool that no rule covers. `program` is its argv[0]. */
const struct tool_rule *tool_rule_find(const char *tool, const char *program);

/* Whether a driver made this path up, for its helpers to pass data through. */
bool toolchain_is_temporary(const char *path);

/* Whether it is a library or start-up file, which a link takes beside its real inputs. */
bool toolchain_is_support_file(const char *path);

/* `words` may be NULL. */
bool words_include(const char *words, const char *word);
