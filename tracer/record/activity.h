/* Storing waits and file accesses, for which something must be remembered between events. */
#pragma once

#include "tracer/record/rows.h"

/* Starts zeroed but for `rows`. */
struct activity {
	struct rows *rows;
	struct map waits; /* thread id -> the row of the wait that it is in */
	struct map files; /* process id -> a dict of its paths, and the kinds of access to each */
};

void activity_deinit(struct activity *activity);

/* The wait is stored when it ends, unless it took no time. It may have no beginning. */
void activity_begin_wait(struct activity *activity, const struct sample_row *wait);
void activity_end_wait(struct activity *activity, const struct thread *thread, int64_t time_ns);

/* Stores an EVENT_FILE, unless the process has made that kind of access to the path before. */
void activity_add_file(struct activity *activity, const struct process *process,
		       const struct event *event);
void activity_forget_process(struct activity *activity, const struct process *process);
