/* The sockets of another process, and who is at their other end. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct open_socket {
	int fd;
	uint64_t inode;
};

typedef VEC(struct open_socket) socket_vec;

/* Replaces the list. */
void sockets_list(pid_t pid, socket_vec *sockets);

/* The process that a Unix or loopback TCP socket is connected to, or 0. */
pid_t socket_peer(pid_t pid, int fd);

/* The path that a Unix socket is connected to, or "". An abstract name starts with "@". */
void socket_peer_path(pid_t pid, struct open_socket socket, char *path, size_t size);

/* The socket's SO_RCVTIMEO or SO_SNDTIMEO; 0 if it has none, or if that cannot be read. */
int64_t socket_timeout_ns(pid_t pid, int fd, int option);
