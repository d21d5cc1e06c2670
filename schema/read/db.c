/* An open recording: its run row, queries on it, and the texts that rows refer to by id. */
#include "schema/read/db.h"

#include "base/dict.h"
#include "base/text.h"
#include "schema/read/db_file.h"
#include "schema/read/scan.h"
#include "schema/read/upgrade.h"

/* A recorder locks readers out only for the moment that it takes to start or end its log. */
#define BUSY_TIMEOUT_MS 5000

/* Stepping over this many rows is quicker than a new search. */
#define NEARBY_ROWS 8

struct text_cache {
	const char *table, *column;
	struct map by_id;
	struct query lookup; /* prepared when first needed */
	bool complete;
};

struct db {
	char *path;
	struct db_file file;
	struct run_row run;
	struct dict kept_texts;
	struct text_cache strings, cmdlines;
	struct text plain_argv; /* what db_argv last made from a cmdline */
	struct query arguments; /* prepared when first needed */
};

struct error *db_damaged(const struct db *db, const char *what)
{
	return error_remedy(error_new("%s is damaged: %s", db->path, what),
			    "copy it again, or record again");
}

static struct error *last_failure(const struct db *db)
{
	const char *message = sqlite3_errmsg(db->file.sqlite);
	int code = sqlite3_errcode(db->file.sqlite);

	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return db_damaged(db, message);
	return error_new("cannot read %s: %s", db->path, message);
}

static struct error *read_run(struct db *db)
{
	struct run_row *run = &db->run;
	const char **texts[] = {
		&run->run_id,  &run->version, &run->command,   &run->cwd,   &run->started_at,
		&run->host,    &run->kernel,  &run->arch,      &run->state, &run->capture,
		&run->sampler, &run->event,   &run->cpu_model,
	};
	int64_t *figures[] = {
		&run->cpus,
		&run->wall_ns,
		&run->exit_code,
		&run->signal,
		&run->frequency_hz,
		&run->lost_records,
		&run->recorder_cpu_ns,
		&run->command_cpu_ns,
		&run->memory_bytes,
		&run->attached_pid,
		&run->throttled_ns,
		&run->memory_limit_bytes,
		&run->oom_kills,
		&run->started_unix_ns,
	};
	bool *flags[] = { &run->kernel_sampled, &run->files_recorded, &run->off_cpu_recorded };
	AUTO_QUERY struct query query = db_query(
		db, "SELECT run_id, version, command, cwd, started_at, host, kernel, arch, state,"
		    " capture, sampler, event, cpu_model, cpus, wall_ns, exit_code, signal,"
		    " frequency_hz, lost_records, recorder_cpu_ns, command_cpu_ns, memory_bytes,"
		    " attached_pid, throttled_ns, memory_limit_bytes, oom_kills, started_unix_ns,"
		    " kernel_sampled, files_recorded, off_cpu_recorded, cpu_quota FROM recording");
	int column = 0;

	if (!query_next(&query)) {
		TRY(query_error(&query));
		return error_remedy(error_new("%s holds nothing yet", db->path),
				    "an unfinished recording needs its -wal file beside it");
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = dict_intern(&db->kept_texts, query_text(&query, column++));
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		*figures[i] = query_int(&query, column++);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		*flags[i] = query_id(&query, column++);

	double quota = sqlite3_column_double(query.statement, column);

	run->cpu_quota = quota > 0 && quota <= INT32_MAX ? quota : 0;
	return NULL;
}

static struct db *db_create(const char *path)
{
	struct db *db = NEW(struct db);

	db->path = xstrdup(path);
	db->strings = (struct text_cache){ .table = "string", .column = "text" };
	db->cmdlines = (struct text_cache){ .table = "command", .column = "cmdline" };
	return db;
}

static struct error *begin_reading(struct db *db)
{
	sqlite3 *sqlite = db->file.sqlite;

	/* The transaction stays open: its first read fixes what all later ones see. */
	if (sqlite3_exec(sqlite, "BEGIN", NULL, NULL, NULL) || upgrade_connection(sqlite))
		return last_failure(db);
	return read_run(db);
}

struct error *db_adopt(const char *name, sqlite3 *sqlite, struct db **out)
{
	AUTO_DB struct db *db = db_create(name);

	db->file.sqlite = sqlite;
	TRY(begin_reading(db));
	*out = TAKE_PTR(db);
	return NULL;
}

struct error *db_open(const char *path, struct db **out)
{
	AUTO_DB struct db *db = db_create(path);

	TRY(error_context(db_file_open(path, &db->file), "cannot read %s", path));
	sqlite3_busy_timeout(db->file.sqlite, BUSY_TIMEOUT_MS);
	TRY(begin_reading(db));
	*out = TAKE_PTR(db);
	return NULL;
}

static void text_cache_deinit(struct text_cache *cache)
{
	map_for_each(slot, &cache->by_id)
		free(slot->value.pointer);
	map_deinit(&cache->by_id);
	query_deinit(&cache->lookup);
}

void db_close(struct db *db)
{
	text_cache_deinit(&db->strings);
	text_cache_deinit(&db->cmdlines);
	query_deinit(&db->arguments);
	vec_deinit(&db->plain_argv);
	db_file_close(&db->file);
	dict_deinit(&db->kept_texts);
	free(db->path);
	free(db);
}

const char *db_path(const struct db *db)
{
	return db->path;
}

const struct run_row *db_run(const struct db *db)
{
	return &db->run;
}

bool db_lacks_log(const struct db *db)
{
	return db->file.lacks_log && string_equal(db->run.state, "recording");
}

sqlite3 *db_handle(const struct db *db)
{
	return db->file.sqlite;
}

const char *db_keep_text(struct db *db, const char *text)
{
	return dict_intern(&db->kept_texts, text);
}

struct query db_query(struct db *db, const char *sql)
{
	struct query query = { .db = db };

	if (sqlite3_prepare_v2(db->file.sqlite, sql, -1, &query.statement, NULL))
		query.error = last_failure(db);
	return query;
}

void query_deinit(struct query *query)
{
	sqlite3_finalize(TAKE_PTR(query->statement));
	error_destroy(TAKE_PTR(query->error));
}

void query_bind_int(struct query *query, int parameter, int64_t value)
{
	if (!query->statement)
		return;
	sqlite3_reset(query->statement);
	if (known(value))
		sqlite3_bind_int64(query->statement, parameter, value);
	else
		sqlite3_bind_null(query->statement, parameter);
}

void query_bind_text(struct query *query, int parameter, const char *text)
{
	if (!query->statement)
		return;
	sqlite3_reset(query->statement);
	sqlite3_bind_text(query->statement, parameter, text, -1, SQLITE_TRANSIENT);
}

bool query_next(struct query *query)
{
	if (query->error || !query->statement)
		return false;

	int result = sqlite3_step(query->statement);

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		query->error = last_failure(query->db);
	return result == SQLITE_ROW;
}

struct error *query_error(struct query *query)
{
	return TAKE_PTR(query->error);
}

static const char *cached_text(struct db *db, struct text_cache *cache, uint32_t id)
{
	const union map_value *cached = map_find(&cache->by_id, id);

	if (cached || !id || cache->complete)
		return cached ? cached->pointer : NULL;
	if (!cache->lookup.db) {
		AUTO_FREE char *sql = xasprintf("SELECT %s FROM %s WHERE id = ?", cache->column,
						cache->table);

		cache->lookup = db_query(db, sql);
	}
	query_bind_int(&cache->lookup, 1, id);

	char *text = query_next(&cache->lookup) ? xstrdup(query_text(&cache->lookup, 0)) : NULL;

	return map_at(&cache->by_id, id)->pointer = text;
}

const char *db_string(struct db *db, uint32_t string_id)
{
	return cached_text(db, &db->strings, string_id);
}

const char *db_cmdline(struct db *db, uint32_t command_id)
{
	return cached_text(db, &db->cmdlines, command_id);
}

static struct argv split_plain_command(struct text *out, const char *cmdline)
{
	text_truncate(out, 0);
	text_append(out, cmdline, strlen(cmdline) + 1);
	for (char *space = out->items; (space = strchr(space, ' '));)
		*space++ = '\0';
	return (struct argv){ out->items, out->count };
}

/* Callers mostly ask in the table's order, so the query moves on from its last row if it can. */
struct argv db_argv(struct db *db, uint32_t command_id)
{
	struct query *query = &db->arguments;
	int64_t wanted = command_id;

	if (!query->db)
		*query = db_query(
			db,
			"SELECT id, argv_raw, plain, cmdline FROM command WHERE id >= ? ORDER BY id");

	bool on_row = sqlite3_data_count(query->statement);

	if (!on_row || query_int(query, 0) > wanted || query_int(query, 0) < wanted - NEARBY_ROWS) {
		query_bind_int(query, 1, wanted);
		on_row = query_next(query);
	}
	while (on_row && query_int(query, 0) < wanted)
		on_row = query_next(query);
	if (!on_row || query_int(query, 0) != wanted)
		return (struct argv){ "" };

	if (sqlite3_column_type(query->statement, 1) == SQLITE_NULL && query_id(query, 2))
		return split_plain_command(&db->plain_argv, query_text(query, 3) ?: "");

	const char *bytes = query_text(query, 1) ?: "";

	return (struct argv){ bytes, sqlite3_column_bytes(query->statement, 1) };
}

struct error *db_lookup_error(struct db *db)
{
	return query_error(&db->arguments)		?:
		       query_error(&db->strings.lookup) ?:
							  query_error(&db->cmdlines.lookup);
}

static struct error *preload(struct db *db, struct text_cache *cache)
{
	if (cache->complete)
		return NULL;

	AUTO_FREE char *sql = xasprintf("SELECT id, %s FROM %s", cache->column, cache->table);
	AUTO_QUERY struct query query = db_query(db, sql);

	while (query_next(&query)) {
		union map_value *slot = map_at(&cache->by_id, query_id(&query, 0));

		if (!slot->pointer)
			slot->pointer = xstrdup(query_text(&query, 1));
	}
	cache->complete = !query.error;
	return query_error(&query);
}

struct error *db_preload_strings(struct db *db)
{
	return preload(db, &db->strings);
}

struct error *db_preload_cmdlines(struct db *db)
{
	return preload(db, &db->cmdlines);
}
