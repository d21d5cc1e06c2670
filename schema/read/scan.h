/* Quick passes over a private table. Only for the readers in this folder. */
#pragma once

#include "schema/read/db.h"

/* Takes one row, whose values last until it returns. An error ends the scan. */
typedef struct error *db_row_visitor(void *context, sqlite3_value **values);

/*
 * Visits `columns`, a list in SQL, of each row of a table in the order of its rowids. A WHERE
 * clause may follow the name of the table. SQLite calls the visitor from inside its own loop, which
 * on a big table is much quicker than a query.
 */
struct error *db_scan(struct db *db, const char *table, const char *columns, db_row_visitor *visit,
		      void *context);

#define MAX_INTEGER_COLUMNS 64

/* The same for columns of integers, where NULL is UNKNOWN. */
typedef struct error *integer_row_visitor(void *context, const int64_t *values);
struct error *db_scan_integers(struct db *db, const char *table, const char *columns,
			       integer_row_visitor *visit, void *context);

/* The same for `process` or `exec`, from their packed copies where it can. */
struct error *db_scan_packed(struct db *db, const char *table, const char *const *columns,
			     size_t count, integer_row_visitor *visit, void *context);

/*
 * The same for a table whose rows may be batches (see sql/tables.sql): it visits each row that they
 * stand for. `columns` lists the values, then `batch`, then the *_to columns.
 */
struct error *db_scan_batches(struct db *db, const char *table, const char *columns,
			      integer_row_visitor *visit, void *context);

/* Returns a copy that lasts as long as the db, or NULL for NULL. */
const char *db_keep_text(struct db *db, const char *text);

/* The id if it is from 1 to `count` - 1, or else 0. */
static inline uint32_t valid_id(int64_t id, size_t count)
{
	return id > 0 && (uint64_t)id < count ? id : 0;
}
