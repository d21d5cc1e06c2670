/* The files that decide whether a command has to run, as far as its command line names them. */
#pragma once

#include "base/vec.h"
#include "toolchain/invocation.h"

/* Cargo's tools have this variable. A build script writes there, and its crate reads there. */
#define CARGO_OUT_DIR "OUT_DIR"

/* All paths are absolute, and any pointer may be NULL. */
struct command_files {
	string_vec outputs;
	/* Operands that it may read or write, as in `python3 generate.py table.h`. */
	string_vec possible_outputs;
	string_vec inputs; /* these may include words that are no files */
	char *depfile; /* where it lists its other inputs */
	/*
	 * The file that tells when it last ran, if its output does not: Cargo deletes a crate's
	 * output before it starts rustc.
	 */
	char *stamp;
	bool compiles; /* it is a compiler or a linker, and leaves an old output alone at first */
	bool archives; /* builds delete an archive before they make it again */
	bool build_script; /* its output is what Cargo keeps of the lines that it printed */
};

/* False for most commands that have no outputs. It is quick, and allocates nothing. */
bool invocation_may_write_files(const struct invocation *invocation);

/* All is empty for a compiler's helper and for a configure check. */
struct command_files command_files_find(const struct invocation *invocation);
void command_files_deinit(struct command_files *files);

/* Whether it is a source or a header in a language that is compiled. */
bool file_is_source(const char *path);

/* Whether a compiler made it for a later step, so that a clean build cannot begin with it. */
bool file_is_compiled(const char *path);

/* It has a suffix that tells its kind, and is neither a source nor compiled: a page, say. */
bool file_is_generic_output(const char *path);

/* The file in which Cargo keeps what a build script printed, to be freed; or NULL. */
char *build_script_output(const struct invocation *invocation);
