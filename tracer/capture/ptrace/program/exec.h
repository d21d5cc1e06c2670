/* The stop at an exec. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* Posts the exec, and gives the new program a timer or steps aside for it. May start an errand. */
void exec_handle(struct tracer *tracer, struct tracee *tracee);
