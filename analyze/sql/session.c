/*
 * A query of one recording runs on that file. For several, or for run_id, it runs on a scratch
 * database, into which each view is copied when SQLite finds it missing. Attaching the files would
 * be simpler, but SQLite takes only ten, and none that is compressed.
 */
#include "analyze/sql/session.h"

#include <ctype.h>

#include "analyze/phases/totals.h"
#include "analyze/sql/catalog.h"
#include "base/text.h"
#include "tree/gaps.h"

#define MISSING_TABLE "no such table: "

DEFINE_AUTO_PTR(sqlite3_stmt, sqlite3_finalize)
#define AUTO_STATEMENT AUTO_PTR(sqlite3_finalize)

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

static struct error *scratch_failure(sqlite3 *sqlite)
{
	return error_remedy(error_new("cannot fill a temporary table: %s", sqlite3_errmsg(sqlite)),
			    "set SQLITE_TMPDIR to a writable directory with room");
}

/* Makes a temporary table unless it exists, and a statement that adds a row to it. */
static struct error *prepare_insert(sqlite3 *sqlite, const char *table, const char *columns,
				    sqlite3_stmt **insert)
{
	AUTO_FREE char *create = xasprintf("CREATE TEMP TABLE IF NOT EXISTS %s (%s)", table,
					   columns);
	AUTO_TEXT struct text sql = {};

	text_printf(&sql, "INSERT INTO temp.%s VALUES (?", table);
	for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
		text_add(&sql, ", ?");
	text_add(&sql, ")");
	if (sqlite3_exec(sqlite, create, NULL, NULL, NULL) ||
	    sqlite3_prepare_v2(sqlite, sql.items, -1, insert, NULL))
		return scratch_failure(sqlite);
	return NULL;
}

static struct error *insert_row(sqlite3_stmt *insert)
{
	sqlite3_step(insert);
	return sqlite3_reset(insert) ? scratch_failure(sqlite3_db_handle(insert)) : NULL;
}

/* Gives the recording's own connection a temporary table of phases. */
static struct error *add_phases(struct db *db, const char *rules_path)
{
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_PHASES struct phases *phases = NULL;
	AUTO(source_index_deinit) struct source_index sources = {};
	AUTO(phase_totals_deinit) struct phase_totals totals = {};
	AUTO_STATEMENT sqlite3_stmt *insert = NULL;

	TRY(scope_over(db, &(struct filter){}, FOREST_PATHS, &scope));
	TRY(phases_create(scope, rules_path, &phases));
	source_index_init(&sources, scope->forest, false);
	totals = (struct phase_totals){ scope->forest, phases, &sources };
	TRY(phase_totals_collect(scope, &totals));
	TRY(prepare_insert(db_handle(db), PHASES_VIEW, PHASES_VIEW_COLUMNS, &insert));
	vec_for_each(row, &totals.rows) {
		sqlite3_bind_text(insert, 1, scope->forest->tools[row->tool_id], -1, NULL);
		sqlite3_bind_text(insert, 2, source_index_name(&sources, row->source), -1, NULL);
		sqlite3_bind_text(insert, 3, phases_name(phases, row->phase), -1, NULL);
		if (scope_samples_time(scope))
			sqlite3_bind_int64(insert, 4, row->weight);
		sqlite3_bind_int64(insert, 5, row->samples);
		TRY(insert_row(insert));
	}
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
		db_query(db, "SELECT name FROM pragma_table_info(?1) WHERE ?1 = '" PHASES_VIEW "' "
			     "OR ?1 IN (SELECT name FROM sqlite_master WHERE type = 'view' "
			     "UNION SELECT name FROM sqlite_temp_master WHERE type = 'view')");

	query_bind_text(&query, 1, view);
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
		TRY(insert_row(insert));
	}
	return query_error(&query);
}

/* Sets *provided if the table that the query lacks is a view, and is now there. */
static struct error *provide(struct session *session, const char *view, const char *sql,
			     bool *provided)
{
	AUTO_TEXT struct text columns = {};
	AUTO_STATEMENT sqlite3_stmt *insert = NULL;

	*provided = !strcmp(view, PHASES_VIEW);
	for (size_t i = 0; *provided && i < session->recordings.count; i++)
		TRY(add_phases(session->recordings.items[i], session->rules_path));
	if (!session->scratch || !is_plain_name(view))
		return NULL;
	TRY(list_columns(session->recordings.items[0], view, sql, &columns));
	*provided = columns.count;
	if (!*provided)
		return NULL;
	TRY(prepare_insert(session->scratch, view, columns.items, &insert));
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
	for (sqlite3 *sqlite = session->scratch ?: db_handle(session->recordings.items[0]);;) {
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
