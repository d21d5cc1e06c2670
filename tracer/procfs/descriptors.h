/* What procfs says of another task's descriptors, and of the locks on files. */
#pragma once

#include "tracer/procfs/procfs.h"

/* A path, or a name such as "pipe:[812]", to be freed; or NULL. */
char *procfs_descriptor_target(pid_t tid, int fd);

/* O_RDONLY, O_WRONLY or O_RDWR; or -1. */
int procfs_descriptor_mode(pid_t tid, int fd);

/* Where in its file the descriptor stands, or UNKNOWN. */
int64_t procfs_descriptor_offset(pid_t tid, int fd);

/* Whether the process holds a lock on the file through this descriptor. */
bool procfs_descriptor_has_lock(pid_t tid, int fd);

/* Replaces the list by the descriptors that an epoll descriptor watches. */
void procfs_epoll_targets(pid_t tid, int epoll_fd, int_vec *fds);

/* The process that took the file lock for which `waiter` is waiting; 0 or less if not known. */
pid_t procfs_lock_holder(pid_t waiter);
