/*
 * Opening a file whose name came from the workload: a response file, a perf map, a debug link.
 * The recorder may be root, and must not read for a process what the process could not read itself.
 */
#pragma once

#include <sys/stat.h>

#include "base/text.h"

#define MAX_GROUPS 32

/* What decides which files a process may open. It is a plain value, and holds nothing open. */
struct process_rights {
	pid_t pid;
	bool known; /* false if the process had gone, and then the rest is zero */
	bool in_our_root; /* it has the recorder's mount namespace and root directory */
	bool is_set_user_id; /* so it has rights that whoever chose its arguments may lack */
	uid_t uid;
	gid_t gid, groups[MAX_GROUPS];
	int group_count;
	uint64_t capabilities; /* none if it is in another user namespace */
	uint64_t mount_namespace; /* 0 if the recorder may not look at it */
};

/* Whether the process still runs a program, rather than being gone or a zombie. */
bool process_has_memory(pid_t pid);

/* Take them while the process lives. They remain of use after it has gone. */
struct process_rights process_rights_read(pid_t pid);

/*
 * Opens a regular file to read, as that process would: with its credentials, in its mount namespace
 * and below its root. Returns -1, with errno set, on failure. A FIFO, a device or a file of procfs
 * is never opened. Nor is anything in another mount namespace once the process has gone.
 *
 * If the rights are not known, the file is sought in the recorder's namespace. A recorder that can
 * change its user then opens only what anybody may read, and another uses its own rights.
 *
 * `path` is absolute, or else a plain name in `directory_fd`. The flags are O_NOFOLLOW, and
 * O_DIRECTORY, which gives an O_PATH descriptor of a directory instead.
 *
 * It waits as long as the file system does, so call it through base/deadline.h.
 */
int workload_file_open(const struct process_rights *rights, int directory_fd, const char *path,
		       int flags, struct stat *status);

/*
 * Replaces `out` by the first `limit` bytes of the file at an absolute path, opened in that way.
 * Returns false if it cannot be read, or if its file system does not answer within a second.
 */
bool workload_file_read(const struct process_rights *rights, const char *path, size_t limit,
			struct text *out);
