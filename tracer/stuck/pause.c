/* Seizing a thread, looking at it and detaching. */
#include "tracer/stuck/pause.h"

#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/calls/repair.h"

#define STOP_TIMEOUT_NS (2 * NS_PER_S)
#define POLL_NS (100 * NS_PER_US)

struct request {
	pid_t tid;
	inspector *inspect;
	void *context;
	int errnum;
};

/* A ptrace request fails until the tracee has stopped, so asking again stands in for waitpid. */
static bool await_stop(pid_t tid, siginfo_t *info)
{
	int64_t deadline_ns = clock_now_ns() + STOP_TIMEOUT_NS;
	struct timespec pause = timespec_from_ns(POLL_NS);

	while (ptrace(PTRACE_GETSIGINFO, tid, NULL, info)) {
		if (clock_now_ns() > deadline_ns)
			return false;
		nanosleep(&pause, NULL);
	}
	return true;
}

static void *trace(void *argument)
{
	struct request *request = argument;
	pid_t tid = request->tid;
	siginfo_t info;

	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL)) {
		request->errnum = errno;
	} else if (!await_stop(tid, &info)) {
		request->errnum = ETIMEDOUT;
	} else {
		/* It may have stopped for a signal of its own first, which it must still get. */
		intptr_t signal = info.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_signo;

		request->inspect(request->context, tid);
		repair_interrupted(tid);
		ptrace(PTRACE_DETACH, tid, NULL, (void *)signal);
	}
	return NULL;
}

/* A tracee that never stops cannot be detached, except by the end of its tracer: hence a thread. */
int pause_thread(pid_t tid, inspector *inspect, void *context)
{
	struct request request = { tid, inspect, context };
	pthread_t tracer;

	return pthread_create(&tracer, NULL, trace, &request) ?:
		       pthread_join(tracer, NULL)	      ?:
								request.errnum;
}
