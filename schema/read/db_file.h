/* Getting a read-only SQLite connection to a recording, in whatever state its file is. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "base/units.h"

/*
 * A compressed recording may expand to EXPANDED_FREE_BYTES, or to EXPANDED_MAX_RATIO times its size
 * if that is more. Real ones expand less than ten times.
 */
#define EXPANDED_FREE_BYTES (256 * MIB)
#define EXPANDED_MAX_RATIO 200

struct db_file {
	sqlite3 *sqlite;
	void *image; /* the mapped contents of a compressed recording */
	size_t image_size;
	bool lacks_log; /* it was copied without its write-ahead log */
};

/* The error does not name the file. Call db_file_close even after one. */
struct error *db_file_open(const char *path, struct db_file *file);
void db_file_close(struct db_file *file);
