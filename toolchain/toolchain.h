/*
 * What a command line means: the tool's name, and the file that it works on. Nothing here touches
 * the file system. `argv_raw` holds `size` bytes of arguments, each ended by a NUL; the last NUL
 * may be missing if another follows the buffer.
 */
#pragma once

#include "base/text.h"
#include "toolchain/invocation.h"

/*
 * The name that a person would use for a program. `filename` is the path given to execve, and
 * `exe` the binary that the kernel then ran; the task's comm may stand in for `filename`. Any may
 * be NULL. The caller frees the result, which is NULL if they tell nothing.
 */
char *tool_name(const char *argv_raw, size_t size, const char *filename, const char *exe);

/*
 * Whether this exec is the `env` of a script's "#!/usr/bin/env python3". The next exec of the
 * process is then the script's interpreter, and keeps the script's name as its tool.
 */
bool tool_awaits_interpreter(const char *tool, const char *argv_raw, size_t size);

/*
 * The main input and product of a step, as absolute paths. NULL if there is none, if it is not
 * known, or if it is one of several equals, as the objects of a link are. The source of a compile
 * of many files as one, by Go or javac, is their directory, with a slash at its end.
 */
struct step_paths {
	char *source, *output;
	bool drives; /* the programs that this one starts are its helpers */
	bool relays; /* it only starts helpers for a driver above it, whose paths these are */
};

void step_paths_deinit(struct step_paths *paths);

/*
 * The paths of a compiler, assembler, linker, archiver or interpreter; both NULL for other tools.
 * `parent` holds those of the process that started it, or of the same process before this exec: a
 * helper takes them in place of a temporary file. It may be NULL. Give the resolved arguments
 * (toolchain/resolve.h) where they are known.
 */
struct step_paths toolchain_paths(const struct invocation *invocation,
				  const struct step_paths *parent);
