/* The flags of command lines as a set, without what differs between any two runs. */
#pragma once

#include "analyze/diff/moves.h"
#include "base/dict.h"
#include "schema/read/db.h"

struct flag_set {
	const struct moves *moves; /* from an earlier recording's paths to the later's, or NULL */
	struct dict flags;
};

void flag_set_deinit(struct flag_set *set);
#define AUTO_FLAG_SET AUTO(flag_set_deinit)

/* Files are left out, since steps are matched by those. */
void flag_set_add_command(struct flag_set *set, struct argv arguments);

/*
 * The flags that `others` lacks, to be freed. It is NULL if there are none, or if either set is
 * empty, since a command line was then missed.
 */
char *flag_set_minus(const struct flag_set *set, const struct flag_set *others);
