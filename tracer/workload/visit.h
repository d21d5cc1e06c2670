/* A request from another thread to look at a tracee while it is stopped. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tracer/capture/ptrace/tracer.h"

typedef void task_visitor(void *context, pid_t tid);

/* Holds one request at a time. */
struct visit {
	pthread_mutex_t lock;
	_Atomic enum {
		VISIT_NONE,
		VISIT_ASKED,
		VISIT_INTERRUPTED,
		VISIT_MADE,
		VISIT_REFUSED
	} state;
	pid_t tid;
	task_visitor *function;
	void *context;
};

#define VISIT_INITIALIZER ((struct visit){ PTHREAD_MUTEX_INITIALIZER })

/* Returns false if another request is open. */
bool visit_ask(struct visit *visit, pid_t tid, task_visitor *function, void *context);
bool visit_answered(const struct visit *visit);

/* Withdraws the request, and returns whether the function was called. */
bool visit_close(struct visit *visit);

/* For the tracer's thread. `tracer` may be NULL; `stopped` is a task in a stop now, or 0. */
void visit_serve(struct visit *visit, struct tracer *tracer, pid_t stopped);
