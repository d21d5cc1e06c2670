/* Each part of the script is a function here. The workload's bytes are always quoted. */
#include "analyze/rerun/script.h"

#include "base/dict.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/secrets/secrets.h"
#include "toolchain/environment.h"
#include "toolchain/temporary.h"
#include "toolchain/tools.h"

#define LINE_COLUMNS 100
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

static const char restore_function[] =
	"# Gives a response file its old text. One that has changed since is put back at the end.\n"
	"restore() {\n"
	"\tprintf %s \"$2\" | cmp -s - \"$1\" && return\n"
	"\t[ ! -e \"$1\" ] || mv \"$1\" \"$1.$$\" || return\n"
	"\tmkdir -p \"${1%/*}/\" && printf %s \"$2\" >\"$1\"\n"
	"}\n"
	"trap 'for file; do [ ! -e \"$file.$$\" ] || mv \"$file.$$\" \"$file\"; done' EXIT\n"
	"trap exit HUP INT TERM\n";

struct rerun {
	const struct forest *forest;
	struct environments *environments;
};

/* What to run. It holds copies, since db_argv keeps only one list at a time. */
struct command {
	const struct exec_row *exec;
	const char *directory, *tool, *exe;
	struct text argv, response_files;
	string_vec variables;
};

struct rerun *rerun_create(const struct scope *scope)
{
	struct rerun *rerun = NEW(struct rerun);

	*rerun = (struct rerun){ scope->forest, environments_create(scope->forest) };
	return rerun;
}

void rerun_destroy(struct rerun *rerun)
{
	environments_destroy(rerun->environments);
	free(rerun);
}

static void command_deinit(struct command *command)
{
	vec_deinit(&command->argv);
	vec_deinit(&command->response_files);
	string_vec_deinit(&command->variables);
}

static const struct exec_row *previous_exec(const struct rerun *rerun, const struct exec_row *exec)
{
	return &rerun->forest->execs[environments_previous_exec(rerun->environments, exec->id)];
}

/* What "env NAME=VALUE program" sets may be in no other record, so that is what to run. */
static const struct exec_row *outermost_env(const struct rerun *rerun, const struct exec_row *exec)
{
	for (const struct exec_row *before;
	     (before = previous_exec(rerun, exec))->process_id == exec->process_id &&
	     before->command_id && string_equal(rerun->forest->tools[before->tool_id], "env");)
		exec = before;
	return exec;
}

/* Ninja writes a response file for a shell's command, and only the tool below that reads it. */
static void copy_response_files(const struct rerun *rerun, uint32_t top, struct command *command)
{
	const struct forest *forest = rerun->forest;
	const struct text *argv = &command->argv;
	AUTO(dict_deinit) struct dict seen = {};

	if (!memchr(text_string(argv), '@', argv->count))
		return;
	for (uint32_t id = top; id; id = forest_next(forest, top, id)) {
		const struct exec_row *exec =
			&forest->execs[environments_last_exec(rerun->environments, id)];

		if (exec->process_id != id || !exec->response_files_id)
			continue;

		struct argv files = db_argv(forest->db, exec->response_files_id);
		bool named = id == top; /* then so are the files that it names in turn */

		argv_for_each(file, files.bytes, files.size) {
			struct dict_entry *path = dict_at(&seen, file, strcspn(file, "\n"));
			const char *name = path_base(path->key);

			named = named || memmem(argv->items, argv->count, name, strlen(name));
			if (named && starts_with(file, "@/") && file[path->size] &&
			    !TAKE(path->value.number, true))
				text_append(&command->response_files, file, strlen(file) + 1);
		}
	}
}

static void load_command(const struct rerun *rerun, const struct exec_row *last,
			 struct command *command)
{
	const struct exec_row *exec = outermost_env(rerun, last);
	struct db *db = rerun->forest->db;
	struct argv argv = db_argv(db, exec->command_id);

	command->exec = exec;
	command->directory = db_string(db, exec->cwd_id);
	command->tool = rerun->forest->tools[exec->tool_id];
	command->exe = db_string(db, exec->exe_id);
	text_append(&command->argv, argv.bytes, argv.size);
	copy_response_files(rerun, exec->process_id, command);
	environments_of_exec(rerun->environments, exec->id, &command->variables);
}

static void add_comment(struct text *out, const char *before, const char *word, const char *after)
{
	text_printf(out, "# %s", before);
	escape_terminal(out, word);
	text_printf(out, "%s\n", after);
}

static void comment_on_input(const struct rerun *rerun, const struct command *command,
			     struct text *out)
{
	const char *starter = rerun->forest->tools[previous_exec(rerun, command->exec)->tool_id];
	const char *program = db_string(rerun->forest->db,
					previous_exec(rerun, command->exec)->exe_id);

	if (tool_is_shell(starter) || tool_is_shell(program))
		text_add(out, "# A shell started this. A pipe on standard input, or a redirection, "
			      "is not restored.\n");
	else if (tool_kind(starter) != TOOL_SCHEDULER)
		text_add(out, "# Standard input was not recorded. If it was a pipe or a file, "
			      "supply it yourself.\n");
}

static bool has_response_file(const struct command *command, const char *name)
{
	AUTO_FREE char *line = xasprintf("%s\n", name);

	argv_for_each(file, text_string(&command->response_files), command->response_files.count)
		if (memmem(file, strcspn(file, "\n") + 1, line, strlen(line)))
			return true;
	return false;
}

/* One argument stands for all of its kind. */
static void comment_on_arguments(const struct command *command, struct text *out)
{
	const char *lost = NULL, *temporary = NULL, *descriptor = NULL;

	argv_for_each(argument, command->argv.items, command->argv.count) {
		if (!lost && *argument == '@' && argument[1] &&
		    !has_response_file(command, argument + 1))
			lost = argument;
		if (!temporary && *argument == '/' && temporary_is_intermediate(argument))
			temporary = argument;
		if (!strcmp(argument, "--error-format=json"))
			text_add(
				out,
				"# To read the messages, remove --error-format=json and any --json.\n");
		if (starts_with(argument, "/dev/fd/") || starts_with(argument, "/proc/self/fd/"))
			descriptor = argument;
	}
	if (lost)
		add_comment(out, "If ", lost, " names a response file, that was not recorded.");
	if (temporary)
		add_comment(out, "The build may have deleted temporary files such as ", temporary,
			    ".");
	if (descriptor)
		add_comment(out, "", descriptor,
			    " was an open file or a pipe, and is not restored.");
}

static bool is_masked(const char *entry)
{
	return string_equal(strchr(entry, '='), "=" SECRET_MASK);
}

static bool has_mask(const struct text *list)
{
	return memmem(text_string(list), list->count, SECRET_MASK, strlen(SECRET_MASK));
}

static void comment_on_secrets(const struct command *command, struct text *out)
{
	bool masked = has_mask(&command->argv) || has_mask(&command->response_files) ||
		      strstr(command->directory, SECRET_MASK);

	vec_for_each(entry, &command->variables) {
		AUTO_FREE char *name = xmemdup(*entry, strcspn(*entry, "="));

		if (is_masked(*entry))
			add_comment(out, "The value of ", name, " was masked: export it yourself.");
		else
			masked |= !!strstr(*entry, SECRET_MASK);
	}
	if (masked)
		text_add(out,
			 "# Secrets were masked: put them back in place of " SECRET_MASK ".\n");
}

/* A recording keeps a path as UTF-8, so a pattern has to find the bytes that were not. */
static void add_directory(const char *directory, struct text *out)
{
	text_add(out, "cd ");
	escape_shell_word(out, directory);
	if (strstr(directory, REPLACEMENT_CHARACTER)) {
		text_add(out, " 2>/dev/null || { set -- ");
		for (const char *end; (end = strstr(directory, REPLACEMENT_CHARACTER));
		     directory = end + strlen(REPLACEMENT_CHARACTER)) {
			AUTO_FREE char *part = xmemdup(directory, end - directory);

			escape_shell_word(out, part);
			text_add_char(out, '?');
		}
		escape_shell_word(out, directory);
		text_add(out, " && [ $# = 1 ] && cd \"$1\"; }");
	}
	text_add(out, " || exit\n");
}

static void add_response_files(const struct text *files, struct text *out)
{
	AUTO_TEXT struct text calls = {};

	text_printf(out, "%sset --", restore_function);
	argv_for_each(file, files->items, files->count) {
		const char *newline = strchr(file, '\n');
		AUTO_FREE char *path = xmemdup(file + 1, newline - file - 1);

		text_add_char(out, ' ');
		escape_shell_word(out, path);
		text_add(&calls, "restore ");
		escape_shell_word(&calls, path);
		text_add_char(&calls, ' ');
		escape_shell_word(&calls, newline + 1);
		text_add(&calls, " || exit\n");
	}
	text_printf(out, "\n%s", text_string(&calls));
}

static bool mentions_variable(const string_vec *variables, const char *name, size_t length)
{
	vec_for_each(entry, variables)
		if (!strncmp(*entry, name, length) && strcspn(*entry, "=") == length)
			return true;
	return false;
}

/* These are always recorded, so one that is missing was not set. The script needs its own PATH. */
static void add_unset_variables(const string_vec *variables, struct text *out)
{
	size_t column = 0;

	for (const char *name = steering_variables, *end; (end = strchr(++name, ' ')); name = end) {
		AUTO_FREE char *word = xmemdup(name, end - name);

		if (!strcmp(word, "PATH") || variable_is_incidental(word) ||
		    mentions_variable(variables, name, end - name))
			continue;
		if (!column || column + strlen(word) >= LINE_COLUMNS) {
			text_add(out, column ? "\nunset" : "unset");
			column = strlen("unset");
		}
		text_printf(out, " %s", word);
		column += 1 + strlen(word);
	}
	text_add(out, column ? "\n" : "");
}

/* env takes any name, unlike export, and never runs a shell's builtin in the program's place. */
static void add_variables(const string_vec *variables, struct text *out)
{
	bool in_options = true;

	text_add(out, "env");
	vec_for_each(entry, variables) {
		if (strchr(*entry, '='))
			continue;
		text_add(out, " \\\n\t-u ");
		escape_shell_word(out, *entry);
	}
	vec_for_each(entry, variables) {
		if (!strchr(*entry, '=') || is_masked(*entry))
			continue;
		text_add(out, TAKE(in_options, false) && **entry == '-' ? " -- \\\n\t" : " \\\n\t");
		escape_shell_word(out, *entry);
	}
	text_add(out, variables->count ? " \\\n\t" : " ");
}

/* Whether the first argument is only a title, by which the program would not be found. */
static bool has_made_up_name(const struct command *command)
{
	const char *name = command->argv.items;

	if (!command->exe || !command->tool)
		return false;
	if (!*name || *name == '-')
		return true;
	/* A script's name follows that of its interpreter. */
	argv_for_each(argument, command->argv.items, command->argv.count)
		if (!strcmp(path_base(argument), command->tool))
			return false;
	return !starts_with(path_base(command->exe), path_base(name));
}

static void add_program(const struct command *command, struct text *out)
{
	if (has_made_up_name(command)) {
		text_add(out, "bash -c 'exec -a \"$1\" \"$0\" \"${@:2}\"' ");
		escape_shell_word(out, command->exe);
		text_add_char(out, ' ');
	} else if (strchr(command->argv.items, '=')) {
		/* env would take it for one more variable. */
		text_add(out, "nice -n 0 ");
	}
	escape_shell_command(out, command->argv.items, command->argv.count);
}

static struct error *check_command(const struct rerun *rerun, const struct command *command,
				   uint32_t pid)
{
	const char *path = db_path(rerun->forest->db);

	TRY(db_lookup_error(rerun->forest->db));
	if (!command->exec->process_id)
		return error_new("pid %u in %s started no program", pid, path);
	if (!command->argv.count || !command->directory || *command->directory != '/')
		return error_remedy(error_new("%s lacks the %s of pid %u", path,
					      command->argv.count ? "directory" : "arguments", pid),
				    "record with --capture ptrace or bpf, or name its parent");
	if (vec_last(&command->argv))
		return error_new("%s holds only the start of the arguments of pid %u", path, pid);
	return NULL;
}

struct error *rerun_script(struct rerun *rerun, uint32_t process_id, struct text *out)
{
	const struct forest *forest = rerun->forest;
	uint32_t exec_id = environments_last_exec(rerun->environments, process_id);
	AUTO(command_deinit) struct command command = {};

	load_command(rerun, &forest->execs[exec_id], &command);
	TRY(check_command(rerun, &command, forest->processes[process_id].pid));
	text_add(out, "#!/bin/sh\n");
	if (command.exec->process_id != process_id)
		text_add(out, "# The process only forked, so this runs the program that it was a "
			      "part of.\n");
	text_add(
		out,
		command.variables.count ?
			"# Other variables come from your shell. Only --env records all that a build sets.\n" :
			"# No variables were recorded, so this runs with yours.\n");
	comment_on_input(rerun, &command, out);
	comment_on_arguments(&command, out);
	comment_on_secrets(&command, out);
	text_add(out, "(\n");
	add_directory(command.directory, out);
	if (command.response_files.count)
		add_response_files(&command.response_files, out);
	if (command.variables.count)
		add_unset_variables(&command.variables, out);
	add_variables(&command.variables, out);
	add_program(&command, out);
	text_add(out, "\n)\n");
	return NULL;
}
