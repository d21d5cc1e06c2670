/* The state of outputs at an exec. Under ptrace the process waits for this, so it is kept short. */
#include "tracer/evidence/before.h"

#include "base/deadline.h"
#include "base/dict.h"
#include "base/escape.h"
#include "base/path.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"
#include "toolchain/records/command_files.h"
#include "toolchain/records/ninja_logs.h"
#include "tracer/evidence/file_state.h"

/* For one ninja. An output takes about 2 microseconds, and so does 10 KiB of a generated source. */
#define MAX_NINJA_OUTPUTS 50000
#define MAX_NINJA_HASHED_BYTES (16 * MIB)
#define MAX_MANIFEST_HEAD_BYTES (16 * KIB)
#define BUILD_DIRECTORY_LINE "\nbuilddir = "

struct look {
	struct process_rights rights;
	struct command_files files;
	char *directory, *manifest; /* of a ninja */
	struct text facts;
};

struct invocation exec_event_invocation(const struct event_exec *exec)
{
	return (struct invocation){ exec->filename,
				    exec->exe,
				    exec->cwd,
				    exec->resolved_raw ?: exec->argv_raw,
				    exec->resolved_raw ? exec->resolved_size : exec->argv_size,
				    exec->variables_raw,
				    exec->variables_size };
}

bool invocation_is_ninja(const struct invocation *invocation)
{
	return invocation_tool(invocation) == tool_find("ninja");
}

static char *ninja_option(const struct invocation *invocation, const char *option,
			  const char *directory, const char *fallback)
{
	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);

	return path_absolute(directory, command_line_value(&line, option, "") ?: fallback);
}

char *ninja_directory(const struct invocation *invocation)
{
	return ninja_option(invocation, "-C", invocation->cwd, ".");
}

char *ninja_manifest(const struct invocation *invocation)
{
	AUTO_FREE char *directory = ninja_directory(invocation);

	return ninja_option(invocation, "-f", directory, "build.ninja");
}

bool before_is_wanted(const struct invocation *invocation)
{
	if (!invocation_is_ninja(invocation) || !invocation->argv_raw || !invocation->cwd)
		return invocation_may_write_files(invocation);
	argv_for_each(argument, invocation->argv_raw, invocation->argv_size)
		if (words_include("-t -n --version", argument))
			return false;
	return !file_is_configure_check(invocation->cwd);
}

static void add_state(struct look *look, const char *output, const char *path,
		      const struct file_state *state)
{
	if (file_exists(state))
		facts_add(&look->facts,
			  (struct fact){ FACT_EXISTED, output, NULL, state->modified_ns,
					 state->hash, state->changed_ns });
	else if (state->presence == PRESENCE_MISSING)
		facts_add(&look->facts,
			  (struct fact){ FACT_MISSING, output, NULL, UNKNOWN, UNKNOWN,
					 file_missing_since_ns(&look->rights, path) });
}

static void look_at_output(struct look *look, const char *output)
{
	const char *path = look->files.stamp ?: output;
	struct file_state state = file_state_read(&look->rights, path);

	if (!look->files.stamp)
		file_state_hash(&look->rights, path, &state);
	if (state.presence != PRESENCE_DIRECTORY)
		add_state(look, output, path, &state);
}

static void look_at_command(void *context)
{
	struct look *look = context;

	facts_begin(&look->facts, &look->rights, "", "");
	vec_for_each(output, &look->files.outputs)
		look_at_output(look, *output);
	vec_for_each(output, &look->files.possible_outputs)
		look_at_output(look, *output);
}

/* A manifest may move the logs with a variable, which generators set near its top. */
static char *find_log_directory(const struct look *look)
{
	AUTO_TEXT struct text head = {};

	file_read(&look->rights, look->manifest, MAX_MANIFEST_HEAD_BYTES, &head);

	AUTO_FREE char *lines = xasprintf("\n%s", text_string(&head));
	char *value = strstr(lines, BUILD_DIRECTORY_LINE);

	if (!value)
		return xstrdup(look->directory);
	value += strlen(BUILD_DIRECTORY_LINE);
	value[strcspn(value, "\r\n")] = '\0';
	return path_absolute(look->directory, value);
}

static void add_logged_output(void *outputs, const struct ninja_log_entry *entry)
{
	dict_at_string(outputs, entry->output);
}

static void look_at_logged_outputs(struct look *look, const struct dict *outputs)
{
	int64_t room_bytes = MAX_NINJA_HASHED_BYTES;

	for (size_t i = 0; i < MIN(outputs->entries.count, MAX_NINJA_OUTPUTS); i++) {
		AUTO_FREE char *path = path_absolute(look->directory,
						     outputs->entries.items[i]->key);
		struct file_state state = file_state_read(&look->rights, path);

		if (file_exists(&state) && state.size <= room_bytes && file_is_source(path)) {
			file_state_hash(&look->rights, path, &state);
			room_bytes -= state.size;
		}
		add_state(look, path, path, &state);
	}
}

static void look_at_ninja(void *context)
{
	struct look *look = context;
	AUTO_FREE char *log_directory = find_log_directory(look);
	AUTO_FREE char *path = path_absolute(log_directory, NINJA_LOG);
	AUTO(dict_deinit) struct dict outputs = {};
	AUTO_TEXT struct text log = {};

	if (file_read(&look->rights, path, NINJA_LOG_MAX_BYTES, &log) &&
	    log.count == NINJA_LOG_MAX_BYTES)
		return;
	facts_begin(&look->facts, &look->rights, log_directory, text_string(&log));
	ninja_log_visit(text_string(&log), log.count, add_logged_output, &outputs);
	look_at_logged_outputs(look, &outputs);
}

static void look_destroy(void *context)
{
	struct look *look = context;

	command_files_deinit(&look->files);
	free(look->directory);
	free(look->manifest);
	vec_deinit(&look->facts);
	free(look);
}

void before_read(const struct process_rights *rights, const struct invocation *invocation,
		 struct text *out)
{
	text_truncate(out, 0);
	if (!rights->in_our_root)
		return;

	struct look *look = NEW(struct look);
	struct deadline_call call = { look_at_command, look_destroy, look, rights->pid };

	look->rights = *rights;
	if (invocation_is_ninja(invocation)) {
		look->directory = ninja_directory(invocation);
		look->manifest = ninja_manifest(invocation);
		call.run = look_at_ninja;
	} else {
		look->files = command_files_find(invocation);
	}
	if ((look->directory || look->files.outputs.count || look->files.possible_outputs.count) &&
	    !call_with_deadline(&call))
		return;
	look->facts = TAKE(*out, look->facts);
	look_destroy(look);
}

char *before_read_ahead(pid_t pid, const struct event_exec *command, struct text *out)
{
	struct invocation invocation = exec_event_invocation(command);
	AUTO_FREE char *built = cmake_build_directory(&invocation);

	if (built)
		invocation = (struct invocation){ "ninja", NULL, built, "ninja", sizeof("ninja") };
	if (!invocation_is_ninja(&invocation) || !before_is_wanted(&invocation))
		return NULL;

	const struct process_rights rights = process_rights_read(pid);

	before_read(&rights, &invocation, out);
	return out->count ? ninja_directory(&invocation) : NULL;
}
