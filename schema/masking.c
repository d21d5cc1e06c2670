/* Masking with SQL: functions that give the masked value, or NULL for one that needs no mask. */
#include "schema/masking.h"

#include "base/escape.h"
#include "schema/argv_json.h"

/* Readers compare these with fixed words, or parse them. */
#define OWN_WORDS                                                                              \
	"('recording.run_id', 'recording.version', 'recording.started_at', 'recording.state'," \
	" 'recording.capture', 'recording.sampler', 'recording.event', 'module.build_id',"     \
	" 'module.symbols', 'note.kind')"

#define TEXT_COLUMNS                                                         \
	" FROM main.sqlite_master t, pragma_table_info(t.name, 'main') c"    \
	" WHERE t.type = 'table' AND c.type = 'TEXT' AND t.name != 'packed'" \
	" AND t.name || '.' || c.name NOT IN " OWN_WORDS

/*
 * Both below are made from this list of places: a table, a column, and an expression for its masked
 * value. Where a command has its exact arguments, its other two forms are made anew from them.
 */
#define PLACES                                                                           \
	"WITH place (name, field, masked) AS (SELECT t.name, c.name, printf(CASE t.name" \
	"  WHEN 'command' THEN 'CASE WHEN argv_raw ISNULL THEN masked(\"%w\") END'"      \
	"  WHEN 'label' THEN CASE c.name WHEN 'value' THEN 'masked(\"%w\", name)'"       \
	"    ELSE 'masked(\"%w\")' END"                                                  \
	"  ELSE 'masked(\"%w\")' END, c.name)" TEXT_COLUMNS ") "

static const char searches_sql[] = PLACES
	"SELECT printf('SELECT count(%s)%s FROM main.\"%w\";', group_concat(masked, ') + count('),"
	"  CASE name WHEN 'command' THEN ' + count(masked_arguments(argv_raw))' END, name)"
	"  FROM place GROUP BY name"
	" UNION ALL SELECT 'SELECT count(add_secret(value)) FROM main.value_to_mask;'"
	"  FROM main.sqlite_master WHERE name = 'value_to_mask'";

static const char updates_sql[] = PLACES
	"SELECT printf('UPDATE OR REPLACE main.\"%w\" SET \"%w\" = %s WHERE %s NOTNULL;',"
	"  name, field, masked, masked) FROM place"
	" UNION ALL SELECT 'UPDATE main.command SET argv_raw = masked_arguments(argv_raw),"
	"  cmdline = as_cmdline(masked_arguments(argv_raw)),"
	"  argv = as_json(masked_arguments(argv_raw)) WHERE masked_arguments(argv_raw) NOTNULL;'"
	" UNION ALL SELECT 'DELETE FROM main.value_to_mask;' FROM main.sqlite_master WHERE name = 'value_to_mask'";

int masking_columns(sqlite3 *sqlite, const char *table, uint64_t *columns)
{
	sqlite3_stmt *query;
	int result = sqlite3_prepare_v2(sqlite, "SELECT c.cid" TEXT_COLUMNS " AND t.name = ?", -1,
					&query, NULL);

	if (result)
		return result;
	sqlite3_bind_text(query, 1, table, -1, SQLITE_STATIC);
	while (sqlite3_step(query) == SQLITE_ROW)
		*columns |= UINT64_C(1) << sqlite3_column_int(query, 0) % 64;
	return sqlite3_finalize(query);
}

/* A blob is given a NUL after its end too. */
static const char *bytes_of(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value);
}

static void sql_masked(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *text = bytes_of(values[0]), *name = count > 1 ? bytes_of(values[1]) : NULL;
	struct secrets *secrets = sqlite3_user_data(context);
	AUTO_TEXT struct text masked = {};

	if (text && (name ? secrets_mask_value(secrets, name, text, &masked) :
			    secrets_mask_text(secrets, text, &masked)))
		sqlite3_result_text(context, text_take(&masked), -1, free);
}

static void sql_masked_arguments(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *argv_raw = bytes_of(values[0]);
	AUTO_TEXT struct text masked = {};

	(void)count;
	if (argv_raw && secrets_mask_arguments(sqlite3_user_data(context), argv_raw,
					       sqlite3_value_bytes(values[0]), &masked))
		sqlite3_result_blob64(context, masked.items, masked.count, SQLITE_TRANSIENT);
}

static void sql_as_cmdline(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *argv_raw = bytes_of(values[0]) ?: "";
	struct text cmdline = {};

	(void)count;
	escape_shell_command(&cmdline, argv_raw, sqlite3_value_bytes(values[0]));
	sqlite3_result_text(context, text_take(&cmdline), -1, free);
}

static void sql_as_json(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *argv_raw = bytes_of(values[0]) ?: "";

	(void)count;
	sqlite3_result_text(context, argv_as_json(argv_raw, sqlite3_value_bytes(values[0])), -1,
			    free);
}

static void sql_add_secret(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *value = bytes_of(values[0]) ?: "";

	(void)count;
	secrets_add_value(sqlite3_user_data(context), value, strlen(value));
	sqlite3_result_int(context, true);
}

static int define_functions(sqlite3 *sqlite, struct secrets *secrets)
{
	static const struct {
		const char *name;
		int arguments;
		void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
	} functions[] = {
		{ "masked", 1, sql_masked },
		{ "masked", 2, sql_masked },
		{ "masked_arguments", 1, sql_masked_arguments },
		{ "as_cmdline", 1, sql_as_cmdline },
		{ "as_json", 1, sql_as_json },
		{ "add_secret", 1, sql_add_secret },
	};
	int result = SQLITE_OK;

	for (size_t i = 0; !result && i < ARRAY_SIZE(functions); i++)
		result = sqlite3_create_function(sqlite, functions[i].name, functions[i].arguments,
						 SQLITE_UTF8, secrets,
						 secrets ? functions[i].call : NULL, NULL, NULL);
	return result;
}

static int collect_sql(void *sql, int count, char **row, char **titles)
{
	(void)count, (void)titles;
	text_add(sql, row[0]);
	return 0;
}

static int note_if_counted(void *found, int count, char **row, char **titles)
{
	(void)count, (void)titles;
	*(bool *)found |= !string_equal(row[0], "0");
	return 0;
}

/* Runs the statements that a query gives. */
static int run_generated(sqlite3 *sqlite, const char *query, struct secrets *secrets, bool *found)
{
	AUTO_TEXT struct text sql = {};
	int result = define_functions(sqlite, secrets)				  ?:
			     sqlite3_exec(sqlite, query, collect_sql, &sql, NULL) ?:
			     sqlite3_exec(sqlite, text_string(&sql), note_if_counted, found, NULL);

	/* After a failure they stay, since removing them would clear its message. */
	return result ?: define_functions(sqlite, NULL);
}

int masking_search(sqlite3 *sqlite, struct secrets *secrets, bool *found)
{
	*found = false;
	return run_generated(sqlite, searches_sql, secrets, found);
}

int masking_update(sqlite3 *sqlite, struct secrets *secrets)
{
	/* A recording has no triggers, and one that somebody has added could copy the old text. */
	sqlite3_db_config(sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	return run_generated(sqlite, updates_sql, secrets, &(bool){ false });
}

int masking_apply(sqlite3 *sqlite, struct secrets *secrets)
{
	int result = masking_update(sqlite, secrets);

	/* The second try is for a machine with no room for a temporary file. */
	if (result || !sqlite3_exec(sqlite, "VACUUM", NULL, NULL, NULL))
		return result;
	return sqlite3_exec(sqlite, "PRAGMA temp_store = MEMORY; VACUUM", NULL, NULL, NULL);
}
