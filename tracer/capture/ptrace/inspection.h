/* A request from another thread to look at a tracee while it is stopped. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tracer/capture/ptrace/tracer.h"

/* Called while the thread is in a ptrace stop, on the thread that traces it. */
typedef void inspector(void *context, pid_t tid);

/* Holds one request at a time. */
struct inspection {
	pthread_mutex_t lock;
	_Atomic enum {
		INSPECTION_NONE,
		INSPECTION_ASKED,
		INSPECTION_INTERRUPTED,
		INSPECTION_MADE,
		INSPECTION_REFUSED
	} state;
	pid_t tid;
	inspector *function;
	void *context;
};

#define INSPECTION_INITIALIZER ((struct inspection){ PTHREAD_MUTEX_INITIALIZER })

/* Returns false if another request is open. */
bool inspection_ask(struct inspection *inspection, pid_t tid, inspector *function, void *context);
bool inspection_answered(const struct inspection *inspection);

/* Withdraws the request, and returns whether the function was called. */
bool inspection_close(struct inspection *inspection);

/* For the tracer's thread. `stopped` is a task in a stop now, or 0. */
void inspection_serve(struct inspection *inspection, struct tracer *tracer, pid_t stopped);
