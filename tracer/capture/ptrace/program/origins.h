/* Finding out which line of a makefile or script started each process. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* The parent has yet to return from the fork, and the child's EVENT_FORK has been posted. */
void origins_see_fork(struct tracer *tracer, struct tracee *parent, struct traced_process *child);

void origins_see_exec(struct tracer *tracer, struct traced_process *process,
		      const struct event_exec *exec);

/* For a process that is already running when the recorder attaches. */
void origins_see_running(struct tracer *tracer, struct traced_process *process);

/* For a job of make that runs on: looks again for what was not there at its earlier stops. */
void origins_retry(struct tracer *tracer, struct traced_process *process);

/* At the last stop of a job of make, which may have to wait on an errand until make has listed it.
 */
void origins_settle(struct tracer *tracer, struct tracee *tracee);
