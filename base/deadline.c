/* One short-lived thread for each call, which is left behind if it hangs. */
#include "base/deadline.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"

#define DEADLINE_NS NS_PER_S
/* One file system that hangs makes many calls hang, and each would cost the whole deadline. */
#define DEADLINE_WHILE_HUNG_NS (100 * NS_PER_MS)
#define MAX_HUNG_CALLS 64

enum call_state { CALL_RUNNING, CALL_DONE, CALL_GIVEN_UP };

struct running_call {
	struct deadline_call call;
	enum call_state state;
	pthread_cond_t done;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct running_call *hung[MAX_HUNG_CALLS];
static size_t hung_count;

static void running_call_destroy(struct running_call *running)
{
	pthread_cond_destroy(&running->done);
	free(running);
}

static void *run_call(void *context)
{
	struct running_call *running = context;

	running->call.run(running->call.context);
	pthread_mutex_lock(&lock);

	bool given_up = running->state == CALL_GIVEN_UP;

	for (size_t i = 0; i < hung_count; i++)
		if (hung[i] == running)
			hung[i] = hung[--hung_count];
	running->state = CALL_DONE;
	pthread_cond_signal(&running->done);
	pthread_mutex_unlock(&lock);
	if (given_up) {
		running->call.discard(running->call.context);
		running_call_destroy(running);
	}
	return NULL;
}

static bool may_start(uint64_t subject)
{
	for (size_t i = 0; i < hung_count; i++)
		if (hung[i]->call.subject == subject)
			return false;
	return hung_count < MAX_HUNG_CALLS;
}

static void wait_or_give_up(struct running_call *running)
{
	struct timespec deadline = timespec_from_ns(
		clock_now_ns() + (hung_count ? DEADLINE_WHILE_HUNG_NS : DEADLINE_NS));

	while (running->state == CALL_RUNNING &&
	       !pthread_cond_timedwait(&running->done, &lock, &deadline))
		continue;
	if (running->state == CALL_DONE)
		return;
	running->state = CALL_GIVEN_UP;
	if (hung_count < MAX_HUNG_CALLS)
		hung[hung_count++] = running;
}

bool call_with_deadline(const struct deadline_call *call)
{
	struct running_call *running = NEW(struct running_call);
	pthread_condattr_t attributes;

	running->call = *call;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&running->done, &attributes);
	pthread_condattr_destroy(&attributes);
	pthread_mutex_lock(&lock);

	bool started = may_start(call->subject) && thread_start_detached(run_call, running);

	if (started)
		wait_or_give_up(running);

	bool given_up = running->state == CALL_GIVEN_UP;

	pthread_mutex_unlock(&lock);
	if (given_up)
		return false;
	running_call_destroy(running);
	if (!started)
		call->discard(call->context);
	return started;
}
