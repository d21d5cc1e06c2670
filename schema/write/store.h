/*
 * Rows on their way into a recording. They wait in memory, and a commit inserts them all in one
 * short transaction. If that cannot be done, they stay for the next one.
 */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

enum store_table {
	TABLE_RECORDING,
	TABLE_LABEL,
	TABLE_VALUE_TO_MASK,
	TABLE_NOTE,
	TABLE_STRING,
	TABLE_TOOL,
	TABLE_COMMAND,
	TABLE_PROCESS,
	TABLE_EXEC,
	TABLE_PACKED,
	TABLE_THREAD,
	TABLE_MODULE,
	TABLE_FUNCTION,
	TABLE_FRAME,
	TABLE_STACK,
	TABLE_SAMPLE,
	TABLE_WAIT,
	TABLE_WAIT_CAUSE,
	TABLE_CODE_SAMPLE,
	TABLE_SAMPLE_TOTAL,
	TABLE_GAUGE,
	TABLE_COUNTER,
	TABLE_FILE_ACCESS,
	TABLE_FILE_FACT,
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

const char *store_table_name(enum store_table table);

/* With no path, the recording is in memory. */
struct error *store_create(const char *path, struct store **out);
void store_destroy(struct store *store);

/* For reading what was committed. */
sqlite3 *store_connection(const struct store *store);

/* After a last commit, gives the connection to the caller. Only store_destroy may follow. */
sqlite3 *store_take_connection(struct store *store);

/* Adds a row, given as one value for each column of its table, or replaces the one with its id. */
void store_put(struct store *store, enum store_table table, const struct cell *cells, size_t count);

/* Another program's lock on the file is no error: the rows just go on waiting. */
struct error *store_commit(struct store *store);

/* The memory that the waiting rows take. */
size_t store_waiting_bytes(const struct store *store);
void store_drop_waiting(struct store *store);

/* As live_file_seal and live_file_move. Both commit too, and sealing fails if rows still wait. */
bool store_seal(struct store *store);
struct error *store_move(struct store *store, const char *path);
