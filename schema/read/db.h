/* Opening a recording to read it, and running queries on it. Nothing here writes to the file. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "schema/rows.h"

#define DEFAULT_RECORDING "run.db"

struct db;

/*
 * Opens a recording, which may be compressed with zstd, lie on read-only media or still be
 * growing. Every query sees it as it was at this call.
 */
struct error *db_open(const char *path, struct db **out);

/* Reads the recording that a connection holds, and takes the connection over. */
struct error *db_adopt(const char *name, sqlite3 *sqlite, struct db **out);

void db_close(struct db *db);
DEFINE_AUTO_PTR(struct db, db_close)
#define AUTO_DB AUTO_PTR(db_close)

/* These last as long as the db. */
const char *db_path(const struct db *db);
const struct run_row *db_run(const struct db *db);
sqlite3 *db_handle(const struct db *db);

/* Whether it is unfinished, and was copied without the -wal file, which may have held more. */
bool db_lacks_log(const struct db *db);

/*
 * A statement and its first failure, so that a loop checks once. Outside schema/, a query names
 * only the public views.
 *
 *	AUTO_QUERY struct query query = db_query(db, "SELECT ... WHERE id > ?");
 *	query_bind_int(&query, 1, first);
 *	while (query_next(&query))
 *		use(query_int(&query, 0));
 *	return query_error(&query);
 */
struct query {
	struct db *db;
	sqlite3_stmt *statement;
	struct error *error;
};

struct query db_query(struct db *db, const char *sql);
void query_deinit(struct query *query);
#define AUTO_QUERY AUTO(query_deinit)

/* Parameters count from 1. Binding one starts the query afresh. */
void query_bind_int(struct query *query, int parameter, int64_t value);
void query_bind_text(struct query *query, int parameter, const char *text);

/* Moves to the next row. Returns false at the end and after a failure. */
bool query_next(struct query *query);

/* Hands over the failure, if there was one. */
struct error *query_error(struct query *query);

static inline int64_t value_int(sqlite3_value *value)
{
	int64_t number = sqlite3_value_int64(value);

	return number || sqlite3_value_type(value) != SQLITE_NULL ? number : UNKNOWN;
}

/* Columns count from 0. NULL gives UNKNOWN, 0 and NULL. Text lasts until the next row. */
static inline int64_t query_int(const struct query *query, int column)
{
	return value_int(sqlite3_column_value(query->statement, column));
}

static inline uint32_t query_id(const struct query *query, int column)
{
	return (uint32_t)sqlite3_column_int64(query->statement, column);
}

static inline const char *query_text(const struct query *query, int column)
{
	return (const char *)sqlite3_column_text(query->statement, column);
}

/*
 * The text behind an id of the string table or of the command table (its cmdline), or NULL. Each
 * is read once and then lasts as long as the db.
 */
const char *db_string(struct db *db, uint32_t string_id);
const char *db_cmdline(struct db *db, uint32_t command_id);

/* The exact arguments of a command, for argv_for_each. A NUL follows the bytes. */
struct argv {
	const char *bytes;
	size_t size;
};

/* Empty if they are not known. They last until the next call. Rising ids are the quickest. */
struct argv db_argv(struct db *db, uint32_t command_id);

/* Hands over the failure of an earlier db_string, db_cmdline or db_argv, if there was one. */
struct error *db_lookup_error(struct db *db);

/* For a report that needs most of them: reads a whole table at once, which is much quicker. */
struct error *db_preload_strings(struct db *db);
struct error *db_preload_cmdlines(struct db *db);

/* The error for rows that no recorder writes. `what` ends the sentence "FILE is damaged: ". */
RETURNS_NONNULL struct error *db_damaged(const struct db *db, const char *what);
