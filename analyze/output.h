/* Where a command writes a document: the file named by -o, or standard output. */
#pragma once

#include "schema/read/db.h"

struct output {
	FILE *stream;
	const char *path; /* borrowed; NULL for standard output */
};

/* A `path` of NULL or "-" is standard output. It refuses to replace the recording itself. */
struct error *output_open(const char *path, const struct db *db, struct output *out);

/*
 * Closes it, and returns `error`, or if that is NULL any failure to write. After either, no part of
 * a document is left in a file.
 */
struct error *output_finish(struct output *output, struct error *error);
