/* Keeping the copies that schema/packed.h describes. A block is copied once its rows have settled.
 */
#pragma once

#include "base/vec.h"
#include "schema/write/store.h"

struct packer_block {
	bool has_copy;
	unsigned int copies; /* made so far; each that was in vain doubles the wait for the next */
	uint64_t changed_in; /* the number of the commit that has its latest change */
};

/* Starts zeroed but for the table's name. */
struct packer {
	const char *table;
	VEC(struct packer_block) blocks;
	uint64_t commits; /* so far */
};

/* Call it for each row that is added or replaced. */
void packer_note_change(struct packer *packer, struct store *store, uint32_t id);

/* Call it when all rows so far are committed. The copies that are due go into the next commit. */
void packer_copy_settled(struct packer *packer, struct store *store);
