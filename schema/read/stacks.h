/* The stacks of a recording in memory, and a fast pass over its samples. */
#pragma once

#include "base/dict.h"
#include "schema/read/db.h"

struct stack_node {
	uint32_t parent_id; /* the caller, always below the node's own id; 0 at a root */
	uint32_t frame_id;
};

struct stack_function {
	const char *name; /* NULL if not known; equal names are equal pointers */
	uint32_t module_id;
	uint32_t merged_id; /* the first function with the same name and module path */
};

struct stack_module {
	const char *path, *build_id; /* NULL if not known; equal strings are equal pointers */
};

/*
 * Each array is indexed by id, and its item 0 stands for "not known". Every id in them is a valid
 * index, however damaged the file, so a walk to the root always ends. A frame's file_id is for
 * db_string.
 */
struct stacks {
	VEC(struct stack_node) nodes;
	VEC(struct frame_row) frames;
	VEC(struct stack_function) functions;
	VEC(struct stack_module) modules;
	struct dict names;
};

struct error *stacks_load(struct db *db, struct stacks **out);
void stacks_destroy(struct stacks *stacks);
DEFINE_AUTO_PTR(struct stacks, stacks_destroy)
#define AUTO_STACKS AUTO_PTR(stacks_destroy)

/* Declares `id` as each node from the leaf to the root. */
#define stack_for_each(id, stacks, leaf_id) \
	for (uint32_t id = (leaf_id); id; id = (stacks)->nodes.items[id].parent_id)

static inline const struct frame_row *stacks_frame(const struct stacks *stacks, uint32_t stack_id)
{
	return &stacks->frames.items[stacks->nodes.items[stack_id].frame_id];
}

/* The merged id of the node's function. */
static inline uint32_t stacks_function_id(const struct stacks *stacks, uint32_t stack_id)
{
	return stacks->functions.items[stacks_frame(stacks, stack_id)->function_id].merged_id;
}

#define UNKNOWN_NAME "[unknown]"

/* Never NULL. */
static inline const char *stacks_function_name(const struct stacks *stacks, uint32_t function_id)
{
	return stacks->functions.items[function_id].name ?: UNKNOWN_NAME;
}

/* The path of the function's module, or NULL. */
static inline const char *stacks_function_module(const struct stacks *stacks, uint32_t function_id)
{
	return stacks->modules.items[stacks->functions.items[function_id].module_id].path;
}

enum sample_table { TABLE_OF_SAMPLES, TABLE_OF_WAITS, TABLE_OF_CODE_SAMPLES };

/* Whether the table has a row. */
bool samples_exist(struct db *db, enum sample_table table);

typedef void sample_visitor(void *context, const struct sample_row *sample);

/*
 * Visits each row, in time order but for code samples. Its stack_id is a valid index of `stacks` (0
 * if that is NULL), its stack_end is valid, and the weights are not negative and add up without
 * overflow. The other ids are as the file has them.
 */
struct error *stacks_scan(struct db *db, const struct stacks *stacks, enum sample_table table,
			  sample_visitor *visit, void *context);
