/* What --files recorded, with one number for each path. */
#pragma once

#include "base/dict.h"
#include "tree/scope.h"

struct access {
	int64_t time_ns;
	uint32_t process_id; /* always in the forest */
	uint32_t file; /* for accesses_path */
	enum file_access kind;
};

struct accesses {
	VEC(struct access) list; /* in time order */
	struct dict paths;
};

/*
 * Running a program counts as reading it. Devices and the kernel's own files are left out. Needs
 * FOREST_PATHS. Call accesses_deinit even after an error.
 */
struct error *accesses_read(const struct scope *scope, struct accesses *out);
void accesses_deinit(struct accesses *accesses);
#define AUTO_ACCESSES AUTO(accesses_deinit)

static inline size_t accesses_file_count(const struct accesses *accesses)
{
	return accesses->paths.entries.count;
}

static inline const char *accesses_path(const struct accesses *accesses, uint32_t file)
{
	return accesses->paths.entries.items[file]->key;
}

static inline bool access_writes(const struct access *access)
{
	return access->kind == FILE_WRITE || access->kind == FILE_RENAME ||
	       access->kind == FILE_LINK;
}
