/*
 * Work that touches the workload's files, done on a thread of its own while one tracee stays in its
 * stop. The tracer's thread must never wait for a file system: its server may be a tracee.
 */
#pragma once

#include <stdatomic.h>

#include "tracer/capture/ptrace/tracee/tracee.h"

struct errand_kind {
	/* On the other thread. It may outlast the tracer, and so uses only what the errand owns. */
	void (*run)(struct errand *errand);
	/*
	 * On the tracer's thread, before the tracee goes on. Unless the errand is `done`, it has
	 * been given up, and what `run` writes must not be read. It may start another, or be NULL.
	 */
	void (*conclude)(struct tracer *tracer, struct tracee *tracee, struct errand *errand,
			 bool done);
	void (*deinit)(struct errand *errand); /* on either; may be NULL */
};

/* The first member of a structure from malloc, which holds the errand's input and output. */
struct errand {
	const struct errand_kind *kind;
	atomic_int references;
	atomic_bool done;
	int64_t expires_at_tick;
};

/* Takes over the errand. The tracer's thread gets a SIGCHLD when it is done. */
void errand_start(struct tracer *tracer, struct tracee *tracee, const struct errand_kind *kind,
		  struct errand *errand);

/* Returns a tracee whose errand is done or has taken too long, or NULL. */
struct tracee *errand_next_due(const struct tracer *tracer);

void errand_conclude(struct tracer *tracer, struct tracee *tracee);

/* For a tracee that can no longer wait, since it has been killed. */
static inline void errand_conclude_all(struct tracer *tracer, struct tracee *tracee)
{
	while (tracee->errand)
		errand_conclude(tracer, tracee);
}
