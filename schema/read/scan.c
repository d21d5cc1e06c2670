/* Scanning a table by means of an aggregate function, which SQLite calls for each row. */
#include "schema/read/scan.h"

#include "base/alloc.h"

/* One of the visitors is set. */
struct scan {
	db_row_visitor *visit_values;
	integer_row_visitor *visit_integers;
	void *context;
	struct error *error;
};

static void visit_row(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct scan *scan = sqlite3_value_pointer(values[0], "scan");
	int64_t integers[MAX_INTEGER_COLUMNS];

	if (!scan) {
		sqlite3_result_error_code(call, SQLITE_MISUSE);
		return;
	}
	if (scan->visit_values) {
		scan->error = scan->visit_values(scan->context, values + 1);
	} else {
		for (int i = 1; i < count && i <= MAX_INTEGER_COLUMNS; i++)
			integers[i - 1] = value_int(values[i]);
		scan->error = scan->visit_integers(scan->context, integers);
	}
	if (scan->error)
		sqlite3_result_error_code(call, SQLITE_ABORT);
}

static void end_rows(sqlite3_context *call)
{
	sqlite3_result_null(call);
}

static struct error *run_scan(struct db *db, const char *table, const char *columns,
			      struct scan *scan)
{
	AUTO_FREE char *sql = xasprintf("SELECT visit_row(?, %s) FROM %s", columns, table);

	/* Fails, to no harm, if the function is defined already and another query is under way. */
	sqlite3_create_function(db_handle(db), "visit_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
				NULL, NULL, visit_row, end_rows);

	AUTO_QUERY struct query query = db_query(db, sql);

	if (query.statement)
		sqlite3_bind_pointer(query.statement, 1, scan, "scan", NULL);
	query_next(&query);
	return scan->error ?: query_error(&query);
}

struct error *db_scan(struct db *db, const char *table, const char *columns, db_row_visitor *visit,
		      void *context)
{
	return run_scan(db, table, columns,
			&(struct scan){ .visit_values = visit, .context = context });
}

struct error *db_scan_integers(struct db *db, const char *table, const char *columns,
			       integer_row_visitor *visit, void *context)
{
	return run_scan(db, table, columns,
			&(struct scan){ .visit_integers = visit, .context = context });
}
