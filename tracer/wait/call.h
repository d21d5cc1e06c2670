/* The system call in which a thread sleeps, and what its arguments name. Nothing is stopped. */
#pragma once

#include "tracer/procfs/procfs.h"

/* From the least telling to the most: a process is described by its most telling thread. */
enum wait_kind {
	WAIT_NONE, /* it is running */
	WAIT_UNKNOWN,
	WAIT_TIMER,
	WAIT_EVENT, /* a signal, a condition variable or one of several descriptors */
	WAIT_CHILD,
	WAIT_IO,
	WAIT_LOCK,
	WAIT_STOPPED,
};

/* What a futex's word suggests. It is true only if `tid` is a thread of the same process. */
struct futex_hint {
	uint64_t address; /* 0 for any other call */
	pid_t tid; /* in the process's own pid namespace; or 0 */
	bool is_mutex; /* that `tid` holds; or else `tid` is being joined */
};

struct blocked_call {
	enum wait_kind kind; /* never WAIT_STOPPED */
	const char *name; /* NULL if the call is not a known one */
	const char
		*object; /* words for what it waits for, if its arguments name nothing; or NULL */
	bool restarts; /* stopping the thread would not cut the call short */
	bool resumed; /* it was interrupted, and the kernel no longer says which call it was */
	bool only_sleeps; /* it is a poll or a select of no descriptor */
	uint64_t sp, pc; /* 0 if we may not trace the thread */

	int_vec descriptors;
	char *path; /* as the thread gave it; or NULL */
	int directory; /* the descriptor from which a relative path starts, or AT_FDCWD */
	pid_t child; /* the one that it waits for, if this is positive */
	struct futex_hint futex;
};

/* Without `read_memory`, what only the thread's memory holds is left out, such as a poll's list. */
struct blocked_call blocked_call_read(pid_t tid, bool read_memory);
void blocked_call_deinit(struct blocked_call *call);

/* The kernel's function in which the thread sleeps, to be freed; or NULL. */
char *blocked_kernel_function(pid_t tid);
