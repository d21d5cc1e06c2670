/* One look at a tree of processes, taken from procfs without stopping any of them. */
#pragma once

#include "base/map.h"
#include "tracer/stuck/wait.h"

struct thread_snapshot {
	pid_t tid;
	pid_t inner_tid; /* in its own pid namespace, which is how its locks name it */
	char *name;
	char state; /* as ps shows it */
	int64_t cpu_ns;
	int64_t stack_bytes; /* the part of its stack that it has touched, or UNKNOWN */
	struct wait wait;
};

/* A figure that this user may not read is UNKNOWN. */
struct process_snapshot {
	pid_t pid, parent_pid;
	int64_t start_ticks; /* with the pid, this identifies it */
	uint32_t depth;
	char *name;
	char *cmdline, *short_cmdline; /* NULL for a zombie */
	int64_t cpu_ns, rss_bytes;
	int64_t data_bytes; /* its memory apart from stacks */
	int64_t io_bytes; /* read and written, by it and by the children that it has reaped */
	int64_t written_bytes; /* likewise */
	int64_t reaped_faults; /* grows whenever it reaps a child */
	VEC(struct thread_snapshot) threads; /* the live ones, so none for a zombie */
};

/* A zeroed one is empty. */
struct snapshot {
	int64_t time_ns;
	VEC(struct process_snapshot) processes; /* depth first, parents before their children */
	struct map index_by_pid;
	bool has_log;
	char *log_line; /* NULL while the log has none */
	int64_t log_overflow; /* see struct log_line */
};

/* Fills an empty snapshot with the roots that still exist, and their descendants. */
void snapshot_take(struct snapshot *snapshot, const pid_vec *roots);
void snapshot_deinit(struct snapshot *snapshot);

/* Takes over what the process points to. */
void snapshot_add(struct snapshot *snapshot, const struct process_snapshot *process);

/* Each returns NULL if there is none. */
const struct process_snapshot *snapshot_find(const struct snapshot *snapshot, pid_t pid);
const struct thread_snapshot *snapshot_find_thread(const struct process_snapshot *process,
						   pid_t tid);

/* The largest of its threads' stacks, or UNKNOWN. */
int64_t snapshot_stack_bytes(const struct process_snapshot *process);
