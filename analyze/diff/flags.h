/* The flags that a step of a build had in only one of two runs. */
#pragma once

#include "analyze/diff/changes.h"

/* Most steps run with the very same arguments, and equal hashes spare parsing those. */
uint64_t flags_hash_command(struct diff *diff, enum side side, uint32_t command_id);

/* Sets the row's flags from the command lines that the step ran on each side. */
struct error *flags_compare(struct diff *diff, const u32_vec *old_command_ids,
			    const u32_vec *new_command_ids, struct change *row);

/* "-O0 -> -O2", "added -g" or "removed -g"; "" if no flag changed. The caller frees it. */
char *flags_describe(const struct change *row);

/* What a step is told, apart from its files. */
enum setting { SETTING_FLAGS, SETTING_ENVIRONMENT, SETTINGS };

/* The steps whose flags, or whose environments, changed in the same way. */
struct step_group {
	const char *change; /* it lasts as long as the diff */
	int64_t steps, cost[SIDES];
	int64_t grown_steps; /* those that cost at least a tenth more than before */
};

typedef VEC(struct step_group) step_group_vec;

/* Takes changes by source, and puts the greatest difference first. The caller frees the array. */
step_group_vec group_steps(struct diff *diff, const struct changes *steps, enum setting setting);
