/*
 * Giving a setuid program the privileges that the kernel has withheld because it is traced. It is
 * made to exec itself again as its first act, by when it no longer is.
 */
#pragma once

#include <sys/types.h>

#include "tracer/capture/ptrace/program/initial_stack.h"

/* The name by which the process finds its own binary. This asks the file system. */
const char *second_exec_path(pid_t pid, const char *filename);

/* Call it at the stop for the first exec. */
bool second_exec_arrange(pid_t pid, const struct initial_stack *stack, const char *path);
