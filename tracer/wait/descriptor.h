/* What is behind another process's descriptor, and who is at its other end. */
#pragma once

#include "tracer/procfs/net_tables.h"
#include "tracer/wait/peers.h"

enum descriptor_type {
	DESCRIPTOR_OTHER, /* an eventfd, a timer, a device; or it could not be read */
	DESCRIPTOR_FILE, /* or a directory, or a disk */
	DESCRIPTOR_PIPE, /* or a FIFO */
	DESCRIPTOR_TERMINAL,
	DESCRIPTOR_SOCKET,
};

struct descriptor {
	pid_t pid, tid;
	int fd;
	enum descriptor_type type;
	char *target; /* a path, or a name such as "pipe:[812]"; or NULL */
};

struct descriptor descriptor_read(pid_t pid, pid_t tid, int fd);
void descriptor_deinit(struct descriptor *descriptor);

/* A connected Unix socket gets the path of its peer. Returns false if the socket is not found. */
bool descriptor_find_socket(const struct descriptor *descriptor, struct net_socket *socket);

/* Adds up to `limit` of the listed processes that have the other end of a pipe. */
void descriptor_find_other_ends(const struct descriptor *descriptor, const struct peers *peers,
				size_t limit, pid_vec *holders);

/* The live process that took the lock on the file for which this one is waiting, or 0. */
pid_t descriptor_find_lock_taker(const struct descriptor *descriptor);

/* The same, or failing that any other that holds a lock on the file. It may list all processes. */
pid_t descriptor_find_lock_holder(const struct descriptor *descriptor, struct peers *peers);
