/* The writer's SQLite connection: an always open transaction, inserts, and the first failure. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

enum store_table {
	TABLE_RECORDING,
	TABLE_NOTE,
	TABLE_STRING,
	TABLE_TOOL,
	TABLE_COMMAND,
	TABLE_PROCESS,
	TABLE_EXEC,
	TABLE_THREAD,
	TABLE_MODULE,
	TABLE_FUNCTION,
	TABLE_FRAME,
	TABLE_STACK,
	TABLE_SAMPLE,
	TABLE_WAIT,
	TABLE_CODE_SAMPLE,
	TABLE_SAMPLE_TOTAL,
	TABLE_GAUGE,
	TABLE_COUNTER,
	TABLE_FILE_ACCESS,
	TABLE_COUNT
};

/*
 * One value of a row. It is `real` if that is not 0, or else `bytes` if that is not NULL: a blob if
 * it has a size, and otherwise a string. Failing those it is `number`, where UNKNOWN is NULL.
 */
struct cell {
	int64_t number;
	const char *bytes;
	size_t blob_size;
	double real;
};

struct store;

/* With no path, the recording is in memory. */
struct error *store_create(const char *path, struct store **out);
void store_destroy(struct store *store);

/* After a last commit, gives the connection to the caller. Only store_destroy may follow. */
sqlite3 *store_take_connection(struct store *store);

/* Adds a row, given as one value for each column of tables.sql, or replaces the one with its id. */
void store_put(struct store *store, enum store_table table, const struct cell *cells, size_t count);

/* The same for a row of numbers, several times faster: rows go to SQLite in batches. */
void store_append(struct store *store, enum store_table table, const int64_t *numbers,
		  size_t count);

/* Returns a copy of the first failure, now or earlier. */
struct error *store_commit(struct store *store);

/* Forgets the failure, and all that was not committed. */
void store_roll_back(struct store *store);

/* Copies what was committed to the empty file `path`. Nothing may be added afterwards. */
struct error *store_copy(struct store *store, const char *path);

/* After a commit, folds the write-ahead log into the file. Fails while a reader has it open. */
bool store_seal(struct store *store);
