/*
 * Where the recording goes: a folder that is held open, and a name in it. Nobody can lead a later
 * access elsewhere by changing the path. Root follows no link of another user on the way there.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/vec.h"

struct place {
	int folder_fd;
	char *path; /* for people: absolute and without links, as it was when the place was found */
	char *held_path; /* for system calls: through the open folder */
	VEC(struct stat) ancestors; /* the folder and those above it, at that time */
	int64_t found_at_s; /* since the epoch */
};

/* The folder must exist, and the file need not. Call place_deinit even after an error. */
struct error *place_find(const char *path, struct place *place);
void place_deinit(struct place *place);

/* The path as it is now, to be freed. It differs if the folder was moved or deleted. */
char *place_current_path(const struct place *place);

/*
 * Finds the same path anew, and makes the folders that are missing. Root refuses a folder that
 * another user has put there since.
 */
struct error *place_find_again(const struct place *earlier, struct place *place);
