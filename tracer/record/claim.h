/* Taking over the output path without losing what is there. */
#pragma once

#include "base/error.h"

struct claim {
	int fd; /* of the new file, which is locked against other recorders while this is open */
	bool kept_recording;
};

/*
 * Creates an empty file of mode 0600 at `path`. A recording that was there becomes PATH.old. Any
 * other file is refused, unless it is empty or `force` is set.
 */
struct error *claim_path(const char *path, bool force, struct claim *claim);

/* Removes the new file, and puts the earlier recording back. */
void claim_give_back(const char *path, const struct claim *claim);

/* Removes the files that SQLite keeps beside a database in use. */
void remove_side_files(const char *path);

/* Whether `path` still names the open file. */
bool path_names_file(const char *path, int fd);
