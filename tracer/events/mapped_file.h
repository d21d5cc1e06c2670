/* A range of executable code in a process, and the file behind it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * The contents that a file had when it was mapped. Events only carry references to one, from any
 * thread. tracer/module/file.h makes and reads it.
 */
struct pinned_file {
	atomic_uint references;
	void (*destroy)(struct pinned_file *file);
};

struct mapped_file {
	uint64_t start, size, file_offset;
	/* As the process sees it, without " (deleted)"; "[vdso]" and the like; "" if anonymous. */
	const char *path;
	dev_t device;
	uint64_t inode;
	uint64_t inode_generation; /* 0 if not known */
	/* When it was mapped, on CLOCK_MONOTONIC, or 0. It tells if the file was rewritten since.
	 */
	int64_t time_ns;
	struct pinned_file *pinned; /* a reference that the event's consumer takes over, or NULL */
};

/* Both accept NULL. */
static inline struct pinned_file *pinned_file_retain(struct pinned_file *file)
{
	if (file)
		file->references++;
	return file;
}

static inline void pinned_file_release(struct pinned_file *file)
{
	if (file && !--file->references)
		file->destroy(file);
}
