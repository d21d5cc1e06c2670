/*
 * Turns events, in time order, into processes, execs, threads and address spaces. It makes no
 * system calls and reads no clock, and never asks which source an event came from.
 */
#pragma once

#include "tracer/model/process.h"

/* Starts zeroed. */
struct model {
	VEC(struct process *) processes; /* in the order of their ids, until they are retired */
	struct map by_pid, by_tid; /* the latest process or thread to have each number */
	uint32_t last_process_id, last_thread_id, last_exec_id;
};

void model_deinit(struct model *model);

/*
 * Takes in an event about a task, and returns the thread that it concerns, or NULL. A task whose
 * fork was lost is added, with no parent. What is returned lasts until the next flush.
 */
struct thread *model_apply(struct model *model, const struct event *event);

/* The process that has this pid and is not known to have ended, or NULL. */
static inline struct process *model_live_process(const struct model *model, pid_t pid)
{
	struct process *process = map_get(&model->by_pid, pid);

	return process && process->live_threads ? process : NULL;
}

struct model_sink {
	void *context;
	void (*thread_changed)(void *context, const struct thread *thread);
	/* Unless `execs_final`, an exec of it may yet be withdrawn, and another call follows. */
	void (*process_changed)(void *context, const struct process *process, bool execs_final);
	void (*process_retired)(void *context, const struct process *process);
	void (*thread_retired)(void *context, const struct thread *thread); /* may be NULL */
};

/*
 * Reports what has changed since the last flush, and forgets the tasks that ended well before
 * `now_ns`: until then a second source may still have something to add. MODEL_END forgets all.
 */
#define MODEL_END INT64_MAX
void model_flush(struct model *model, int64_t now_ns, const struct model_sink *sink);
