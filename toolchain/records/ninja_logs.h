/*
 * Reading the two files in which ninja remembers earlier builds. It appends to both, so a later
 * entry for an output replaces an earlier one. Times are nanoseconds since 1970.
 */
#pragma once

#include "base/cursor.h"
#include "base/units.h"
#include "base/vec.h"

#define NINJA_LOG ".ninja_log"
#define NINJA_DEPS ".ninja_deps"

/* A larger file gives no evidence. */
#define NINJA_LOG_MAX_BYTES (64 * MIB)
#define NINJA_DEPS_MAX_BYTES (128 * MIB)

struct ninja_log_entry {
	const char *output; /* as the manifest names it */
	int64_t modified_ns; /* an input that is newer than this makes the step run again */
	uint64_t command_hash;
	uint64_t run; /* when in its build the step began and ended, which tells two runs apart */
};

typedef void ninja_log_visitor(void *context, const struct ninja_log_entry *entry);

/* Visits each entry in order. Returns the log's version, or 0 if that is not one that is known. */
int ninja_log_visit(const char *text, size_t size, ninja_log_visitor *visit, void *context);

/* The inputs that a compiler reported for one output. Paths are indexes in ninja_deps.paths. */
struct ninja_deps_entry {
	uint32_t output;
	int64_t modified_ns; /* of the output */
	struct cursor inputs; /* for ninja_deps_next_input */
};

struct ninja_deps {
	string_vec paths;
	VEC(struct ninja_deps_entry) entries;
};

/* Takes all that comes before any damage. The entries point into `bytes`. */
struct ninja_deps ninja_deps_parse(const void *bytes, size_t size);
void ninja_deps_deinit(struct ninja_deps *deps);

/* Takes the next path from a copy of an entry's `inputs`. Returns false at the end. */
bool ninja_deps_next_input(const struct ninja_deps *deps, struct cursor *inputs, uint32_t *path);
