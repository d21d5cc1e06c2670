/*
 * Putting the stub into a tracee, and having it run a script. The stub goes into the unused end of
 * the process's private copy of the vdso, where a fork keeps it and an exec discards it.
 */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* The address that a label of the stub has in the process. */
uint64_t stub_address(const struct traced_process *process, const char *label);

/* The address that a part of the script will have in the thread. */
uint64_t script_address(const struct stopped_thread *thread, const struct script *script,
			const void *part);

/* Appends a call, after which the script goes on only if the result is `expected`. */
struct system_call *script_add(struct script *script, struct system_call call, int64_t expected);

/* Returns false, with the thread as it was, if it cannot run a script here. */
bool stub_run(const struct traced_process *process, const struct stopped_thread *thread,
	      struct script *script);

bool stub_contains(const struct traced_process *process, uint64_t pc);
