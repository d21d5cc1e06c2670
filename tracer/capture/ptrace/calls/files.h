/*
 * Following opens, renames, links and deletes by stopping at every system call. A seccomp filter
 * would stop at far fewer, but it cannot be removed, and fails those calls once its tracer has
 * gone.
 */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* At the start of tracee->call, and at its end if it has succeeded. The second may start an errand.
 */
void files_see_call(struct tracee *tracee, bool compat);
void files_see_result(struct tracer *tracer, struct tracee *tracee, int64_t result);
