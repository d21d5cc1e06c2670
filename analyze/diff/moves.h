/* Finding the directories that moved between two runs, from the paths that each of them used. */
#pragma once

#include "analyze/diff/side.h"
#include "base/text.h"

struct move {
	const char *from, *to;
	int64_t votes;
};

/* A zeroed one is empty. */
struct moves {
	struct dict paths[SIDES], directories[SIDES];
	struct dict candidates;
	VEC(struct move) found; /* the best attested first */
};

/* Leaves it empty and ready for use. */
void moves_deinit(struct moves *moves);

/* Returns a copy of the absolute path that lasts as long as `moves`, or NULL for NULL. */
const char *moves_add_path(struct moves *moves, enum side side, const char *path);

/* Call once, after the last path. The directories in which the runs started may be NULL. */
void moves_infer(struct moves *moves, const char *old_cwd, const char *new_cwd);

/* Where a path of the old run lies in the new one. It lasts as long as `moves`. */
const char *moves_follow_path(struct moves *moves, const char *old_path);

/* Appends an argument of the old run, such as -I/old/include, as the new run would spell it. */
void moves_follow_argument(const struct moves *moves, struct text *out, const char *argument);
