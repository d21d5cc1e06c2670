/*
 * The SQLite connection to a recording that is being written. After each commit the file alone,
 * without what SQLite keeps beside it, holds everything so far, unless a reader or a full disk
 * prevents that.
 */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

struct live_file {
	sqlite3 *sqlite;
	char *path;
	bool has_log; /* a write-ahead log, which lets readers in without delaying a commit */
	/* Closing a descriptor of a file drops SQLite's locks on it, so these stay open. Or -1. */
	int fd, index_fd;
	int64_t index_bytes; /* the size of the log's index, the -shm file, at the last commit */
};

/*
 * Lays out the schema in the empty or missing file at `path`, or in memory if that is NULL. The
 * path is used as it is, so it may lead through /proc/self/fd. Close the file even after an error.
 */
struct error *live_file_create(struct live_file *file, const char *path);
void live_file_close(struct live_file *file);

/* These two return SQLite's result code. SQLITE_BUSY means that another program holds a lock. */
int live_file_begin(struct live_file *file);
int live_file_commit(struct live_file *file);

/* The connection's last failure. */
RETURNS_NONNULL struct error *live_file_failure(const struct live_file *file);

/* Folds the log into the file for good. Fails while another program has the recording open. */
bool live_file_seal(struct live_file *file);

/* Copies what was committed to the empty file `path`, and goes on there, sealed. */
struct error *live_file_move(struct live_file *file, const char *path);

/* Removes the files that SQLite keeps beside a database in use. */
void remove_side_files(const char *path);
