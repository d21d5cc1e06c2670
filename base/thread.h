/* Starting and joining named threads. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* A zeroed one has no thread. */
struct thread_handle {
	pthread_t id;
	bool running;
};

struct error *thread_start(struct thread_handle *thread, const char *name, void *(*run)(void *),
			   void *context);

/* Starts one for a small job, which nobody will join. */
bool thread_start_detached(void *(*run)(void *), void *context);

/* Does nothing if there is no thread. */
void thread_join(struct thread_handle *thread);

/* Asks the scheduler, as far as this user may, to run the caller soon after each wake-up. */
void thread_prefer_latency(void);
