/* Who wrote and read each file, and what touching it would cost. */
#include "analyze/files/file_uses.h"

#include "analyze/files/rebuilds.h"
#include "base/path.h"
#include "base/suggest.h"
#include "toolchain/files.h"

struct file {
	const char *path;
	uint32_t writer_id; /* the last step that wrote it */
	u32_vec reader_ids; /* the other steps and drivers that read it */
	struct rebuild rebuild;
	bool selected, deleted;
};

static void find_readers(const struct steps *steps, const struct accesses *accesses,
			 struct file *files)
{
	vec_for_each(access, &accesses->list) {
		struct file *file = &files[access->file];
		uint32_t id = steps->places[access->process_id].step_id;

		if (access->kind == FILE_READ && id != file->writer_id &&
		    access_selected(steps, access))
			vec_push(&file->reader_ids, id);
	}
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A file counts a step once, however many of its processes read it. */
static void drop_duplicates(u32_vec *ids)
{
	size_t kept = 0;

	vec_sort(ids, compare_ids);
	vec_for_each(id, ids)
		if (!kept || *id != ids->items[kept - 1])
			ids->items[kept++] = *id;
	ids->count = kept;
}

static void find_writers(const struct steps *steps, const struct accesses *accesses,
			 struct file *files)
{
	vec_for_each(access, &accesses->list) {
		struct file *file = &files[access->file];

		file->selected |= access_selected(steps, access);
		if (access->kind != FILE_READ)
			file->deleted = access->kind == FILE_DELETE;
		if (access_writes(access))
			file->writer_id = steps->places[access->process_id].step_id;
	}
}

static bool is_chosen(const struct steps *steps, const struct file *file, struct file_choice choice)
{
	if (!file->selected || file->deleted || (choice.headers && !file_is_header(file->path)))
		return false;
	return choice.system || file->writer_id ||
	       path_below(steps->scope->run->cwd, file->path) != file->path ||
	       !file_is_system(file->path);
}

static int compare_cost(const void *a, const void *b)
{
	const struct file *left = a, *right = b;

	return COMPARE(right->rebuild.cpu_ns, left->rebuild.cpu_ns) ?:
								      strcmp(left->path, right->path);
}

struct table *files_table(const struct steps *steps, const struct accesses *accesses,
			  struct file_choice choice)
{
	static const struct column columns[] = {
		{ "cpu_ns", COLUMN_DURATION, .title = "cost" },
		{ "cpu_percent", COLUMN_PERCENT },
		{ "readers", COLUMN_COUNT },
		{ "jobs", COLUMN_COUNT },
		{ "path", COLUMN_PATH },
		{ "writer", COLUMN_TEXT, .title = "written by" },
		{ "writer_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{},
	};
	struct table *table = table_create(columns);
	size_t count = accesses_file_count(accesses);
	AUTO_FREE struct file *files = xcalloc(count + 1, sizeof(*files));
	AUTO_VEC VEC(struct file) shown = {};
	AUTO_PTR(rebuilds_destroy) struct rebuilds *rebuilds = rebuilds_create(steps, accesses);

	find_writers(steps, accesses, files);
	find_readers(steps, accesses, files);
	for (struct file *file = files; file < files + count; file++) {
		file->path = accesses_path(accesses, file - files);
		if (is_chosen(steps, file, choice)) {
			drop_duplicates(&file->reader_ids);
			file->rebuild = rebuilds_from(rebuilds, &file->reader_ids);
			vec_push(&shown, *file);
		}
	}
	vec_sort(&shown, compare_cost);
	vec_for_each(file, &shown) {
		bool printed = !choice.limit || file - shown.items < choice.limit;
		AUTO_FREE char *writer = printed && file->writer_id ?
						 steps_command_name(steps, file->writer_id) :
						 NULL;

		table_int(table, file->rebuild.cpu_ns);
		table_percent(table, file->rebuild.cpu_ns, steps->places[0].cpu_ns);
		table_int(table, file->reader_ids.count);
		table_int(table, file->rebuild.jobs);
		table_text(table, file->path);
		table_text(table, writer);
		table_int(table, file->writer_id ?: UNKNOWN);
	}
	for (size_t i = 0; i < count; i++)
		vec_deinit(&files[i].reader_ids);
	return table;
}

/* A relative path names the file below the command's directory, or failing that, any. */
static struct error *match_files(const struct steps *steps, const struct accesses *accesses,
				 const char *path, bool *matches)
{
	AUTO_FREE char *whole = path_absolute(steps->scope->run->cwd, path);
	AUTO_FREE char *ending = xasprintf("/%s", path);
	const struct dict_entry *exact = whole ? dict_find_string(&accesses->paths, whole) : NULL;
	struct suggestions near = { .wanted = path_base(path) };
	bool any = false;

	for (size_t i = 0; i < accesses_file_count(accesses); i++) {
		matches[i] = exact ? i == exact->index :
				     ends_with(accesses_path(accesses, i), ending);
		any |= matches[i];
	}
	if (any)
		return NULL;
	for (size_t i = 0; i < accesses_file_count(accesses); i++)
		suggest_consider(&near, path_base(accesses_path(accesses, i)));
	return suggest_remedy(&near,
			      error_remedy(error_new("no process opened a file named '%s'", path),
					   "without --file, the report lists the files"));
}

struct error *file_accesses_table(const struct steps *steps, const struct accesses *accesses,
				  const char *path, struct table **out)
{
	static const char *const kinds[] = { [FILE_READ] = "read",
					     [FILE_WRITE] = "write",
					     [FILE_RENAME] = "rename",
					     [FILE_DELETE] = "delete",
					     [FILE_LINK] = "link" };
	static const struct column columns[] = {
		{ "time_ns", COLUMN_DURATION },
		{ "access", COLUMN_TEXT },
		{ "path", COLUMN_PATH },
		{ "process_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "pid", COLUMN_INTEGER },
		{ "tool", COLUMN_TEXT },
		{ "step", COLUMN_TEXT },
		{ "cmdline", COLUMN_TEXT, FOR_PROGRAMS },
		{},
	};
	AUTO_FREE bool *matches = xcalloc(accesses_file_count(accesses) + 1, sizeof(*matches));

	TRY(match_files(steps, accesses, path, matches));

	struct table *table = *out = table_create(columns);

	vec_for_each(access, &accesses->list) {
		if (!matches[access->file] || !access_selected(steps, access))
			continue;

		const struct process_row *process = &steps->forest->processes[access->process_id];
		AUTO_FREE char *step = steps_command_name(steps,
							  steps->places[process->id].step_id);

		table_int(table, access->time_ns);
		table_text(table, kinds[access->kind]);
		table_text(table, accesses_path(accesses, access->file));
		table_int(table, process->id);
		table_int(table, process->pid);
		table_text(table, steps->forest->tools[process->tool_id]);
		table_text(table, step);
		table_text(table, db_cmdline(steps->forest->db, process->command_id));
	}
	return NULL;
}
