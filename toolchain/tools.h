/*
 * What kind of tool a program is. Each function takes a tool's name, a path to its program, or
 * NULL. A name may have a target before it and a version after it: aarch64-linux-gnu-gcc-12.
 */
#pragma once

#include "base/macros.h"

enum tool_kind {
	TOOL_OTHER,
	TOOL_COMPILER, /* a driver such as gcc, or a compiler proper such as cc1 */
	TOOL_ASSEMBLER,
	TOOL_LINKER,
	TOOL_ARCHIVER,
	TOOL_LAUNCHER, /* a compiler cache or distributor: a compiler's command line follows */
	TOOL_PREFIX, /* runs any command that follows, as env, nice and timeout do */
	TOOL_LOADER, /* runs the program named by its first operand, with no further exec */
	TOOL_PREDICATE, /* its exit status is an answer rather than a failure, as grep's is */
	TOOL_STAMP, /* only marks a target as done, as touch does */
	TOOL_BUILD_SCRIPT, /* a program that Cargo compiles, and runs before the crate itself */
	TOOL_SHELL,
	TOOL_INTERPRETER, /* of any language but a shell's */
	TOOL_SCHEDULER, /* starts whatever is ready, up to a number of jobs at once */
};

enum tool_kind tool_kind(const char *program);

static inline bool tool_is_shell(const char *program)
{
	return tool_kind(program) == TOOL_SHELL;
}

/* Shells count as interpreters here. */
bool tool_is_interpreter(const char *program);

/*
 * Whether it is a compiler, assembler, linker, archiver or launcher. All that such a tool starts
 * only helps it, even a scheduler: gcc -flto=4 runs make.
 */
bool tool_owns_descendants(const char *program);

/* Whether it is the program, such as cc1, that GCC's driver starts for each source. */
bool tool_is_compiler_proper(const char *program);

/* False if the name alone shows that it is not a driver like gcc, nor a launcher of one. */
bool tool_may_be_driver(const char *program);

/* The first name in the tool's row, such as "cc1" for cc1plus and "ld" for mold; or NULL. */
const char *tool_family(const char *program);

/* Whether stackpulse-analyze has rules for its phases. Ask for the binary too: cc may be clang. */
bool tool_has_phases(const char *program);

/* For the client of a build server, a part of that server's command line; otherwise NULL. */
const char *tool_server(const char *program);
