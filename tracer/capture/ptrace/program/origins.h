/* Finding out which line of a makefile or script started each process. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/* The parent has yet to return from the fork, and the child's EVENT_FORK has been posted. */
void origins_see_fork(struct tracer *tracer, struct tracee *parent, struct traced_process *child);

void origins_see_exec(struct tracer *tracer, struct traced_process *process,
		      const struct event_exec *exec);

/* For a process that is already running when the recorder attaches. */
void origins_see_running(struct tracer *tracer, struct traced_process *process);

/* At the exit stop, where a job of make may have to wait on an errand until make has listed it. */
void origins_see_exit(struct tracer *tracer, struct tracee *tracee);
