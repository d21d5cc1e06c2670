/* The CPU time of each process in a selection. */
#pragma once

#include "analyze/graph/sources.h"
#include "tree/scope.h"

/* The process's CPU time, or with --tool the part that it spent as that tool; by process id. */
int64_t *steps_cpu_in_scope(const struct selection *selection);
