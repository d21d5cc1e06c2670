/* What CMake, Meson, Cargo and Go call a step. The caller frees each result, which may be NULL. */
#pragma once

#include "base/dict.h"
#include "toolchain/ninja_file.h"

/* Follows the name of a Cargo package, for the steps that compile and run its build script. */
#define BUILD_SCRIPT_SUFFIX " (build script)"

/* The NAME of a path in CMakeFiles/NAME.dir, where CMake keeps a target's objects and makefile. */
char *cmake_target_of_path(const char *path);

/* The CMake target of an edge, other than the link that gives a library its version. */
char *cmake_target_of_edge(const struct ninja_edge *edge);

/* Whether the edge only makes links to its input, and so belongs to the target of that. */
bool cmake_edge_links_input(const struct ninja_edge *edge);

/* Below the build directory, the list of Meson's targets. */
#define MESON_TARGETS_FILE "meson-info/intro-targets.json"

struct meson_targets {
	struct dict files; /* by absolute path, to the name of the target that makes the file */
	struct dict names;
};

/* Takes what it can from the contents of that file. */
void meson_targets_parse(struct meson_targets *targets, const char *json, size_t size);
void meson_targets_deinit(struct meson_targets *targets);

char *meson_target_of_output(const struct meson_targets *targets, const char *directory,
			     const char *output);

/* The package that a command of Cargo's, or of Go's, works on. */
char *cargo_target(const struct invocation *invocation);
char *go_target(const struct invocation *invocation);
