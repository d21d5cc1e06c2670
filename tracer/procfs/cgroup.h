/* The limits that a process's cgroup and its ancestors set, under cgroup v1 or v2. */
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"
#include "base/macros.h"

struct cgroup;

/* Finds the process's cgroups, and starts counting. Without any, every reading is unknown. */
RETURNS_NONNULL struct cgroup *cgroup_open(pid_t pid);

/* The same from the contents of /proc/PID/cgroup and /proc/self/mountinfo. */
RETURNS_NONNULL struct cgroup *cgroup_open_listed(pid_t pid, const char *memberships,
						  const char *mounts);

void cgroup_close(struct cgroup *cgroup);
DEFINE_AUTO_PTR(struct cgroup, cgroup_close)

/* The counts run from cgroup_open, and cover all of the cgroup, not only the one process. */
struct cgroup_reading {
	double cpu_quota; /* in CPUs, the tightest of any ancestor; 0 if there is none */
	/*
	 * How long a quota kept runnable tasks from running. The kernel adds this up over the
	 * CPUs, so it can exceed the wall time. UNKNOWN if there is no sign of a quota.
	 */
	int64_t throttled_ns;
	int64_t memory_limit_bytes; /* the tightest of any ancestor; UNKNOWN if there is none */
	int64_t oom_kills; /* UNKNOWN without a memory controller */
};

struct cgroup_reading cgroup_read(const struct cgroup *cgroup);

/* That count alone, which is cheaper. It rises before the victim can be seen to die. */
int64_t cgroup_oom_kills(const struct cgroup *cgroup);
