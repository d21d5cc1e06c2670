/* Which source file each process worked for. */
#pragma once

#include "tree/scope.h"

/*
 * Returns, by process id, the process whose source and output it works on; 0 if there is none.
 * One with no source works for the compiler or linker that started it, but not for an interpreter:
 * a script does not own all that it runs. Any other that has a source or an output is its own
 * owner. The forest needs FOREST_PATHS. The caller frees the array.
 */
uint32_t *steps_find_owners(const struct forest *forest);

/* The process's CPU time, or with --tool the part that it spent as that tool; by process id. */
int64_t *steps_cpu_in_scope(const struct selection *selection);

/* The sources of a recording, or their directories, numbered from 0, which stands for none. */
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
