/* Clang's JSON compilation database: the command that compiled each source file. */
#include "analyze/export/export.h"

#include "analyze/rerun/environment.h"
#include "base/path.h"
#include "base/program.h"
#include "base/units.h"
#include "toolchain/compilation.h"
#include "toolchain/files.h"
#include "toolchain/temporary.h"

enum omission {
	OMITTED_CHECK,
	OMITTED_TEMPORARY,
	OMITTED_NAMELESS,
	OMITTED_UNKNOWN,
	OMISSION_COUNT
};

/* Each follows "left out 3 compilations". */
static const char *const omission_reasons[OMISSION_COUNT] = {
	[OMITTED_CHECK] = "by the checks of configure, CMake or the like",
	[OMITTED_TEMPORARY] = "of temporary files",
	[OMITTED_NAMELESS] = "of standard input or of a system header",
	[OMITTED_UNKNOWN] = "whose command or directory is not known",
};

struct entry {
	const char *directory;
	char *source, *output; /* the output may be NULL */
	string_vec arguments;
	bool names_response_file;
};

/* What a process, or the nearest of its ancestors that compiles, is to those below it. */
enum ancestry {
	UNDER_NOTHING,
	UNDER_DRIVER, /* which accounts for its helpers, but may be a wrapper of another driver */
	UNDER_LAUNCHER, /* which accounts for everything: it runs the compiler on its own terms */
};

struct database {
	const struct scope *scope;
	const struct environments *environments;
	VEC(struct entry) entries;
	struct dict indexes; /* in entries, by source and output */
	int64_t omitted[OMISSION_COUNT];
};

/* An exec with copies of its arguments, since db_argv keeps only one list at a time. */
struct loaded_exec {
	struct invocation invocation;
	struct text argv, variables;
};

static void entry_deinit(struct entry *entry)
{
	free(entry->source);
	free(entry->output);
	string_vec_deinit(&entry->arguments);
}

static void loaded_exec_deinit(struct loaded_exec *loaded)
{
	vec_deinit(&loaded->argv);
	vec_deinit(&loaded->variables);
}

static void copy_argv(struct db *db, uint32_t command_id, struct text *out)
{
	struct argv argv = db_argv(db, command_id);

	text_append(out, argv.bytes, argv.size);
}

static void load_exec(const struct database *database, const struct exec_row *exec,
		      struct loaded_exec *loaded)
{
	const struct forest *forest = database->scope->forest;
	AUTO(string_vec_deinit) string_vec variables = {};

	copy_argv(forest->db, exec->resolved_command_id ?: exec->command_id, &loaded->argv);
	environments_of_exec(database->environments, exec->id, &variables);
	vec_for_each(entry, &variables)
		if (strchr(*entry, '='))
			text_append(&loaded->variables, *entry, strlen(*entry) + 1);
	loaded->invocation = (struct invocation){
		.tool = forest->tools[exec->tool_id],
		.exe = db_string(forest->db, exec->exe_id),
		.cwd = db_string(forest->db, exec->cwd_id),
		.argv_raw = text_string(&loaded->argv),
		.argv_size = loaded->argv.count,
		.variables_raw = text_string(&loaded->variables),
		.variables_size = loaded->variables.count,
	};
}

static bool is_selected(const struct scope *scope, uint32_t id)
{
	forest_for_each_child(child, scope->forest, id)
		if (selection_has(&scope->selection, child))
			return true;
	return selection_has(&scope->selection, id);
}

/* A whole project may lie in a directory from mktemp, so that counts only once it is gone. */
static bool is_temporary(const struct database *database, const char *source)
{
	size_t length = temporary_prefix_length(source);

	return temporary_is_intermediate(source) ||
	       (length && strncmp(source, database->scope->run->cwd ?: "", length) &&
		access(source, F_OK));
}

/* Returns OMISSION_COUNT if the file gets an entry. */
static enum omission omission_of(const struct database *database, const char *directory,
				 const struct compiled_file *file)
{
	AUTO_FREE char *inside = xasprintf("%s/", directory ?: "");

	if (!directory)
		return OMITTED_UNKNOWN;
	if (file_is_configure_check(inside) || file_is_configure_check(file->source) ||
	    file_is_configure_check(file->output) || string_equal(file->source, "/dev/null"))
		return OMITTED_CHECK;
	if (!file->source || file_is_device(file->source))
		return OMITTED_NAMELESS;
	return is_temporary(database, file->source) ? OMITTED_TEMPORARY : OMISSION_COUNT;
}

/* The last command wins if the same thing was built twice, as it does on the disk. */
static void add_entry(struct database *database, const struct compilation *compilation,
		      const struct compiled_file *file)
{
	const char *directory = compilation->invocation->cwd;
	enum omission omission = omission_of(database, directory, file);

	if (omission != OMISSION_COUNT) {
		database->omitted[omission]++;
		return;
	}

	AUTO_FREE char *key = xasprintf("%s\n%s", file->source, file->output ?: "");
	uint32_t index = dict_at_string(&database->indexes, key)->index;
	struct entry entry = {
		directory,
		xstrdup(file->source),
		compilation_keeps_output(compilation) ? xstrdup(file->output) : NULL,
		.names_response_file = compilation->unread_response_file,
	};

	compilation_command(compilation, file, &entry.arguments);
	if (index == database->entries.count)
		vec_push(&database->entries, (struct entry){});
	entry_deinit(&database->entries.items[index]);
	database->entries.items[index] = entry;
}

/* The source that a child which is a compiler proper, such as cc1, was given; or NULL. */
static const char *helper_source(const struct forest *forest, uint32_t child)
{
	const struct process_row *process = &forest->processes[child];

	if (!process->source_id || !tool_is_compiler_proper(forest->tools[process->tool_id]))
		return NULL;

	const char *source = db_string(forest->db, process->source_id);

	return source && !file_is_object(source) ? source : NULL;
}

static bool starts_compiler(const struct forest *forest, uint32_t id)
{
	forest_for_each_child(child, forest, id)
		if (helper_source(forest, child))
			return true;
	return false;
}

/* Where the sources are in a response file that was not recorded, the processes may name them. */
static void add_hidden_sources(struct compilation *compilation, const struct forest *forest,
			       uint32_t id)
{
	const char *output = db_string(forest->db, forest->processes[id].output_id);
	const char *source = db_string(forest->db, forest->processes[id].source_id);

	forest_for_each_child(child, forest, id)
		if (helper_source(forest, child))
			vec_push(&compilation->files,
				 (struct compiled_file){ NULL,
							 xstrdup(helper_source(forest, child)),
							 xstrdup(output), "" });
	if (!compilation->files.count && source && !file_is_object(source))
		vec_push(&compilation->files,
			 (struct compiled_file){ NULL, xstrdup(source), xstrdup(output), "" });
}

/* Returns UNDER_NOTHING if the exec compiles nothing by its own account. */
static enum ancestry add_exec(struct database *database, const struct exec_row *exec,
			      enum ancestry above)
{
	const struct forest *forest = database->scope->forest;
	uint32_t id = exec->process_id;
	AUTO(loaded_exec_deinit) struct loaded_exec loaded = {};

	load_exec(database, exec, &loaded);
	/* Whatever its name, a program that starts cc1 is a driver. */
	if (!invocation_tool(&loaded.invocation)->names && starts_compiler(forest, id))
		loaded.invocation.tool = C_DRIVER_NAME;

	AUTO(compilation_deinit)
	struct compilation compilation = compilation_parse(&loaded.invocation);

	if (compilation.front_end && above == UNDER_DRIVER)
		return UNDER_NOTHING;
	if (!compilation.files.count && compilation.unread_response_file)
		add_hidden_sources(&compilation, forest, id);
	if (is_selected(database->scope, id)) {
		vec_for_each(file, &compilation.files)
			add_entry(database, &compilation, file);
		database->omitted[OMITTED_UNKNOWN] +=
			compilation.line.tool->gcc_options && !compilation.files.count &&
			(!loaded.argv.count ||
			 (compilation.unread_response_file && compilation.stage != STAGE_LINK));
	}
	if (!compilation.line.tool->gcc_options)
		return UNDER_NOTHING;
	return compilation.line.launched && compilation.files.count ? UNDER_LAUNCHER : UNDER_DRIVER;
}

/* A wrapper may exec the compiler, so the last exec of a process that is a driver speaks for it. */
static void add_processes(struct database *database)
{
	const struct forest *forest = database->scope->forest;
	AUTO_FREE uint8_t *ancestry = xcalloc((size_t)forest->process_count + 1, sizeof(*ancestry));

	forest_for_each(process, forest) {
		enum ancestry above = ancestry[process->parent_id], own = UNDER_NOTHING;

		for (uint32_t id = environments_last_exec(database->environments, process->id);
		     forest->execs[id].process_id == process->id && !own && above != UNDER_LAUNCHER;
		     id = environments_previous_exec(database->environments, id))
			if (tool_may_be_driver(forest->tools[forest->execs[id].tool_id]))
				own = add_exec(database, &forest->execs[id], above);
		ancestry[process->id] = own ?: above;
		database->omitted[OMITTED_UNKNOWN] +=
			!ancestry[process->id] && helper_source(forest, process->id) &&
			selection_has(&database->scope->selection, process->id);
	}
}

static void write_entry(struct json *json, const struct entry *entry)
{
	json_begin_object(json);
	json_string_field(json, "directory", entry->directory);
	json_string_field(json, "file", entry->source);
	if (entry->output)
		json_string_field(json, "output", entry->output);
	json_string(json, "arguments");
	json_begin_array(json);
	vec_for_each(argument, &entry->arguments)
		json_string(json, *argument);
	json_end_array(json);
	json_end_object(json);
}

static void note_omissions(const struct database *database)
{
	int64_t unread = 0;

	for (size_t i = 0; i < OMISSION_COUNT; i++)
		if (database->omitted[i])
			program_note("left out %s compilation%s %s",
				     format_count(database->omitted[i]).text,
				     plural(database->omitted[i]), omission_reasons[i]);
	vec_for_each(entry, &database->entries)
		unread += entry->names_response_file;
	if (unread)
		program_note(
			"the recording lacks the response files of %s command%s, so keep each @FILE in place",
			format_count(unread).text, plural(unread));
	if (!database->entries.count)
		program_note(
			"no C, C++, Fortran or assembly file was compiled; record a clean build");
}

struct error *export_compile_commands(const struct export_job *job)
{
	AUTO_JSON struct json *json = json_create(job->out, true);
	AUTO_ENVIRONMENTS struct environments *environments =
		environments_create(job->scope->forest);
	struct database database = { job->scope, environments };

	add_processes(&database);
	json_begin_array(json);
	vec_for_each(entry, &database.entries)
		write_entry(json, entry);
	json_end_array(json);
	json_end_line(json);
	note_omissions(&database);
	vec_for_each(entry, &database.entries)
		entry_deinit(entry);
	vec_deinit(&database.entries);
	dict_deinit(&database.indexes);
	return db_lookup_error(job->scope->db);
}
