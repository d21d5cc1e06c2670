/* The flags that a step of a build had in only one of two runs. */
#pragma once

#include "analyze/diff/changes.h"

/* Most steps run with the very same arguments, and equal hashes spare parsing those. */
uint64_t flags_hash_command(struct diff *diff, enum side side, uint32_t command_id);

/* Sets the row's flags from the command lines that the step ran on each side. */
struct error *flags_compare(struct diff *diff, const u32_vec *old_command_ids,
			    const u32_vec *new_command_ids, struct change *row);
