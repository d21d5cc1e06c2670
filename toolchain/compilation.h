/* Splitting a run of a C, C++, Fortran or assembly driver into one command for each source. */
#pragma once

#include "toolchain/command_line.h"

struct compiled_file {
	const char *
		*word; /* its place in the command line; NULL if it is in an unread response file */
	char *source; /* absolute; NULL for standard input, or a header that the driver looks up */
	char *output; /* absolute; NULL if it is not known */
	const char *language; /* as -x or the suffix gives it: "c", "c++"...; "" for any other */
};

struct compilation {
	struct command_line line;
	const struct invocation *invocation; /* borrowed */
	enum compiler_stage stage;
	bool front_end; /* clang -cc1, which a driver usually starts */
	bool unread_response_file;
	VEC(struct compiled_file) files; /* none unless it is such a driver, and compiles */
};

struct compilation compilation_parse(const struct invocation *invocation);
void compilation_deinit(struct compilation *compilation);

/*
 * Adds to `out` the arguments of a command that compiles just this file, with no launcher and with
 * options in place of the variables that steered it. `out` owns them.
 */
void compilation_command(const struct compilation *compilation, const struct compiled_file *file,
			 string_vec *out);

/*
 * Whether that command writes the file's `output`. It does not if it leaves out a link, or if the
 * output was in a tool's temporary directory.
 */
bool compilation_keeps_output(const struct compilation *compilation);
