/* What is known of each program's environment: the recorded changes, from the command down. */
#pragma once

#include "base/vec.h"
#include "tree/forest.h"

#define ENVIRONMENT_FOREST_PARTS (FOREST_EXECS | FOREST_EXEC_TIMES | FOREST_TOOL_CONTEXT)

struct environments;

/* The forest must outlive it. */
struct environments *environments_create(const struct forest *forest);
void environments_destroy(struct environments *environments);
DEFINE_AUTO_PTR(struct environments, environments_destroy)
#define AUTO_ENVIRONMENTS AUTO_PTR(environments_destroy)

/* The last exec of a process, or the one that it inherited if it has none; or 0. */
uint32_t environments_last_exec(const struct environments *environments, uint32_t process_id);

/* The exec that this one came from, in the same process or in an ancestor; or 0. */
uint32_t environments_previous_exec(const struct environments *environments, uint32_t exec_id);

/*
 * Replaces `out`, which owns its strings, by the variables in the order of their names: NAME=VALUE,
 * or NAME for one that the build removed. Those that steer nothing, such as SHLVL, are left out.
 * It is empty for a recording that has no variables. Both use db_argv.
 */
void environments_of(const struct environments *environments, uint32_t process_id, string_vec *out);
void environments_of_exec(const struct environments *environments, uint32_t exec_id,
			  string_vec *out);

/* A variable's value when the command started, to be freed; or NULL. Needs FOREST_TOOL_CONTEXT. */
char *environment_at_start(const struct forest *forest, const char *name);

/* Compares two such lists: "CFLAGS=-O0 -> -O2, +DEBUG=1, -CPATH", to be freed; or NULL. */
char *environment_differences(const string_vec *old, const string_vec *new);
