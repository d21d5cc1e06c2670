/* The sockets of a task's network namespace, from the tables in /proc/PID/net. */
#pragma once

#include <netinet/in.h>

#include "base/text.h"

struct endpoint {
	char address[INET6_ADDRSTRLEN];
	unsigned int port;
};

struct net_socket {
	const char *protocol; /* "Unix", "TCP" or "UDP" */
	uint64_t inode;
	bool is_unix;
	char path[128]; /* of a Unix socket that has one; an abstract name starts with "@" */
	/* Of any other. The remote port is 0 if it is not connected. */
	struct endpoint local, remote;
	bool listens;
};

/* Both return false if there is no such socket. */
bool net_socket_by_inode(pid_t tid, uint64_t inode, struct net_socket *socket);
bool net_socket_listening_on(pid_t tid, unsigned int port, struct net_socket *socket);

/* Appends its path, or its peer's address, or else its own: "10.0.0.5:443", "[::1]:80". */
void net_socket_add_address(struct text *out, const struct net_socket *socket);
