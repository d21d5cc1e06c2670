/* One run of a tool, as far as it is known. */
#pragma once

#include "base/macros.h"

/*
 * Any pointer may be NULL. A `_raw` buffer holds strings, each ended by a NUL; the last NUL may be
 * missing if another follows the buffer.
 */
struct invocation {
	const char *tool; /* its name, or the path given to execve */
	const char *exe; /* the binary that the kernel ran */
	const char *cwd;
	const char *argv_raw;
	size_t argv_size;
	const char *variables_raw; /* NAME=VALUE */
	size_t variables_size;
};
