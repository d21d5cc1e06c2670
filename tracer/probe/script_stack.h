/* One look at the script that a thread is in, outside any recording. The thread is not stopped. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct script_frame {
	char *function;
	char *file; /* as the interpreter knows it, so perhaps relative; or NULL */
	uint32_t line; /* 0 if not known */
};

typedef VEC(struct script_frame) script_stack;

/* The innermost frame comes first. There are none unless it is an interpreter that we can read. */
script_stack script_stack_read(pid_t pid, pid_t tid);
void script_stack_deinit(script_stack *stack);
