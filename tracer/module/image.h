/*
 * The contents of an ELF file: a copy of the parts that stacks and names need, or else the open
 * file. A copy is preferred, since an open file keeps its disk space and its mount in use.
 */
#pragma once

#include <sys/stat.h>

#include "base/macros.h"
#include "tracer/procfs/mounts.h"

struct image {
	/* Laid out as the file is. What was left out reads as zeros, and takes no memory. */
	unsigned char *copy;
	size_t copied_bytes;
	int fd; /* -1 unless the file is held open */
	size_t size;
	struct timespec modified;
	time_t changed_s; /* unlike that, no copy of a file can keep this time */
	enum mount_kind mount;
};

#define IMAGE_EMPTY ((struct image){ .fd = -1 })

struct image_request {
	enum mount_kind mount;
	bool whole; /* data sections too */
	/* If not 0, copying stops when this process ends, as an unmount may follow at once. */
	pid_t while_running;
};

/* Opens a regular file to read. A FIFO or a device is never opened. Returns -1 on failure. */
int open_regular(const char *path, struct stat *status);

/* Each takes over the descriptor. image_take gives an empty image if it cannot finish a copy. */
struct image image_hold(int fd, const struct stat *status, enum mount_kind mount);
struct image image_take(int fd, const struct stat *status, const struct image_request *request);

/* A copy of zeros, for the caller to fill. It is empty if there is no room for it. */
struct image image_allocate(size_t size);

void image_deinit(struct image *image);

/* Whether the file was written to since it was opened. A copy never changes. */
bool image_changed(const struct image *image);

/* Whether the image holds open a file that was deleted, or whose mount may be removed. */
bool image_is_in_the_way(const struct image *image);

/* Whether the copies that exist take so much memory that those not in use should go. */
bool image_copies_are_many(void);
