/* Who wrote and read each file, and what touching it would cost. */
#include "analyze/files/file_uses.h"

#include "base/path.h"
#include "base/suggest.h"
#include "toolchain/files.h"

struct file {
	const char *path;
	uint32_t writer_id; /* the last step that wrote it */
	uint32_t reader_id; /* the last one counted */
	uint32_t readers; /* other steps */
	int64_t cpu_ns; /* of those */
	bool selected, deleted;
};

static void add_reader(const struct steps *steps, struct file *file, uint32_t step_id)
{
	if (step_id == file->writer_id || TAKE(file->reader_id, step_id) == step_id)
		return;
	file->readers++;
	if (!steps_is_driver(steps, step_id))
		file->cpu_ns += steps->places[step_id].cpu_ns;
}

/* Goes step by step, so that a file counts a step once, however many of its processes read it. */
static void count_readers(const struct steps *steps, const struct accesses *accesses,
			  struct file *files)
{
	/* A list for each step. Each link is 1 + the index of an access, or 0. */
	AUTO_FREE size_t *first = xcalloc(steps->forest->process_count + 1, sizeof(*first));
	AUTO_FREE size_t *next = xcalloc(accesses->list.count + 1, sizeof(*next));

	for (size_t link = 1; link <= accesses->list.count; link++) {
		const struct access *access = &accesses->list.items[link - 1];

		if (access->kind == FILE_READ && access_selected(steps, access))
			next[link] = TAKE(first[steps->places[access->process_id].step_id], link);
	}
	for (uint32_t id = 1; id <= steps->forest->process_count; id++)
		for (size_t link = first[id]; link; link = next[link])
			add_reader(steps, &files[accesses->list.items[link - 1].file], id);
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

	return COMPARE(right->cpu_ns, left->cpu_ns) ?: strcmp(left->path, right->path);
}

struct table *files_table(const struct steps *steps, const struct accesses *accesses,
			  struct file_choice choice)
{
	static const struct column columns[] = {
		{ "cpu_ns", COLUMN_DURATION, .title = "cost" },
		{ "cpu_percent", COLUMN_PERCENT },
		{ "readers", COLUMN_COUNT },
		{ "path", COLUMN_PATH },
		{ "writer", COLUMN_TEXT, .title = "written by" },
		{ "writer_id", COLUMN_INTEGER, FOR_PROGRAMS },
		{},
	};
	struct table *table = table_create(columns);
	size_t count = accesses_file_count(accesses);
	AUTO_FREE struct file *files = xcalloc(count + 1, sizeof(*files));
	AUTO_VEC VEC(struct file) shown = {};

	find_writers(steps, accesses, files);
	count_readers(steps, accesses, files);
	for (size_t i = 0; i < count; i++) {
		files[i].path = accesses_path(accesses, i);
		if (is_chosen(steps, &files[i], choice))
			vec_push(&shown, files[i]);
	}
	vec_sort(&shown, compare_cost);
	vec_for_each(file, &shown) {
		bool printed = !choice.limit || file - shown.items < choice.limit;
		AUTO_FREE char *writer = printed && file->writer_id ?
						 steps_name(steps, file->writer_id) :
						 NULL;

		table_int(table, file->cpu_ns);
		table_percent(table, file->cpu_ns, steps->places[0].cpu_ns);
		table_int(table, file->readers);
		table_text(table, file->path);
		table_text(table, writer);
		table_int(table, file->writer_id ?: UNKNOWN);
	}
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
		AUTO_FREE char *step = steps_name(steps, steps->places[process->id].step_id);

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
