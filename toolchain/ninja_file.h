/* Reading build.ninja, to learn which command makes which file. */
#pragma once

#include "toolchain/resolve.h"

/* For a manifest together with all that it includes. */
#define NINJA_MAX_BYTES (256 * MIB)
#define NINJA_MAX_FILES 100000

/* A `build` statement. The strings last only as long as the call. */
struct ninja_edge {
	const char *command; /* exactly as ninja gives it to the shell */
	const char *rule;
	const char *output; /* the first, as ninja names it */
	/* Each is a list of paths, one after another, that ends with an empty one. */
	const char *outputs, *implicit_outputs, *inputs, *implicit_inputs;
	const char *object_directory; /* CMake's OBJECT_DIR variable, or "" */
	const char *file; /* absolute */
	uint32_t line;
};

struct ninja_reader {
	const struct tool_files *files;
	void (*found)(void *context, const struct ninja_edge *edge);
	void *context;
	/* Also report implicit inputs, and `phony` edges, whose command is "". */
	bool whole_graph;
};

/* Declares `path` as each path of such a list. */
#define ninja_for_each_path(path, list) \
	for (const char *path = (list); *path; path += strlen(path) + 1)

enum ninja_result { NINJA_READ, NINJA_UNREADABLE, NINJA_TOO_LARGE };

/*
 * Reports each edge of the manifest at `path`, for a ninja that works in `directory`. A line that
 * ninja would reject is passed over.
 */
enum ninja_result ninja_file_read(const struct ninja_reader *reader, const char *directory,
				  const char *path);
