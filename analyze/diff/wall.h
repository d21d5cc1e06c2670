/* Wall time as a cost that can be compared, process by process. */
#pragma once

#include "tree/scope.h"

/*
 * By process id: the time in which it was alive and none of its children was, so that a step's
 * processes add up to the step. UNKNOWN for one that is not selected. The caller frees the array.
 */
int64_t *wall_by_process(const struct scope *scope);

/* That of the run or, with filters, the time in which any selected process was alive. */
int64_t wall_total(const struct scope *scope);
