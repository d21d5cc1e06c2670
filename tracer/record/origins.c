/*
 * make and bash keep the name of a file as it was given, and may have found it in another directory
 * than the one that they are in now. make also counts the lines of a recipe without its comments
 * and continuations. The files themselves settle both.
 */
#include "tracer/record/origins.h"

#include "base/cursor.h"
#include "base/dict.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/units.h"
#include "tracer/procfs/workload_file.h"
#include "tracer/record/makefile.h"

#define MAX_FILE_BYTES (32 * MIB)
#define MAX_BYTES_PER_EXEC (64 * MIB)

/* The files that one exec of make or bash has named. */
struct named_files {
	struct dict by_path; /* to a makefile, or NULL if there is no such file */
	size_t bytes;
	struct process_rights rights;
};

struct lookup {
	struct origins *origins;
	const struct exec *exec;
	const struct event_origin *told;
};

static void named_files_destroy(struct named_files *files)
{
	if (!files)
		return;
	vec_for_each(entry, &files->by_path.entries)
		makefile_destroy((*entry)->value.pointer);
	dict_deinit(&files->by_path);
	free(files);
}

void origins_deinit(struct origins *origins)
{
	map_for_each(slot, &origins->by_exec)
		named_files_destroy(slot->value.pointer);
	map_deinit(&origins->by_exec);
}

void origins_forget_process(struct origins *origins, const struct process *process)
{
	vec_for_each(exec, &process->execs)
		named_files_destroy(map_remove(&origins->by_exec, (*exec)->id).pointer);
}

/* A short process has often gone by now. */
static struct process_rights rights_of_parent(const struct event_origin *told)
{
	struct process_rights rights = process_rights_read(told->parent_pid);

	return !rights.known && told->has_our_user ? process_rights_read(getpid()) : rights;
}

/* Returns NULL if the file cannot be read. */
static struct makefile *load(const struct lookup *lookup, const char *path)
{
	union map_value *slot = map_at(&lookup->origins->by_exec, lookup->exec->id);
	struct named_files *files = slot->pointer;

	if (files && files->bytes > MAX_BYTES_PER_EXEC)
		named_files_destroy(TAKE_PTR(files));
	if (!files) {
		files = slot->pointer = NEW(struct named_files);
		files->rights = rights_of_parent(lookup->told);
	}

	struct dict_entry *entry = dict_find_string(&files->by_path, path);
	AUTO_TEXT struct text text = {};

	if (entry)
		return entry->value.pointer;
	entry = dict_at_string(&files->by_path, path);
	if (workload_file_read(&files->rights, path, MAX_FILE_BYTES, &text)) {
		files->bytes += text.count;
		entry->value.pointer = makefile_create(&text);
	}
	files->bytes += entry->size;
	return entry->value.pointer;
}

static bool is_argument(const struct exec *exec, const char *name)
{
	argv_for_each(argument, exec->argv_raw, exec->argv_size)
		if (!strcmp(argument, name))
			return true;
	return false;
}

/* The path of the file in that directory, if it is there. */
static char *find_in(const struct lookup *lookup, const char *directory)
{
	AUTO_FREE char *path = path_absolute(directory, lookup->told->file);

	return path && load(lookup, path) ? TAKE_PTR(path) : NULL;
}

/* The directory that this argument of make, or the pair of it and the one before, gives to -I. */
static const char *include_directory(const char *before, const char *argument)
{
	if (string_equal(before, "-I") || string_equal(before, "--include-dir"))
		return argument;
	if (starts_with(argument, "--include-dir="))
		return strchr(argument, '=') + 1;
	return starts_with(argument, "-I") && argument[2] ? argument + 2 : NULL;
}

static char *find_makefile(const struct lookup *lookup)
{
	static const char *const defaults[] = { "GNUmakefile", "makefile", "Makefile" };
	const struct event_origin *told = lookup->told;
	struct cursor arguments = cursor_over(lookup->exec->argv_raw, lookup->exec->argv_size);

	if (string_index(told->file, defaults, ARRAY_SIZE(defaults)) >= 0 ||
	    is_argument(lookup->exec, told->file))
		return path_absolute(told->directory, told->file);

	char *path = find_in(lookup, told->directory);

	for (const char *before = NULL, *argument; !path && (argument = cursor_string(&arguments));
	     before = argument) {
		const char *given = include_directory(before, argument);
		AUTO_FREE char *directory = given ? path_absolute(told->directory, given) : NULL;

		path = find_in(lookup, directory);
	}
	return path;
}

/*
 * A file was sourced from wherever the script was at the time. The likely places are where it
 * began, where it is now, and its own directory. Those that have a file of that name must agree.
 */
static char *find_script(const struct lookup *lookup)
{
	const struct exec *exec = lookup->exec;
	AUTO_FREE char *as_given = path_absolute(exec->cwd, lookup->told->file);

	if (!exec->found_running && string_equal(as_given, exec->paths.source))
		return TAKE_PTR(as_given);

	AUTO_FREE char *home = exec->paths.source ? path_absolute(exec->paths.source, "..") : NULL;
	const char *directories[] = { exec->cwd, lookup->told->directory, home };
	AUTO_FREE char *path = NULL;
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		AUTO_FREE char *other = find_in(lookup, directories[i]);

		if (other && path && load(lookup, other)->hash != hash)
			return NULL;
		if (other && !path) {
			path = TAKE_PTR(other);
			hash = load(lookup, path)->hash;
		}
	}
	return TAKE_PTR(path);
}

/* From release 5.3, bash gives $0 as the file of a function that -c has defined. */
static bool stands_for_command(const struct exec *exec, const char *name)
{
	if (exec->paths.source || !is_argument(exec, name))
		return false;
	argv_for_each(argument, exec->argv_raw, exec->argv_size)
		if (argument[0] == '-' && argument[1] != '-' && strchr(argument, 'c'))
			return true;
	return false;
}

static char *find_file(const struct lookup *lookup)
{
	const char *name = lookup->told->file;
	bool is_bash = lookup->told->depth;

	if (!name || (is_bash && stands_for_command(lookup->exec, name)))
		return NULL;
	if (*name == '/')
		return path_absolute(NULL, name);
	return is_bash ? find_script(lookup) : find_makefile(lookup);
}

static uint32_t find_line(const struct lookup *lookup, const char *path)
{
	const struct event_origin *told = lookup->told;
	struct makefile *makefile = told->recipe_index || told->variable ? load(lookup, path) :
									   NULL;

	if (!makefile)
		return told->line + told->recipe_index; /* as make's own messages have it */
	if (told->variable)
		return makefile_find_shell_call(makefile, told->line, told->variable);
	return makefile_find_recipe_line(makefile, told->line, told->recipe_index,
					 told->recipe_text ?: "");
}

/* bash parses the text of $(...) again, and counts its lines on from the end of the command. */
static bool has_line_of_parent(const struct event_origin *told, const struct process *parent)
{
	return told->in_substitution && !parent->execs.count && parent->origin &&
	       parent->origin->depth == told->depth;
}

void origins_take(struct origins *origins, struct model *model, const struct event *event)
{
	const struct process *process = map_get(&model->by_pid, event->pid);
	const struct process *parent = map_get(&model->by_pid, event->origin.parent_pid);
	struct event settled = *event;
	AUTO_FREE char *path = NULL;

	if (!process || !process->inherited || (process->is_job && process->job->reported))
		return;

	struct lookup lookup = { origins, process->inherited, &event->origin };

	settled.origin.file = path = find_file(&lookup);
	if (path && parent && has_line_of_parent(&event->origin, parent))
		settled.origin.line = parent->origin->line;
	else if (path)
		settled.origin.line = find_line(&lookup, path);
	model_apply(model, &settled);
}
