/* Reading the file accesses of a recording. */
#include "analyze/graph/accesses.h"

#include "base/text.h"
#include "schema/read/tables.h"
#include "toolchain/files.h"

struct reader {
	const struct forest *forest;
	struct accesses *accesses;
	uint32_t next_id; /* the first process whose program is not listed yet */
	uint32_t last_string_id;
	u32_vec path_ids; /* the string id of each access in the list */
	struct path_string {
		bool used; /* by some access */
		bool kept; /* it names a file that a build could make */
		uint32_t file;
	} * strings; /* by string id */
};

static void add_access(struct reader *reader, struct access access, uint32_t path_id)
{
	if (!path_id || path_id > reader->last_string_id)
		return;
	reader->strings[path_id].used = true;
	vec_push(&reader->path_ids, path_id);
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

static void read_access(void *context, const struct file_row *row)
{
	struct reader *reader = context;
	struct access access = { MAX(row->time_ns, 0), row->process_id, .kind = FILE_READ };

	add_programs_until(reader, access.time_ns);
	if (!access.process_id || access.process_id > reader->forest->process_count)
		return;
	/* The new name has the contents of the old one, just as if it had been read and copied. */
	if (row->access == FILE_LINK)
		add_access(reader, access, row->old_path_id);
	access.kind = row->access;
	add_access(reader, access, row->path_id);
}

/* The same path may have several ids. */
static void read_path(void *context, uint32_t id, const char *path)
{
	struct reader *reader = context;

	if (id > reader->last_string_id || !reader->strings[id].used || !path ||
	    file_is_device(path))
		return;
	reader->strings[id].kept = true;
	reader->strings[id].file = dict_at_string(&reader->accesses->paths, path)->index;
}

static void reader_deinit(struct reader *reader)
{
	vec_deinit(&reader->path_ids);
	free(reader->strings);
}

struct error *accesses_read(const struct scope *scope, struct accesses *out)
{
	AUTO(reader_deinit) struct reader reader = { scope->forest, out, .next_id = 1 };

	*out = (struct accesses){};
	TRY(strings_last_id(scope->db, &reader.last_string_id));
	reader.strings = xcalloc((size_t)reader.last_string_id + 1, sizeof(*reader.strings));
	TRY(files_scan(scope->db, read_access, &reader));
	add_programs_until(&reader, INT64_MAX);
	TRY(strings_scan(scope->db, read_path, &reader));
	out->list.count = 0;
	for (size_t i = 0; i < reader.path_ids.count; i++) {
		const struct path_string *string = &reader.strings[reader.path_ids.items[i]];

		if (!string->kept)
			continue;
		out->list.items[i].file = string->file;
		out->list.items[out->list.count++] = out->list.items[i];
	}
	return NULL;
}

void accesses_deinit(struct accesses *accesses)
{
	vec_deinit(&accesses->list);
	dict_deinit(&accesses->paths);
}
