/* The evidence about one command: its outputs before and after, and which inputs were newer. */
#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/records/command_files.h"
#include "toolchain/records/depfile.h"
#include "tracer/evidence/inquiry.h"

#define MAX_DEPFILE_BYTES (8 * MIB)
#define MAX_PACKAGE_FILES 10000

/* Automake renames a dependency file as soon as the compiler has ended. */
#define AUTOMAKE_TEMPORARY ".Tpo"
static const char *const automake_suffixes[] = { ".Po", ".Plo" };

struct command {
	struct inquiry *inquiry;
	struct task *task;
	const char *cwd;
	struct command_files files;
	struct dict inputs;
	VEC(const char *) absent_inputs; /* Cargo runs a build script each time for one of these */
};

static void add_input(void *context, const char *word)
{
	struct command *command = context;
	AUTO_FREE char *path = path_absolute(command->cwd, word);

	dict_intern(&command->inputs, path);
}

static void read_depfile(struct command *command)
{
	const struct process_rights *rights = &command->task->posted.rights;
	const char *path = command->files.depfile;
	AUTO_TEXT struct text text = {};
	bool found = file_read(rights, path, MAX_DEPFILE_BYTES, &text);

	for (size_t i = 0;
	     !found && i < ARRAY_SIZE(automake_suffixes) && ends_with(path, AUTOMAKE_TEMPORARY);
	     i++) {
		AUTO_FREE char *renamed =
			xasprintf("%.*s%s", (int)(strlen(path) - strlen(AUTOMAKE_TEMPORARY)), path,
				  automake_suffixes[i]);

		found = file_read(rights, renamed, MAX_DEPFILE_BYTES, &text);
	}
	if (found)
		depfile_visit(text_string(&text), text.count, add_input, command);
}

/* Cargo leaves out hidden files, its own output, and any other package that lies inside. */
static bool is_outside_package(struct command *command, const char *path)
{
	AUTO_FREE char *manifest = path_absolute(path, "Cargo.toml");
	AUTO_FREE char *cache_tag = path_absolute(path, "CACHEDIR.TAG");

	return *path_base(path) == '.' ||
	       inquiry_state(command->inquiry, command->task, manifest).presence == PRESENCE_FILE ||
	       inquiry_state(command->inquiry, command->task, cache_tag).presence == PRESENCE_FILE;
}

/* A build script depends on all that is below the paths that it names, or else below its package.
 */
static void read_build_script_output(struct command *command, const char *output)
{
	const struct process_rights *rights = &command->task->posted.rights;
	struct dict *inputs = &command->inputs;
	size_t first = inputs->entries.count;
	AUTO_TEXT struct text text = {};

	if (!file_read(rights, output, MAX_DEPFILE_BYTES, &text))
		return;
	if (!build_script_output_visit(text_string(&text), text.count, add_input, command))
		add_input(command, ".");
	for (size_t i = first; i < MIN(inputs->entries.count, MAX_PACKAGE_FILES); i++) {
		const char *path = inputs->entries.items[i]->key;

		if (inquiry_state(command->inquiry, command->task, path).presence ==
		    PRESENCE_MISSING)
			vec_push(&command->absent_inputs, path);
	}
	for (size_t i = first; i < MIN(inputs->entries.count, MAX_PACKAGE_FILES); i++) {
		const char *directory = inputs->entries.items[i]->key;
		AUTO(string_vec_deinit) string_vec names = {};

		if (inquiry_state(command->inquiry, command->task, directory).presence ==
		    PRESENCE_DIRECTORY)
			directory_list(rights, directory, MAX_PACKAGE_FILES, &names);
		vec_for_each(name, &names) {
			AUTO_FREE char *path = path_absolute(directory, *name);

			if (!is_outside_package(command, path))
				dict_intern(inputs, path);
		}
	}
}

static void find_inputs(struct command *command)
{
	const struct command_files *files = &command->files;
	const char *program = command->task->event->exec.exe;

	vec_for_each(input, &files->inputs)
		dict_intern(&command->inputs, *input);
	if (program && !files->compiles && !file_is_system(program))
		dict_intern(&command->inputs, program);
	vec_for_each(input, &command->task->read_paths.entries)
		dict_intern(&command->inputs, (*input)->key);
	if (files->depfile)
		read_depfile(command);
	if (files->build_script && files->outputs.count)
		read_build_script_output(command, files->outputs.items[0]);
}

static bool is_output(const struct command *command, const char *path)
{
	vec_for_each(output, &command->files.outputs)
		if (!strcmp(*output, path))
			return true;
	return false;
}

static bool is_input(const struct command *command, const char *path)
{
	return !is_output(command, path) && !string_equal(path, command->files.depfile) &&
	       inquiry_state(command->inquiry, command->task, path).presence == PRESENCE_FILE;
}

/* Of an operand that may be either, whether the command wrote it. */
static bool wrote(const struct command *command, const struct fact *before)
{
	struct file_state after = inquiry_state(command->inquiry, command->task, before->output);

	return file_exists(&after) && after.modified_ns != before->modified_ns &&
	       after.changed_ns <= command->task->end_ns + FILE_CLOCK_TICK_NS;
}

/* A compiler deletes its old output only at its end, so a late look may still find it missing. */
static bool is_trusted(const struct command *command, const struct fact *before)
{
	const struct task *task = command->task;

	if (before->kind == FACT_MISSING && command->files.archives)
		return false;
	return task_trusts(task, before) ||
	       (before->kind == FACT_MISSING && command->files.compiles &&
		task->posted.rights.known && !task->failed);
}

static void inquire_into_output(struct command *command, const struct fact *before)
{
	struct task *task = command->task;
	const struct dict_entry *old = dict_find_string(&command->inquiry->old_dates,
							before->output);
	struct fact surveyed = fact_about(FACT_EXISTED, before->output, NULL);
	bool trusted = is_trusted(command, before);

	if (!trusted && old) {
		surveyed.modified_ns = old->value.number;
		before = &surveyed;
		trusted = true;
	}
	if (trusted)
		facts_add(&task->found, *before);
	inquiry_add_result(command->inquiry, task, before->output,
			   (trusted && known(before->hash)) || file_is_source(before->output));
	if (task->failed)
		dict_intern(&command->inquiry->failed_outputs, before->output);
	if (!trusted || before->kind != FACT_EXISTED)
		return;
	vec_for_each(path, &command->absent_inputs)
		facts_add(&task->found, fact_about(FACT_ABSENT, before->output, *path));
	vec_for_each(input, &command->inputs.entries)
		if (strcmp((*input)->key, before->output) && is_input(command, (*input)->key))
			inquiry_compare(command->inquiry, task, before->output, before->modified_ns,
					(*input)->key);
}

void inquire_into_command(struct inquiry *inquiry, struct task *task)
{
	const struct invocation invocation = exec_event_invocation(&task->event->exec);
	struct command command = { inquiry, task, invocation.cwd, command_files_find(&invocation) };
	AUTO(dict_deinit) struct dict done = {};
	struct cursor facts = task->posted.facts;

	find_inputs(&command);
	for (struct fact before; facts_next(&facts, &before);)
		if ((is_output(&command, before.output) || wrote(&command, &before)) &&
		    !dict_at_string(&done, before.output)->value.number++)
			inquire_into_output(&command, &before);
	vec_for_each(input, &command.inputs.entries)
		if (done.entries.count && !dict_find_string(&done, (*input)->key))
			inquiry_add_contents(inquiry, task, (*input)->key);
	dict_deinit(&command.inputs);
	vec_deinit(&command.absent_inputs);
	command_files_deinit(&command.files);
}
