/* Looking behind files, pipes, sockets and file locks, without reading or writing any of them. */
#include "tracer/wait/descriptor.h"

#include <fcntl.h>

#include "tracer/capture/ptrace/tracee/file_facts.h"
#include "tracer/procfs/descriptors.h"
#include "tracer/procfs/sockets.h"

#define SOCKET_PREFIX "socket:["

static enum descriptor_type type_of(pid_t tid, int fd, const char *target)
{
	struct file_facts file;

	if (starts_with(target, "pipe:"))
		return DESCRIPTOR_PIPE;
	if (starts_with(target, SOCKET_PREFIX))
		return DESCRIPTOR_SOCKET;
	if (starts_with(target, "/dev/pts/") || starts_with(target, "/dev/tty") ||
	    !strcmp(target, "/dev/console"))
		return DESCRIPTOR_TERMINAL;
	if (*target != '/' || !file_facts_read(path_of_descriptor(tid, fd).text, &file) ||
	    S_ISCHR(file.mode))
		return DESCRIPTOR_OTHER;
	return S_ISFIFO(file.mode) ? DESCRIPTOR_PIPE : DESCRIPTOR_FILE;
}

struct descriptor descriptor_read(pid_t pid, pid_t tid, int fd)
{
	char *target = procfs_descriptor_target(tid, fd);

	return (struct descriptor){ pid, tid, fd,
				    target ? type_of(tid, fd, target) : DESCRIPTOR_OTHER, target };
}

void descriptor_deinit(struct descriptor *descriptor)
{
	free(descriptor->target);
}

bool descriptor_find_socket(const struct descriptor *descriptor, struct net_socket *socket)
{
	uint64_t inode = strtoull(descriptor->target + strlen(SOCKET_PREFIX), NULL, 10);

	if (!net_socket_by_inode(descriptor->tid, inode, socket))
		return false;
	if (socket->is_unix && !*socket->path)
		socket_peer_path(descriptor->pid, (struct open_socket){ descriptor->fd, inode },
				 socket->path, sizeof(socket->path));
	return true;
}

void descriptor_find_other_ends(const struct descriptor *descriptor, const struct peers *peers,
				size_t limit, pid_vec *holders)
{
	int own_mode = procfs_descriptor_mode(descriptor->tid, descriptor->fd);
	pid_t last = 0;

	vec_for_each(peer, peers_of(peers, descriptor->target)) {
		if (!limit)
			return;
		if (peer->pid == last)
			continue;

		int mode = procfs_descriptor_mode(peer->pid, peer->fd);

		/* Whoever has a FIFO open both ways may be at either end of it. */
		if (mode >= 0 &&
		    (mode != own_mode || (mode == O_RDWR && peer->pid != descriptor->pid))) {
			vec_push(holders, last = peer->pid);
			limit--;
		}
	}
}

pid_t descriptor_find_lock_taker(const struct descriptor *descriptor)
{
	pid_t taker = procfs_lock_holder(descriptor->pid);

	return taker > 0 && known(process_cpu_ns(taker)) ? taker : 0;
}

/*
 * /proc/locks names no process for a lock that belongs to an open file. It names one that has ended
 * if that only took the lock for its parent, as `flock 9` does for a shell.
 */
pid_t descriptor_find_lock_holder(const struct descriptor *descriptor, struct peers *peers)
{
	pid_t taker = descriptor_find_lock_taker(descriptor);

	if (taker || !descriptor->target)
		return taker;
	peers_list_all(peers);
	vec_for_each(peer, peers_of(peers, descriptor->target))
		if (peer->pid != descriptor->pid && procfs_descriptor_has_lock(peer->pid, peer->fd))
			return peer->pid;
	return 0;
}
