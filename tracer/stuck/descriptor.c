/* Describing files, pipes, sockets and file locks from procfs, without touching any of them. */
#include "tracer/stuck/descriptor.h"

#include <fcntl.h>

#include "tracer/procfs/descriptors.h"
#include "tracer/procfs/net_tables.h"
#include "tracer/stuck/target.h"

#define MAX_NAMED 3

static void list_pipes_of(struct peers *peers, pid_t pid)
{
	AUTO_VEC int_vec fds = {};

	procfs_descriptors(pid, &fds);
	vec_for_each(fd, &fds) {
		AUTO_FREE char *target = procfs_descriptor_target(pid, *fd);

		if (target && starts_with(target, "pipe:"))
			vec_push(&peers->ends,
				 (struct pipe_end){ dict_intern(&peers->pipes, target), pid, *fd });
	}
}

static void list_pipes(struct peers *peers)
{
	AUTO_VEC pid_vec pids = {};

	procfs_processes(&pids);
	vec_for_each(pid, &pids)
		list_pipes_of(peers, *pid);
	peers->listed = true;
}

void peers_deinit(struct peers *peers)
{
	dict_deinit(&peers->pipes);
	vec_deinit(&peers->ends);
}

static void describe_other_end(struct text *out, const char *target, int mode, struct peers *peers,
			       pid_vec *holders)
{
	size_t count = 0;

	if (!peers->listed)
		list_pipes(peers);
	target = dict_intern(&peers->pipes, target);
	vec_for_each(end, &peers->ends) {
		if (end->pipe != target || (count && vec_last(holders) == end->pid) ||
		    procfs_descriptor_mode(end->pid, end->fd) == mode)
			continue;
		vec_push(holders, end->pid);
		if (++count > MAX_NAMED)
			continue;
		text_add(out, count > 1	       ? " and " :
			      mode == O_WRONLY ? ", whose reading end is held by " :
						 ", whose writing end is held by ");
		target_describe(out, end->pid);
	}
	if (count > MAX_NAMED)
		text_printf(out, " and %zu more", count - MAX_NAMED);
}

static bool describe_socket(struct text *out, pid_t tid, uint64_t inode)
{
	struct net_socket socket;

	if (!net_socket_by_inode(tid, inode, &socket))
		return false;

	const struct endpoint *end = socket.remote.port ? &socket.remote : &socket.local;
	bool bracketed = strchr(end->address, ':');

	if (socket.is_unix && *socket.path)
		text_printf(out, "the Unix socket %s", socket.path);
	else if (socket.is_unix)
		text_add(out, "a Unix socket");
	else
		text_printf(out, "the %s socket %s %s%s%s:%u", socket.protocol,
			    socket.remote.port ? "to" : "on", bracketed ? "[" : "", end->address,
			    bracketed ? "]" : "", end->port);
	return true;
}

void descriptor_describe(struct text *out, pid_t tid, int fd, struct peers *peers, pid_vec *holders)
{
	AUTO_FREE char *target = procfs_descriptor_target(tid, fd);

	if (!target) {
		text_printf(out, "fd %d", fd);
		return;
	}
	if (starts_with(target, "/dev/pts/") || starts_with(target, "/dev/tty"))
		text_add(out, "the terminal ");
	if (!starts_with(target, "socket:[") ||
	    !describe_socket(out, tid, strtoull(target + strlen("socket:["), NULL, 10)))
		text_add(out, target);
	text_printf(out, " (fd %d)", fd);
	if (starts_with(target, "pipe:"))
		describe_other_end(out, target, procfs_descriptor_mode(tid, fd), peers, holders);
}

void descriptor_describe_lock(struct text *out, pid_t pid, pid_t tid, int fd, pid_vec *holders)
{
	AUTO_FREE char *target = procfs_descriptor_target(tid, fd);
	pid_t holder = procfs_lock_holder(pid);

	text_printf(out, "a lock on %s (fd %d)", target ?: "a file", fd);
	if (holder <= 0)
		return;
	text_add(out, ", taken by ");
	target_describe(out, holder);
	vec_push(holders, holder);
}
