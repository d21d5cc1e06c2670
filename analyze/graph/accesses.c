/* Reading the file accesses of a recording. */
#include "analyze/graph/accesses.h"

#include "base/text.h"
#include "schema/integers.h"
#include "toolchain/files.h"

/* Accesses are first listed with a string's id in place of their file, and then renumbered. */
struct reader {
	const struct forest *forest;
	struct accesses *accesses;
	uint32_t next_id; /* the first process whose program is not listed yet */
	int64_t last_string_id;
	bool *used; /* by string id */
	uint32_t *files; /* by string id: 1 + the file, or 0 */
};

static void add_access(struct reader *reader, struct access access, int64_t path_id)
{
	if (path_id <= 0 || path_id > reader->last_string_id)
		return;
	reader->used[path_id] = true;
	access.file = path_id;
	vec_push(&reader->accesses->list, access);
}

/* The kernel opens a program itself, so no capture sees that as a read. */
static void add_programs_until(struct reader *reader, int64_t time_ns)
{
	const struct forest *forest = reader->forest;

	for (; reader->next_id <= forest->process_count; reader->next_id++) {
		const struct process_row *process = &forest->processes[reader->next_id];
		struct access read = { forest_start_ns(process), process->id, .kind = FILE_READ };

		if (read.time_ns > time_ns)
			return;
		if (process->execs)
			add_access(reader, read, process->exe_id);
	}
}

static struct error *read_access(void *context, const int64_t *values)
{
	struct reader *reader = context;
	int64_t time_ns = MAX(values[1], 0), id = values[0], kind = values[3];

	add_programs_until(reader, time_ns);
	if (id > 0 && id <= reader->forest->process_count && kind >= 0 && kind <= FILE_DELETE)
		add_access(reader, (struct access){ time_ns, id, .kind = kind }, values[2]);
	return NULL;
}

/* The same path may have several ids. */
static struct error *read_path(void *context, sqlite3_value **values)
{
	struct reader *reader = context;
	int64_t id = value_int(values[0]);

	if (id <= 0 || id > reader->last_string_id || !reader->used[id])
		return NULL;

	const char *path = (const char *)sqlite3_value_text(values[1]);

	if (path && !file_is_device(path))
		reader->files[id] = dict_at_string(&reader->accesses->paths, path)->index + 1;
	return NULL;
}

struct error *accesses_read(const struct scope *scope, struct accesses *out)
{
	/* The count keeps a damaged id from asking for a vast array. */
	AUTO_QUERY struct query query = db_query(scope->db,
						 "SELECT min((SELECT max(id) FROM string),"
						 " (SELECT count(*) FROM string) * 16 + 65536)");

	*out = (struct accesses){};
	if (!query_next(&query))
		return query_error(&query);

	int64_t last_id = MAX(query_int(&query, 0), 0);
	AUTO_FREE bool *used = xcalloc(last_id + 1, sizeof(*used));
	AUTO_FREE uint32_t *files = xcalloc(last_id + 1, sizeof(*files));
	struct reader reader = { scope->forest, out, 1, last_id, used, files };
	size_t kept = 0;

	TRY(db_scan_integers(scope->db, "file_access", "process_id, time_ns, path_id, access",
			     read_access, &reader));
	add_programs_until(&reader, INT64_MAX);
	TRY(db_scan(scope->db, "string", "id, text", read_path, &reader));
	vec_for_each(access, &out->list) {
		if (!files[access->file])
			continue;
		access->file = files[access->file] - 1;
		out->list.items[kept++] = *access;
	}
	out->list.count = kept;
	return NULL;
}

void accesses_deinit(struct accesses *accesses)
{
	vec_deinit(&accesses->list);
	dict_deinit(&accesses->paths);
}
