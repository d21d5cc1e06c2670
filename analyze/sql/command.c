/* stackpulse-analyze sql. */
#include "analyze/command.h"
#include "analyze/options.h"
#include "analyze/sql/catalog.h"
#include "analyze/sql/session.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_QUERY_BYTES MIB

/* A table for people is laid out in memory, so an endless one must stop somewhere. */
#define DEFAULT_ROWS 10000

/* The query, and then the recordings. */
struct arguments {
	char **items;
	int count;
};

static error_t take_arguments(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key != ARGP_KEY_ARGS)
		return ARGP_ERR_UNKNOWN;
	*(struct arguments *)state->input = (struct arguments){ state->argv + state->next,
								state->argc - state->next };
	return 0;
}

static const struct argp argp = {
	.parser = take_arguments,
	.args_doc = "[QUERY [DB...]]",
	.doc = "Run a read-only SQL query over one or several recordings. With no query, list the "
	       "views. A QUERY of - is read from standard input.\v"
	       "Examples:\n"
	       "  stackpulse-analyze sql\n"
	       "  stackpulse-analyze sql 'SELECT * FROM tools ORDER BY cpu_ns DESC'\n"
	       "  stackpulse-analyze sql --format csv - monday.db tuesday.db <trend.sql",
};

static struct error *read_query(const char *argument, struct text *sql)
{
	if (strcmp(argument, "-")) {
		text_add(sql, argument);
		return NULL;
	}
	if (!text_read_fd(sql, STDIN_FILENO, MAX_QUERY_BYTES + 1))
		return error_from_errno("cannot read the query");
	if (sql->count > MAX_QUERY_BYTES || strlen(text_string(sql)) != sql->count)
		return error_remedy(error_new("standard input is binary, UTF-16, or over %s",
					      format_size(MAX_QUERY_BYTES).text),
				    "give a query in UTF-8; recordings are named after it");
	return NULL;
}

/* A repeated name gets a number, as in SQLite's own subqueries, or JSON would lose its value. */
static struct table *create_table(sqlite3_stmt *statement)
{
	struct table *table = table_create(NULL);
	AUTO(dict_deinit) struct dict names = {};

	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *name = sqlite3_column_name(statement, i);
		int repeats = dict_at_string(&names, name)->value.number++;
		AUTO_FREE char *unique = repeats ? xasprintf("%s:%d", name, repeats) :
						   xstrdup(name);

		table_add_column(table, (struct column){ unique, COLUMN_RAW });
	}
	return table;
}

static struct error *print_rows(sqlite3_stmt *statement, struct table_output output)
{
	AUTO_TABLE struct table *table = create_table(statement);
	int code = sqlite3_step(statement), columns = sqlite3_column_count(statement);
	int64_t rows = 0;

	if (code == SQLITE_ROW || code == SQLITE_DONE)
		table_stream(table, stdout, output.format);
	for (; code == SQLITE_ROW && (!output.limit || rows < output.limit) && !ferror(stdout);
	     rows++, code = sqlite3_step(statement))
		for (int i = 0; i < columns; i++)
			table_sql_value(table, sqlite3_column_value(statement, i));
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return error_new("the query failed: %s",
				 sqlite3_errmsg(sqlite3_db_handle(statement)));
	table_end_stream(table);
	if (code == SQLITE_ROW && table_format_is_for_people(output.format) && !fflush(stdout))
		program_note("there are more rows; --limit 0 shows all");
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct arguments arguments = {};
	struct options options = options_parse(&argp, &arguments, OPTIONS_OUTPUT | OPTIONS_RULES,
					       argc, argv);
	AUTO(session_deinit) struct session session = { options.rules_path };
	AUTO_TEXT struct text sql = {};

	(void)status;
	if (arguments.count && !access(arguments.items[0], F_OK) &&
	    strcmp(arguments.items[0], "-")) {
		if (arguments.count > 1 || ends_with(arguments.items[0], ".sql"))
			return error_remedy(error_usage("%s is a file, not a query",
							arguments.items[0]),
					    "put the query first, or read it with: sql - <FILE");
		TRY(session_add_recording(&session, arguments.items[0]));
		arguments.count = 0;
	}
	if (!arguments.count) {
		catalog_print();
		return NULL;
	}
	TRY(read_query(arguments.items[0], &sql));
	for (int i = 1; i < arguments.count; i++)
		TRY(session_add_recording(&session, arguments.items[i]));
	if (arguments.count == 1)
		TRY(session_add_recording(&session, DEFAULT_RECORDING));
	TRY(session_prepare(&session, text_string(&sql)));
	return print_rows(session.statement, options_output(&options, DEFAULT_ROWS));
}

COMMAND(sql, "sql", "a read-only query over one or several recordings", 100, run);
