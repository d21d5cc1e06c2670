/* Finding the directory of a process's cgroup. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

struct cgroup_path {
	char *directory; /* to be freed; NULL if no mount shows the cgroup */
	size_t mount_length; /* how much of it is the mount point, above which nothing is visible */
	bool v2;
};

/*
 * `controller` is a name such as "cpu". `memberships` and `mounts` are the contents of
 * /proc/PID/cgroup and /proc/self/mountinfo.
 */
struct cgroup_path cgroup_path_find(const char *controller, pid_t pid, const char *memberships,
				    const char *mounts);
