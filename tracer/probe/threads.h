/*
 * Sharing a process's CPU time among its threads. A thread that is asleep keeps its share until it
 * is next found running, since the place where it sleeps is not the one that used the time.
 */
#pragma once

#include "tracer/probe/probe.h"

struct thread_clock {
	pid_t tid;
	struct probed_thread thread;
	int64_t cpu_ns; /* at the last look */
	int64_t unread_ns; /* the part of that for which no reading stands yet */
	int64_t read_ns; /* the time of its last reading */
	bool has_ended;
};

typedef VEC(struct thread_clock) thread_clock_vec;

/*
 * Looks at each thread of a process. `cpu_ns` is all the CPU time that the process has used, and
 * `round` is what it has used since the last call.
 */
void thread_clocks_update(thread_clock_vec *clocks, pid_t pid, int64_t cpu_ns,
			  struct reading_times round);

/* Returns false unless the thread is due a reading. Otherwise gives the times of that reading. */
bool thread_clock_take(struct thread_clock *clock, int64_t now_ns, struct reading_times *times);

/* Says what the process itself calls one of its threads. Returns false if the thread has ended. */
bool probed_thread_identify(struct probed_thread *thread, pid_t pid, pid_t tid);
