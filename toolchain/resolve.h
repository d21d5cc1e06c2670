/* What a tool takes from outside its command line: response files, symbolic links and variables. */
#pragma once

#include "base/text.h"
#include "base/units.h"
#include "toolchain/invocation.h"

/* For one command line. An @FILE past these limits, or one that cannot be read, stays as it is. */
#define RESPONSE_MAX_BYTES (8 * MIB)
#define RESPONSE_MAX_FILES 64

/* The file system as the tool sees it. Paths are absolute, and may hold "..". */
struct tool_files {
	/* Replaces `out` by at most `limit` bytes of the file, or returns false, as for a pipe. */
	bool (*read)(void *context, const char *path, size_t limit, struct text *out);
	/* The path of a directory without symbolic links, to be freed; or NULL. */
	char *(*real_directory)(void *context, const char *path);
	void *context;
};

/* Whether it is a ninja, whose manifest is read later on its behalf. */
bool invocation_reads_manifest(const struct invocation *invocation);

/* False if there is nothing here to read for it. It is quick, and allocates nothing. */
bool invocation_needs_resolving(const struct invocation *invocation);

/*
 * Replaces `out` by the arguments as the tool reads them, each with its NUL:
 * - the arguments of each response file stand in place of its @FILE;
 * - an input or output such as link/../a.c, whose meaning depends on a symbolic link, is absolute;
 * - so is a compiler that was found in an unusual directory of PATH, if `tool` is that path.
 * Returns false, and leaves `out` empty, if that changes nothing.
 */
bool invocation_resolve(const struct invocation *invocation, const struct tool_files *files,
			struct text *out);

/* Whether any variables steer this tool. */
bool invocation_reads_variables(const struct invocation *invocation);

/* Replaces `out` by those entries of an environment, each with its NUL. */
void invocation_pick_variables(const struct invocation *invocation, const char *environment,
			       size_t size, struct text *out);
