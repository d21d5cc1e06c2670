/* What a pinned file is made of. Only pin.c and file.c know it. */
#pragma once

#include "tracer/module/file.h"
#include "tracer/module/image.h"
#include "tracer/procfs/workload_file.h"

struct pin {
	struct pinned_file file; /* first, so that a pointer to one is a pointer to the other */
	uint64_t key;
	char *path;
	struct image image;
	struct process_rights *rights; /* see pinned_file_rights */
	bool is_go;
	_Atomic int64_t next_check_ns; /* of whether a system file was deleted */

	/* The cache's, under its lock: all mappings made between these times are of this file. */
	atomic_bool cached;
	int64_t same_from_ns, same_until_ns;

	/* Only for a file that is opened when it is first needed. */
	struct file_opening *postponed;
	struct pinned_file *resolved;
	void (*destroy_postponed)(struct file_opening *postponed);
};

static inline struct pin *pin_of(const struct pinned_file *file)
{
	return (struct pin *)file;
}

/* Takes over the image, and returns the one reference. */
struct pin *pin_create(const char *path, uint64_t key, struct image image);

/* A key for what the mapping says of its file, and one for the file's present state. */
uint64_t pin_key_of_mapping(const struct mapped_file *mapping);
uint64_t pin_key_of_status(const char *path, const struct stat *status);

/* Whether it is a name that the kernel gives to memory that is in no directory. */
bool is_memory_path(const char *path);

#define VDSO_PATH "[vdso]"
