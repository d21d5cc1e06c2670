/*
 * A query of one recording runs on that file. For several, or for run_id, it runs on a scratch
 * database, into which each view is copied when SQLite finds it missing. Attaching the files would
 * be simpler, but SQLite takes only ten, and none that is compressed.
 */
#include "analyze/sql/session.h"

#include <ctype.h>

#include "analyze/sql/catalog.h"
#include "analyze/sql/computed.h"
#include "analyze/sql/functions.h"
#include "base/dict.h"
#include "base/text.h"
#include "tree/gaps.h"

#define MISSING_TABLE "no such table: "

void session_deinit(struct session *session)
{
	sqlite3_finalize(session->statement);
	sqlite3_close(session->scratch);
	vec_for_each(db, &session->recordings)
		db_close(*db);
	vec_deinit(&session->recordings);
}

struct error *session_add_recording(struct session *session, const char *path)
{
	struct db *db;

	TRY(db_open(path, &db));
	vec_push(&session->recordings, db);
	note_recording_gaps(db);
	return NULL;
}

/* Whether a query may read columns that it does not name. A false alarm only costs time. */
static bool reads_all_columns(const char *sql)
{
	for (const char *star = sql; (star = strchr(star, '*')); star++)
		if (star == sql || star[-1] != '(')
			return true;
	return sql_mentions(sql, "natural");
}

/* Names that come from a file go into SQL only if they are plain. */
static bool is_plain_name(const char *name)
{
	return name && *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")];
}

/* Lists the view's columns that the query may read. Leaves the list empty if there is no view. */
static struct error *list_columns(struct db *db, const char *view, const char *sql,
				  struct text *columns)
{
	AUTO_QUERY struct query query =
		db_query(db, "SELECT name FROM pragma_table_info(?1) WHERE ?2 "
			     "OR ?1 IN (SELECT name FROM sqlite_master WHERE type = 'view' "
			     "UNION SELECT name FROM sqlite_temp_master WHERE type = 'view')");

	query_bind_text(&query, 1, view);
	query_bind_int(&query, 2, computed_view_find(view) != NULL);
	while (query_next(&query)) {
		const char *name = query_text(&query, 0);

		if (!columns->count)
			text_add(columns, "run_id");
		if (is_plain_name(name) && strcmp(name, "run_id") &&
		    (reads_all_columns(sql) || sql_mentions(sql, name)))
			text_printf(columns, ", \"%s\"", name);
	}
	return query_error(&query);
}

static struct error *copy_view(struct db *db, const char *view, const char *columns,
			       sqlite3_stmt *insert)
{
	AUTO_FREE char *sql = xasprintf("SELECT ? AS %s FROM %s", columns, view);
	AUTO_QUERY struct query query = db_query(db, sql);

	query_bind_text(&query, 1, db_run(db)->run_id);
	while (query_next(&query)) {
		for (int i = 0; i < sqlite3_column_count(query.statement); i++)
			sqlite3_bind_value(insert, i + 1, sqlite3_column_value(query.statement, i));
		TRY(scratch_insert(insert));
	}
	return query_error(&query);
}

/* Sets *provided if the table that the query lacks is a view, and is now there. */
static struct error *provide(struct session *session, const char *view, const char *sql,
			     bool *provided)
{
	const struct computed_view *computed = computed_view_find(view);
	AUTO_TEXT struct text columns = {};
	AUTO_STATEMENT sqlite3_stmt *insert = NULL;

	*provided = computed;
	for (size_t i = 0; computed && i < session->recordings.count; i++)
		TRY(computed_view_add(computed, session->recordings.items[i], session->rules_path));
	if (!session->scratch || !is_plain_name(view))
		return NULL;
	TRY(list_columns(session->recordings.items[0], view, sql, &columns));
	*provided = columns.count;
	if (!*provided)
		return NULL;
	TRY(scratch_prepare_insert(session->scratch, view, columns.items, &insert));
	vec_for_each(db, &session->recordings)
		TRY(copy_view(*db, view, columns.items, insert));
	return NULL;
}

/* Refuses what sqlite3_stmt_readonly lets through, although it makes files or changes state. */
static int authorize(void *context, int action, const char *name, const char *argument,
		     const char *database, const char *trigger)
{
	(void)context, (void)argument, (void)database, (void)trigger;
	switch (action) {
	case SQLITE_PRAGMA:
		return strcasecmp(name, "table_info") ? SQLITE_DENY : SQLITE_OK;
	case SQLITE_ATTACH:
	case SQLITE_DETACH:
	case SQLITE_SAVEPOINT:
	case SQLITE_TRANSACTION:
		return SQLITE_DENY;
	default:
		return SQLITE_OK;
	}
}

static int prepare_user_sql(sqlite3 *sqlite, const char **sql, sqlite3_stmt **statement,
			    char **message)
{
	sqlite3_set_authorizer(sqlite, authorize, NULL);

	int code = sqlite3_prepare_v2(sqlite, *sql, -1, statement, sql);

	*message = xstrdup(sqlite3_errmsg(sqlite));
	sqlite3_set_authorizer(sqlite, NULL, NULL);
	return code;
}

static struct error *refuse_change(void)
{
	return error_remedy(error_new("sql only reads, and this is not a query"),
			    "use SELECT; to change a recording, open a copy with sqlite3");
}

static struct error *check_statement(sqlite3 *sqlite, sqlite3_stmt *statement, const char *rest)
{
	AUTO_STATEMENT sqlite3_stmt *next = NULL;
	AUTO_FREE char *message = NULL;

	if (!statement)
		return error_remedy(error_usage("the query is empty"),
				    "sql with no query lists the views and some examples");
	if (!sqlite3_stmt_readonly(statement) || !sqlite3_column_count(statement))
		return refuse_change();
	if (prepare_user_sql(sqlite, &rest, &next, &message) || next)
		return error_usage("sql takes one statement, but more follows the semicolon");
	return NULL;
}

static char *lowered(const char *name)
{
	char *copy = xstrdup(name);

	for (char *at = copy; *at; at++)
		*at = tolower((unsigned char)*at);
	return copy;
}

struct error *session_prepare(struct session *session, const char *sql)
{
	AUTO(dict_deinit) struct dict tried = {};

	if (session->recordings.count > 1 || sql_mentions(sql, "run_id"))
		if (sqlite3_open(":memory:", &session->scratch) ||
		    sqlite3_exec(session->scratch, "BEGIN", NULL, NULL, NULL))
			return scratch_failure(session->scratch);

	sqlite3 *sqlite = session->scratch ?: db_handle(session->recordings.items[0]);

	sql_add_functions(sqlite);
	for (;;) {
		AUTO_FREE char *message = NULL;
		const char *rest = sql;
		int code = prepare_user_sql(sqlite, &rest, &session->statement, &message);
		bool provided = false;

		if (!code)
			return check_statement(sqlite, session->statement, rest);
		if (code == SQLITE_AUTH || starts_with(message, "cannot modify "))
			return refuse_change();
		if (starts_with(message, MISSING_TABLE)) {
			AUTO_FREE char *view = lowered(message + strlen(MISSING_TABLE));

			if (!dict_at_string(&tried, view)->value.number++)
				TRY(provide(session, view, sql, &provided));
		}
		if (!provided)
			return catalog_suggest(error_new("bad query: %s", message), message, sql);
	}
}
