/* Giving each thread that forks often an event of its own. */
#include "tracer/capture/perf/forkers.h"

#include "tracer/capture/perf/attr.h"

/* A compiler's driver forks up to three times, and uses almost no CPU itself. */
#define OFTEN 4

static void see_fork(struct forkers *forkers, pid_t tid)
{
	if (++map_at(&forkers->forks, tid)->number != OFTEN)
		return;

	int fd = perf_attr_open(perf_attr_idle(), tid, &(struct cpu){ .number = -1 });

	/* The thread has most likely ended, and its exit may have been seen already. */
	if (fd < 0)
		map_remove(&forkers->forks, tid);
	else
		map_at(&forkers->events, tid)->number = fd;
}

void forkers_see(struct forkers *forkers, const struct event *event)
{
	if (event->type == EVENT_FORK)
		see_fork(forkers, event->fork.parent_tid);
	if (event->type != EVENT_THREAD_EXIT)
		return;
	map_remove(&forkers->forks, event->tid);
	if (map_find(&forkers->events, event->tid))
		close((int)map_remove(&forkers->events, event->tid).number);
}

void forkers_deinit(struct forkers *forkers)
{
	map_for_each(slot, &forkers->events)
		close((int)slot->value.number);
	map_deinit(&forkers->events);
	map_deinit(&forkers->forks);
}
