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
 * Points exec->facts into `facts`, if there are any. For ninja and Cargo, they are about the
 * outputs of the whole build. A file system that hangs delays it by about a second, or for ever if
 * the caller says that its thread `may_hang`, which saves starting another.
 */
void before_add_facts(pid_t pid, struct event_exec *exec, bool may_hang, struct text *facts);

/* What was seen for the recorded command before it began. A zeroed one is empty. */
struct look_ahead {
	struct text make_facts;
	struct text ninja_facts;
	char *ninja_directory; /* of the ninja that the command is, or will start; or NULL */
};

/* A capture that `holds_execs` sees any ninja in time, so it needs no look ahead for that. */
struct look_ahead look_ahead_read(pid_t pid, const struct event_exec *command, bool holds_execs);
void look_ahead_deinit(struct look_ahead *ahead);
