/* Following a socket to its peer. */
#include "tracer/procfs/sockets.h"

#include <inttypes.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/units.h"
#include "tracer/procfs/descriptors.h"
#include "tracer/procfs/net_tables.h"

void sockets_list(pid_t pid, socket_vec *sockets)
{
	AUTO_VEC int_vec fds = {};

	sockets->count = 0;
	procfs_descriptors(pid, &fds);
	vec_for_each(fd, &fds) {
		AUTO_FREE char *target = procfs_descriptor_target(pid, *fd);
		uint64_t inode;

		if (target && sscanf(target, "socket:[%" SCNu64, &inode) == 1)
			vec_push(sockets, (struct open_socket){ *fd, inode });
	}
}

static pid_t listener(pid_t pid, unsigned int port)
{
	struct net_socket listening;
	AUTO_VEC pid_vec all = {};
	AUTO_VEC socket_vec sockets = {};

	if (net_socket_listening_on(pid, port, &listening))
		procfs_processes(&all);
	vec_for_each(other, &all) {
		sockets_list(*other, &sockets);
		vec_for_each(socket, &sockets)
			if (socket->inode == listening.inode)
				return *other;
	}
	return 0;
}

static bool is_loopback6(const struct in6_addr *address)
{
	return IN6_IS_ADDR_LOOPBACK(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

static int copy_socket(pid_t pid, int fd)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);

	return (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

int64_t socket_timeout_ns(pid_t pid, int fd, int option)
{
	AUTO_CLOSE int copy = copy_socket(pid, fd);
	struct timeval timeout = {};

	getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){ sizeof(timeout) });
	if (timeout.tv_sec > INT32_MAX)
		return 0;
	return timeout.tv_sec * NS_PER_S + timeout.tv_usec * NS_PER_US;
}

pid_t socket_peer(pid_t pid, int fd)
{
	AUTO_CLOSE int copy = copy_socket(pid, fd);
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} peer = {};
	struct ucred owner = {};

	if (copy < 0 || getpeername(copy, &peer.any, &(socklen_t){ sizeof(peer) }))
		return 0;
	if (peer.any.sa_family == AF_INET && ntohl(peer.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET)
		return listener(pid, ntohs(peer.v4.sin_port));
	if (peer.any.sa_family == AF_INET6 && is_loopback6(&peer.v6.sin6_addr))
		return listener(pid, ntohs(peer.v6.sin6_port));
	getsockopt(copy, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){ sizeof(owner) });
	return owner.pid;
}

/* Copies one attribute of a Unix socket in our network namespace, and returns its size or 0. */
static size_t ask_unix_diag(uint32_t inode, uint32_t show, int attribute, void *out, size_t size)
{
	AUTO_CLOSE int link = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ AF_UNIX, .udiag_ino = inode, .udiag_show = show, .udiag_cookie = { ~0U, ~0U } },
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		struct rtattr first;
		char value[256];
	} reply;

	if (link < 0 || send(link, &request, sizeof(request), 0) < 0 ||
	    recv(link, &reply, sizeof(reply), MSG_DONTWAIT) < reply.value - (char *)&reply ||
	    reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || reply.first.rta_type != attribute)
		return 0;
	size = MIN(size, (size_t)RTA_PAYLOAD(&reply.first));
	memcpy(out, reply.value, size);
	return size;
}

/* Containers often forbid the first way, and some kernels lack the second. */
void socket_peer_path(pid_t pid, struct open_socket socket, char *path, size_t size)
{
	AUTO_CLOSE int copy = copy_socket(pid, socket.fd);
	struct sockaddr_un peer = {};
	uint32_t peer_inode;

	if (getpeername(copy, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) }) &&
	    ask_unix_diag((uint32_t)socket.inode, UDIAG_SHOW_PEER, UNIX_DIAG_PEER, &peer_inode,
			  sizeof(peer_inode)))
		ask_unix_diag(peer_inode, UDIAG_SHOW_NAME, UNIX_DIAG_NAME, peer.sun_path,
			      sizeof(peer.sun_path));
	if (!peer.sun_path[0] && peer.sun_path[1])
		peer.sun_path[0] = '@';
	snprintf(path, size, "%.*s", (int)sizeof(peer.sun_path), peer.sun_path);
}
