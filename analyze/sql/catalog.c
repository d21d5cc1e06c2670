/* The names of the schema, read from an empty database in memory. */
#include "analyze/sql/catalog.h"

#include <ctype.h>
#include <sqlite3.h>

#include "analyze/sql/computed.h"
#include "analyze/sql/functions.h"
#include "base/suggest.h"
#include "base/terminal.h"
#include "schema/sql/sql.h"

#define LIST_WIDTH 80
#define NAME_WIDTH 14

static const char examples[] =
	"Times are nanoseconds. Every view also has run_id, which tells recordings apart.\n"
	"TEXT REGEXP PATTERN and the aggregate median(X) are added to SQLite's functions.\n"
	"\n"
	"Examples:\n"
	"  stackpulse-analyze sql 'SELECT tool, cpu_ns / 1e9 FROM tools ORDER BY 2 DESC'\n"
	"  stackpulse-analyze sql 'SELECT cmdline FROM processes WHERE exit_code != 0'\n"
	"  stackpulse-analyze sql \"SELECT source, cpu_ns FROM phases WHERE phase = 'gc'\"\n"
	"  stackpulse-analyze sql 'SELECT target, median(cpu_ns) FROM steps GROUP BY 1'\n"
	"  stackpulse-analyze sql 'SELECT run_id, sum(cpu_ns) FROM tools GROUP BY 1' *.db\n";

DEFINE_AUTO_PTR(sqlite3, sqlite3_close)

/* Calls `visit` with the two columns of each row. */
static void query_schema(const char *sql, sqlite3_callback visit, void *context)
{
	AUTO_PTR(sqlite3_close) sqlite3 *sqlite = NULL;

	sqlite3_open(":memory:", &sqlite);
	sql_add_functions(sqlite);
	sqlite3_exec(sqlite, schema_tables_sql, NULL, NULL, NULL);
	sqlite3_exec(sqlite, schema_views_sql, NULL, NULL, NULL);
	for (const struct computed_view *view = computed_views; view->name; view++) {
		AUTO_FREE char *create = xasprintf("CREATE TABLE %s_rows (%s); "
						   "CREATE VIEW %s AS SELECT * FROM %s_rows",
						   view->name, view->columns, view->name,
						   view->name);

		sqlite3_exec(sqlite, create, NULL, NULL, NULL);
	}
	sqlite3_exec(sqlite, sql, visit, context, NULL);
}

#define VIEWS_AND_COLUMNS                                                          \
	"SELECT v.name, c.name FROM sqlite_master v, pragma_table_info(v.name) c " \
	"WHERE v.type = 'view' ORDER BY v.rowid, c.cid"

struct listing {
	char *view;
	int column; /* of the screen */
};

static int list_column(void *context, int count, char **row, char **titles)
{
	struct listing *listing = context;

	(void)count, (void)titles;
	if (!string_equal(listing->view, row[0])) {
		free(listing->view);
		listing->view = xstrdup(row[0]);
		listing->column = printf("\n  %-*s", NAME_WIDTH - 2, row[0]) - 1;
	} else if (listing->column + strlen(row[1]) >= LIST_WIDTH) {
		listing->column = printf("\n%*s", NAME_WIDTH, "") - 1;
	}
	listing->column += printf(" %s", row[1]);
	return 0;
}

void catalog_print(void)
{
	struct listing listing = {};

	fputs("Views and their columns:", stdout);
	query_schema(VIEWS_AND_COLUMNS, list_column, &listing);
	printf("\n\n%s", examples);
	free(listing.view);
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

bool sql_mentions(const char *sql, const char *name)
{
	for (const char *at = sql; *name && (at = strcasestr(at, name)); at++)
		if ((at == sql || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(name)]))
			return true;
	return false;
}

struct search {
	const char *sql;
	struct suggestions near;
	struct text homes; /* the other views that have the very column */
};

/* A row is a name, after the view that it is a column of, if it is one. */
static int consider_name(void *context, int count, char **row, char **titles)
{
	struct search *search = context;
	bool exact = !strcasecmp(row[1], search->near.wanted);

	(void)count, (void)titles;
	if (row[0] && exact)
		text_printf(&search->homes, "%s%s", search->homes.count ? ", " : "", row[0]);
	else if (!row[0] || sql_mentions(search->sql, row[0]))
		suggest_consider(&search->near, row[1]);
	return 0;
}

struct error *catalog_suggest(struct error *error, const char *message, const char *sql)
{
	static const struct {
		const char *complaint, *names;
	} kinds[] = {
		{ "no such table: ", "SELECT NULL, name FROM sqlite_master WHERE type = 'view'" },
		{ "no such column: ", VIEWS_AND_COLUMNS },
		{ "no such function: ", "SELECT NULL, name FROM pragma_function_list" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!starts_with(message, kinds[i].complaint))
			continue;

		const char *name = message + strlen(kinds[i].complaint), *dot = strrchr(name, '.');
		struct search search = { sql, { .wanted = dot ? dot + 1 : name } };

		query_schema(kinds[i].names, consider_name, &search);
		error_remedy(error, "sql with no query lists the views and their columns");
		if (search.homes.count)
			error_remedy(error, "%s is a column of %s", search.near.wanted,
				     search.homes.items);
		vec_deinit(&search.homes);
		return suggest_remedy(&search.near, error);
	}
	return error;
}
