/* Letting go of a process that must not be traced, and of the targets of a debugger. */
#pragma once

#include "tracer/capture/ptrace/program/program.h"

/*
 * Has every thread of the process detached at its next stop, and tells the recorder. It is
 * `unwatched` if perf cannot follow it either. See ptrace_config for `restarts`.
 */
void step_aside(struct tracer *tracer, struct traced_process *process, bool unwatched,
		bool restarts);

/*
 * The same for a tracee in a stop, which is detached when that ends. A debugger is held until the
 * tracees whose pids are among its arguments have been let go.
 */
void step_aside_here(struct tracer *tracer, struct tracee *tracee, enum verdict verdict,
		     bool restarts);

/* The same for a tracee that is about to call ptrace, and for the target of that call. */
void step_aside_for_call(struct tracer *tracer, struct tracee *tracee);

/* Tells the recorder that a process goes on without the tracer. */
void post_left(struct tracer *tracer, pid_t pid, bool unwatched, bool restarts);
