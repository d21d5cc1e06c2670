/* What is behind another process's descriptor, and who is at its other end. */
#pragma once

#include "base/dict.h"
#include "tracer/procfs/procfs.h"

struct pipe_end {
	const char *pipe; /* "pipe:[812]", interned */
	pid_t pid;
	int fd;
};

/* The pipes of every process in sight, listed when first needed. A zeroed one is ready. */
struct peers {
	bool listed;
	struct dict pipes;
	VEC(struct pipe_end) ends;
};

void peers_deinit(struct peers *peers);

/*
 * Appends words such as "pipe:[812] (fd 0), whose writing end is held by make (4119)", and adds
 * the processes at the other end of a pipe to `holders`.
 */
void descriptor_describe(struct text *out, pid_t tid, int fd, struct peers *peers,
			 pid_vec *holders);

/* The same for the lock on the descriptor's file that a thread of `pid` is waiting for. */
void descriptor_describe_lock(struct text *out, pid_t pid, pid_t tid, int fd, pid_vec *holders);
