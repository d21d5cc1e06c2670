/*
 * Exact counts for each thread. A descendant's come in a READ record when it exits; those of a
 * thread that is watched directly are read at the end.
 */
#pragma once

#include "tracer/capture/perf/channel.h"

struct counter_request {
	const struct perf_kind *kind;
	bool as_cpu_time; /* report it as EVENT_CPU_TIME */
};

/* One counter of one thread on one CPU. */
struct counter {
	struct counter_request request;
	pid_t pid, tid;
	int own_fd, inherited_fd;
	struct ring ring;
	struct record_format format;
};

struct counting {
	VEC(struct counter_request) requests;
	struct perf_rights rights;
	bool on_exec; /* count from the thread's next exec */
	bool inherit; /* also count the thread's descendants */
	VEC(struct counter) open;
};

/* Finds out with a trial thread whether this kernel writes READ records. Debian's 6.1 does not. */
bool counting_can_inherit(struct perf_rights rights);

/* Returns false, with errno set, on failure. */
bool counting_watch(struct counting *counting, const cpu_vec *cpus, pid_t pid, pid_t tid);

/* Closes all but the first `kept` of `open`. */
void counting_unwatch(struct counting *counting, size_t kept);
void counting_deinit(struct counting *counting);

void counting_drain(struct counting *counting, event_visitor *visit, void *context);
void counting_read_own(struct counting *counting, event_visitor *visit, void *context);

/* Reads and closes the counters of a thread that has ended, or with tid == pid of a process. */
void counting_end(struct counting *counting, pid_t pid, pid_t tid, event_visitor *visit,
		  void *context);
