/* The last figures of threads and processes. Neither posts anything if another capture does. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* Call it at the exit stop, and again at the death in case there was no such stop. */
void exit_thread(struct tracer *tracer, struct tracee *tracee);

/* Call it before the zombie is reaped. */
void exit_process(struct tracer *tracer, struct tracee *leader, int wait_status);
