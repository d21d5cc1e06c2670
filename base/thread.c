/* Named threads. */
#include "base/thread.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/units.h"

struct error *thread_start(struct thread_handle *thread, const char *name, void *(*run)(void *),
			   void *context)
{
	int errnum = pthread_create(&thread->id, NULL, run, context);

	if (errnum)
		return error_from_code(errnum, "cannot start a thread");
	thread->running = true;
	pthread_setname_np(thread->id, name);
	return NULL;
}

bool thread_start_detached(void *(*run)(void *), void *context)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, 256 * KIB);

	bool started = !pthread_create(&thread, &attributes, run, context);

	pthread_attr_destroy(&attributes);
	return started;
}

void thread_join(struct thread_handle *thread)
{
	if (TAKE(thread->running, false))
		pthread_join(thread->id, NULL);
}

void thread_prefer_latency(void)
{
	/* The first version of struct sched_attr, which C libraries have lacked. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { .size = sizeof(attr) };

	/* On Linux this concerns one thread. It takes a privilege. */
	setpriority(PRIO_PROCESS, 0, -15);

	/* Since Linux 6.12 anyone may ask for short slices, which preempt longer ones. */
	attr.nice = getpriority(PRIO_PROCESS, 0);
	attr.runtime_ns = 300 * NS_PER_US;
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}
