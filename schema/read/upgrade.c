/*
 * SQLite looks a name up among the connection's temporary objects before it looks in the file. So
 * an empty temporary table stands in for a table that the file lacks, a temporary view widens one
 * that lacks columns, and this release's views hide those of the file.
 */
#include "schema/read/upgrade.h"

#include "base/text.h"
#include "schema/sql/sql.h"

static const char create[] = "\nCREATE ";

/*
 * Run while every table of the newest format exists as a temporary one. For each of them that the
 * file has too, this gives the SQL that lets the file's rows show. A column that cannot be NULL is
 * not made up, so that reading it fails.
 */
static const char uncover_tables_sql[] =
	"SELECT 'DROP TABLE temp.' || t.name || ';' || CASE WHEN count(old.name) = count(*) THEN ''"
	"  ELSE printf('CREATE TEMP VIEW %s AS SELECT *, %s FROM main.%s;', t.name,"
	"    group_concat(CASE WHEN old.name NOTNULL THEN NULL WHEN new.[notnull] THEN new.name"
	"      ELSE 'NULL AS ' || new.name END), t.name) END "
	"FROM sqlite_temp_master t, pragma_table_info(t.name, 'temp') new "
	"LEFT JOIN pragma_table_info(t.name, 'main') old ON old.name = new.name "
	"GROUP BY t.name HAVING count(old.name)";

/* Fails if the file lacks a table that its own views use: it is then damaged, not old. */
static const char check_own_views_sql[] =
	"SELECT count(*) FROM sqlite_temp_master v, pragma_table_info(v.name, 'main')";

static int create_temporary(sqlite3 *sqlite, const char *statements)
{
	AUTO_TEXT struct text sql = {};

	for (const char *next; (next = strstr(statements, create));
	     statements = next + strlen(create)) {
		text_append(&sql, statements, next - statements);
		text_add(&sql, "\nCREATE TEMP ");
	}
	text_add(&sql, statements);
	return sqlite3_exec(sqlite, sql.items, NULL, NULL, NULL);
}

static int collect_sql(void *sql, int count, char **row, char **titles)
{
	(void)count, (void)titles;
	text_add(sql, row[0]);
	return 0;
}

static int count_if_current(void *current, int count, char **row, char **titles)
{
	const char *found = strstr(schema_tables_sql, row[0]) ?: strstr(schema_views_sql, row[0]);

	(void)count, (void)titles;
	*(size_t *)current += found && found[strlen(row[0])] == ';';
	return 0;
}

static size_t count_statements(const char *statements)
{
	size_t count = 0;

	for (; (statements = strstr(statements, create)); statements++)
		count++;
	return count;
}

/* Whether the file has each of our tables and views, word for word. That saves milliseconds. */
static bool is_current(sqlite3 *sqlite)
{
	size_t current = 0;

	sqlite3_exec(sqlite, "SELECT sql FROM sqlite_master WHERE sql NOTNULL", count_if_current,
		     &current, NULL);
	return current == count_statements(schema_tables_sql) + count_statements(schema_views_sql);
}

int upgrade_connection(sqlite3 *sqlite)
{
	AUTO_TEXT struct text uncover = {};

	if (is_current(sqlite))
		return SQLITE_OK;
	return create_temporary(sqlite, schema_tables_sql)				     ?:
		       sqlite3_exec(sqlite, uncover_tables_sql, collect_sql, &uncover, NULL) ?:
		       sqlite3_exec(sqlite, text_string(&uncover), NULL, NULL, NULL)	     ?:
		       create_temporary(sqlite, schema_views_sql)			     ?:
		       sqlite3_exec(sqlite, check_own_views_sql, NULL, NULL, NULL);
}
