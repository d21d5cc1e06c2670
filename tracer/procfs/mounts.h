/* The recorder's mounts, and what holding a file open on one could do to the workload. */
#pragma once

#include "base/macros.h"

struct process_rights;

/* A line of /proc/PID/mountinfo. */
struct mount {
	char *root; /* the part of the file system that is mounted */
	char *point, *type, *options;
};

/* Splits the line in place. */
bool mount_parse(char *line, struct mount *mount);

enum mount_kind {
	/* Nobody may unmount it, or it holds the root, /usr or the recorder's working directory. */
	MOUNT_LASTING,
	MOUNT_REMOVABLE, /* an open file would make umount fail */
	MOUNT_FUSE, /* removable, and the workload may serve it, so it may never answer */
};

/* For a path without links, as the recorder sees it. It never touches the mount. Thread-safe. */
enum mount_kind mount_kind_of(const char *path);

/* The same for a file that was opened for a process. This asks its file system, and so may hang. */
enum mount_kind mount_kind_of_open_file(int fd, const struct process_rights *rights);
