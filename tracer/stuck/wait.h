/* What a thread that is off the CPU waits for, worked out from its system call. */
#pragma once

#include "tracer/wait/call.h"
#include "tracer/wait/peers.h"

struct wait {
	enum wait_kind kind;
	char *call; /* the system call, or failing that the kernel function; or NULL */
	char *object; /* ends the sentence "it waits for"; or NULL */
	pid_t holder_tid; /* the thread of the same process that must act first, or 0 */
	pid_vec holders; /* the other processes that could end the wait, where they are known */
	bool restarts; /* stopping the thread would not cut its system call short */
	uint64_t sp, pc; /* 0 if not known */
};

struct process_snapshot;
struct thread_snapshot;

/* Fills thread->wait. The process must have all its threads. */
void wait_read(const struct process_snapshot *process, struct thread_snapshot *thread,
	       struct peers *peers);
void wait_deinit(struct wait *wait);
