/* Requests to the kernel about a task that is in a ptrace stop. */
#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>

#include "base/macros.h"

/* The kernel takes numbers where the prototype has pointers. */
static inline long ptrace_call(int request, pid_t tid, uintptr_t address, uintptr_t data)
{
	return ptrace(request, tid, address, data);
}

/*
 * Writes to the task's memory, and perhaps zeros up to the next whole word. Code is changed only in
 * the process's private copy.
 */
bool request_write(pid_t tid, uint64_t address, const void *bytes, size_t size);
