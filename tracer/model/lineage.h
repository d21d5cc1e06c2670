/* The births and ends of tasks, and who holds each pid and tid. For the model's own use. */
#pragma once

#include "tracer/model/model.h"

static inline bool thread_alive(const struct thread *thread)
{
	return thread && !known(thread->end_ns);
}

/* The process ends with its last thread. To end one twice does no harm. */
void lineage_end_thread(struct thread *thread, int64_t time_ns);

/* Ends every thread, for good. */
void lineage_end_process(struct process *process, int64_t time_ns);

/* Returns the thread, even if it has ended, or NULL. */
struct thread *lineage_find(const struct model *model, pid_t pid, pid_t tid);

/* Returns the thread of an event. If it is unknown or long dead, its fork was lost, and it is
 * added. */
RETURNS_NONNULL struct thread *lineage_active(struct model *model, pid_t pid, pid_t tid);

/* Returns the new task, or the known one if this is a second report of its birth. */
struct thread *lineage_fork(struct model *model, const struct event *event);

/* perf reports an exit when it has to leave a task that gains privileges. Takes that back. */
void lineage_revive(struct thread *thread);

/* An exec ends every other thread, and the one that called it takes the pid as its tid. */
struct thread *lineage_keep_one_thread(struct model *model, struct thread *leader, int64_t time_ns);
