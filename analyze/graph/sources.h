/*
 * Which source file each process worked on. The owner of a source is the process that was asked to
 * compile, link or interpret it, such as gcc. Its helpers, such as cc1 and as, are charged to it.
 * A step is named after its compiler or linker: see steps.h.
 */
#pragma once

#include "base/dict.h"
#include "tree/forest.h"

/*
 * Returns the id of each process's owner, by process id, or 0 where there is none. A script owns
 * its subshells, but not the programs that it runs. The forest needs FOREST_PATHS. The caller frees
 * the array.
 */
uint32_t *sources_find_owners(const struct forest *forest);

/* The file that a compile or a link is named after, given its two paths. Any may be NULL. */
const char *sources_subject(const char *source, const char *output);

/* All configure checks count as one source, which has this name. */
#define CONFIGURE_CHECKS_NAME "[configure checks]"

/* The sources of a recording, or their directories, numbered from 1. The number 0 means none. */
struct source_index {
	struct dict names;
	uint32_t *by_process;
};

void source_index_init(struct source_index *index, const struct forest *forest, bool directories);
void source_index_deinit(struct source_index *index);

/* NULL for 0. */
static inline const char *source_index_name(const struct source_index *index, uint32_t number)
{
	return number ? index->names.entries.items[number]->key : NULL;
}
