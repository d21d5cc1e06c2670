/* Missing dependencies: inputs that a job read before the job that writes them had finished. */
#include "analyze/files/file_uses.h"
#include "toolchain/files.h"

struct file_state {
	uint32_t writer_id; /* the last step so far */
	const struct access *first_write; /* in the whole recording */
	bool updated; /* its first writer also read it */
};

static bool is_exempt(const char *path)
{
	return file_is_early_output(path) || file_is_bookkeeping(path);
}

static uint32_t step_of(const struct steps *steps, const struct access *access)
{
	return steps->places[access->process_id].step_id;
}

static void find_first_writes(const struct steps *steps, const struct accesses *accesses,
			      struct file_state *files)
{
	vec_for_each(access, &accesses->list)
		if (access_writes(access) && !files[access->file].first_write)
			files[access->file].first_write = access;
	vec_for_each(access, &accesses->list) {
		struct file_state *file = &files[access->file];

		file->updated |= file->first_write && access->kind == FILE_READ &&
				 step_of(steps, access) == step_of(steps, file->first_write);
	}
}

/* Returns the step that a read ran ahead of, or 0. */
static uint32_t unfinished_writer(const struct steps *steps, const struct file_state *file,
				  const struct access *read)
{
	uint32_t writer_id = file->writer_id, reader_id = step_of(steps, read);

	if (!writer_id && file->first_write && !file->updated)
		writer_id = step_of(steps, file->first_write);
	if (!writer_id || steps_end_ns(steps, writer_id) <= read->time_ns ||
	    steps->places[writer_id].role == ROLE_SCHEDULER ||
	    steps->places[reader_id].role == ROLE_SCHEDULER)
		return 0;

	uint32_t writer_job = writer_id;

	if (!steps_siblings(steps, &writer_job, &reader_id))
		return 0;
	return steps->places[steps->places[writer_job].parent_id].role == ROLE_SCHEDULER ?
		       writer_id :
		       0;
}

struct table *races_table(const struct steps *steps, const struct accesses *accesses)
{
	static const struct column columns[] = {
		{ "path", COLUMN_PATH },
		{ "read_ns", COLUMN_DURATION, .title = "read at" },
		{ "reader", COLUMN_TEXT, .title = "by" },
		{ "reader_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "finished_ns", COLUMN_DURATION, .title = "finished at" },
		{ "writer", COLUMN_TEXT, .title = "by" },
		{ "writer_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{},
	};
	struct table *table = table_create(columns);
	AUTO_FREE struct file_state *files = xcalloc(accesses_file_count(accesses) + 1,
						     sizeof(*files));
	struct map seen = {};

	find_first_writes(steps, accesses, files);
	vec_for_each(access, &accesses->list) {
		const char *path = accesses_path(accesses, access->file);
		uint32_t step_id = step_of(steps, access);

		if (access_writes(access))
			files[access->file].writer_id = step_id;
		if (access->kind != FILE_READ)
			continue;

		uint32_t writer_id = unfinished_writer(steps, &files[access->file], access);

		if (!writer_id || is_exempt(path) || !access_selected(steps, access) ||
		    map_at(&seen, map_pair(access->file, step_id))->number++)
			continue;

		AUTO_FREE char *reader = steps_command_name(steps, step_id);
		AUTO_FREE char *writer = steps_command_name(steps, writer_id);

		table_text(table, path);
		table_int(table, access->time_ns);
		table_text(table, reader);
		table_int(table, step_id);
		table_int(table, steps_end_ns(steps, writer_id));
		table_text(table, writer);
		table_int(table, writer_id);
	}
	map_deinit(&seen);
	return table;
}
