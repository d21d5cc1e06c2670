/* The executable mappings of one process. */
#pragma once

#include "tracer/module/file.h"

struct address_space;

struct mapping {
	uint64_t start, end, file_offset;
	struct pinned_file *file; /* NULL for anonymous memory */
};

struct address_space *address_space_create(void);

/* Takes constant time: the two share their mappings until one of them changes. */
struct address_space *address_space_copy(const struct address_space *space);

/* Accepts NULL. */
void address_space_destroy(struct address_space *space);
DEFINE_AUTO_PTR(struct address_space, address_space_destroy)

/* Puts the mapping over whatever was there, and takes over its `pinned` reference. */
void address_space_map(struct address_space *space, const struct mapped_file *mapped);

/* Two spaces, or one at two times, have the same mappings if this is equal. It is never 0. */
uint64_t address_space_version(const struct address_space *space);

/* Returns the mapping that holds the address, valid until the space changes, or NULL. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
