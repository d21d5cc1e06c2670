/* Why a process was started: the line of a makefile or script, and make's target. */
#pragma once

#include "tracer/events/event.h"

/* A process shares it with its helpers. Any string may be NULL. */
struct origin {
	unsigned int references;
	bool reported; /* an event has filled it in */
	int64_t awaited_until_ns; /* after this, no such event is expected */
	char *file; /* absolute */
	uint32_t line;
	char *rule, *variable; /* as in struct event_origin, and so is depth */
	uint32_t depth;
};

struct exec;
struct process;

/* Whether what it starts comes from lines of its own, even if those cannot be read. */
bool origin_is_driver(const struct exec *exec);

/* Gives a new process what it takes from its parent. */
void origin_inherit(struct process *process, const struct process *parent);

/* The process may be NULL. */
void origin_apply(struct process *process, const struct event_origin *told);
void origin_forget(struct process *process);

/* Whether make may yet be found to have started it, or an ancestor, for some rule. */
bool origin_is_awaited(const struct process *process, int64_t now_ns);
