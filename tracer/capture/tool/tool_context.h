/*
 * Adding to an exec event what steers a compiler besides its arguments: its response files, which a
 * build soon rewrites or deletes, and a few variables of its environment.
 */
#pragma once

#include "base/text.h"
#include "tracer/events/event.h"
#include "tracer/procfs/workload_file.h"

/* Holds what the last call added to an event. A zeroed one is ready for use. */
struct tool_context {
	struct text resolved, response_files, variables, facts;
	struct text environment; /* as read from procfs */
	struct text steering; /* the part of the environment that is recorded without --env */
	struct process_rights rights;
	bool may_hang; /* set by a caller whose thread is given up if it takes too long */
};

void tool_context_deinit(struct tool_context *context);

/* For --env. Call it before any capture starts. */
void tool_context_keep_environments(void);

/*
 * Points the event's environment_raw at what is to be recorded of an environment, which may be
 * `environment` itself. It makes no system call. tool_context_read does this too.
 */
void tool_context_add_environment(struct tool_context *context, struct event_exec *exec,
				  const char *environment, size_t size);

/* False for all but compilers, linkers and the like. It is quick, and makes no system call. */
bool tool_context_wanted(const struct event_exec *exec);

/*
 * Points the event's resolved_raw and variables_raw into `context`, so post the event before the
 * next call. Call it as soon after the exec as possible: files are read only while the process
 * lives, with its rights and in its mount namespace. With no `environment`, that of the process is
 * read from procfs. A file system that hangs delays it by about a second.
 */
void tool_context_read(struct tool_context *context, pid_t pid, struct event_exec *exec,
		       const char *environment, size_t environment_size);
