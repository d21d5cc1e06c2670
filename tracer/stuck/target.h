/* Processes as people name them. */
#pragma once

#include "base/error.h"
#include "tracer/procfs/procfs.h"

/*
 * Finds the one live process that a pid or a program's name stands for. If the name fits several,
 * that is an error, and `matches` lists them.
 */
struct error *target_find(const char *pid_or_name, pid_t *pid, pid_vec *matches);

/* Appends "make (4119)". */
void target_describe(struct text *out, pid_t pid);
