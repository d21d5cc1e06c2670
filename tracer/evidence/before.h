/* Looking at a command's outputs as it starts, before it has replaced them. */
#pragma once

#include "toolchain/invocation.h"
#include "tracer/events/event.h"
#include "tracer/evidence/facts.h"

/* The command of an EVENT_EXEC, with its response files expanded. */
struct invocation exec_event_invocation(const struct event_exec *exec);

/* Whether the function below may find anything. It is quick, and makes no system call. */
bool before_is_wanted(const struct invocation *invocation);

/*
 * Replaces `out` by the bytes for event_exec.facts, which may be none. For a ninja, the outputs are
 * all those in its log. A file system that hangs delays it by about a second.
 */
void before_read(const struct process_rights *rights, const struct invocation *invocation,
		 struct text *out);

/*
 * The same for the ninja that a command is, or that `cmake --build` will start, before the command
 * has begun. Returns the directory of that ninja, to be freed; or NULL.
 */
char *before_read_ahead(pid_t pid, const struct event_exec *command, struct text *out);

bool invocation_is_ninja(const struct invocation *invocation);

/* The directory that a ninja works in, and the path of its manifest. The caller frees each. */
char *ninja_directory(const struct invocation *invocation);
char *ninja_manifest(const struct invocation *invocation);
