/* What the command lines of build systems, and of their recipes, say about why steps run. */
#pragma once

#include "toolchain/invocation.h"

enum build_system { BUILD_BY_NOBODY, BUILD_BY_MAKE, BUILD_BY_NINJA, BUILD_BY_CARGO };

/* BUILD_BY_NOBODY also for one that builds nothing, as `ninja -t`. It allocates nothing. */
enum build_system invocation_build_system(const struct invocation *invocation);

/* Where a build system works. Both paths are absolute, or NULL if it is none. */
struct build_place {
	enum build_system system;
	char *directory, *manifest;
};

struct build_place build_place_find(const struct invocation *invocation);
void build_place_deinit(struct build_place *place);

/* The DIRECTORY of `cmake --build DIRECTORY`, to be freed; or NULL for another command. */
char *cmake_build_directory(const struct invocation *invocation);

/* Whether a recipe replaces its output only if the new contents differ. */
bool command_compares_contents(const char *cmdline);

/* Whether CMake has it run only to keep its own books. */
bool command_is_housekeeping(const char *cmdline);

/* Whether it builds nothing, as `echo`. `idle` says that it was quick, and started no process. */
bool command_only_prints(const char *tool, const char *cmdline, bool idle);

/* Whether it is Kbuild's recipe, which runs only if an input is newer or its command has changed.
 */
bool command_checks_own_flags(const char *cmdline);

/* Whether it is make -B. */
bool command_remakes_everything(const char *tool, const char *argv_raw, size_t size);

bool tool_deletes_files(const char *tool);

/*
 * Cargo puts a hash of a crate's flags in the name of its output. This is the path without it, to
 * be freed; or NULL if it has none.
 */
char *cargo_output_without_hash(const char *path);

/* Cargo links debug/deps/app-HASH to debug/app. Returns such a name, to be freed; or NULL. */
char *cargo_published_output(const char *path);

/* Whether a flag of rustc only repeats such a hash, or says how to print. `value` may be NULL. */
bool flag_is_cargos_own(const char *option, const char *value);
