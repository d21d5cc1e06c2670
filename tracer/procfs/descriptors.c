/* Reading fd/, fdinfo/ and /proc/locks. */
#include "tracer/procfs/descriptors.h"

#include <fcntl.h>

#define MAX_LOCKS_BYTES ((size_t)16 << 20)

char *procfs_descriptor_target(pid_t tid, int fd)
{
	AUTO_FREE char *name = xasprintf("fd/%d", fd);

	return procfs_link(tid, name);
}

/* The value of the first line of fdinfo with that key, or NULL. */
static const char *read_info(struct text *info, pid_t tid, int fd, const char *key)
{
	AUTO_FREE char *name = xasprintf("fdinfo/%d", fd);

	return procfs_read(info, tid, name) ? procfs_value(info->items, key, ':') : NULL;
}

int procfs_descriptor_mode(pid_t tid, int fd)
{
	AUTO_TEXT struct text info = {};
	const char *flags = read_info(&info, tid, fd, "flags");

	return flags ? (int)strtol(flags, NULL, 8) & O_ACCMODE : -1;
}

int64_t procfs_descriptor_offset(pid_t tid, int fd)
{
	AUTO_TEXT struct text info = {};
	const char *offset = read_info(&info, tid, fd, "pos");

	return offset ? strtoll(offset, NULL, 10) : UNKNOWN;
}

bool procfs_descriptor_has_lock(pid_t tid, int fd)
{
	AUTO_TEXT struct text info = {};

	return read_info(&info, tid, fd, "lock");
}

void procfs_epoll_targets(pid_t tid, int epoll_fd, int_vec *fds)
{
	AUTO_TEXT struct text info = {};

	fds->count = 0;
	for (const char *at = read_info(&info, tid, epoll_fd, "tfd"); at;
	     at = procfs_value(at, "tfd", ':'))
		vec_push(fds, (int)strtol(at, NULL, 10));
}

/* Each lock's line is followed by a line with "->" for each of its waiters. */
pid_t procfs_lock_holder(pid_t waiter)
{
	AUTO_TEXT struct text locks = {};
	char *rest = text_read_file(&locks, "/proc/locks", MAX_LOCKS_BYTES) ? locks.items : NULL;
	pid_t holder = 0, pid;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (sscanf(line, "%*s -> %*s %*s %*s %d", &pid) == 1) {
			if (pid == waiter)
				return holder;
		} else if (sscanf(line, "%*s %*s %*s %*s %d", &pid) == 1) {
			holder = pid;
		}
	}
	return 0;
}
