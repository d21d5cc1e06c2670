/* Reading sites through a probe's view of memory, and unpacking them. */
#include "tracer/probe/origin/site_reader.h"

#include "tracer/probe/origin/bash_site.h"
#include "tracer/probe/origin/make_site.h"
#include "tracer/procfs/procfs.h"

const char *const site_symbol_names[SITE_SYMBOL_COUNT] = {
	[MAKE_VERSION_STRING] = "version_string",
	[MAKE_CHILDREN] = "children",
	[MAKE_READING_FILE] = "reading_file",
	[MAKE_EXPANDING_VAR] = "expanding_var",
	[MAKE_SHELL_FUNCTION_PID] = "shell_function_pid",
	[MAKE_STARTING_DIRECTORY] = "starting_directory",
	[BASH_DIST_VERSION] = "dist_version",
	[BASH_GLOBAL_VARIABLES] = "global_variables",
	[BASH_LINE_NUMBER] = "line_number",
	[BASH_RUNNING_TRAP] = "running_trap",
	[BASH_SUBSHELL_ENVIRONMENT] = "subshell_environment",
	[BASH_WORKING_DIRECTORY] = "the_current_working_directory",
};

__u64 site_pointer(struct site_reader *reader, __u64 address)
{
	return memory_pointer(reader->memory, address);
}

__u32 site_u32(struct site_reader *reader, __u64 address)
{
	return memory_integer(reader->memory, address, sizeof(__u32));
}

__u64 site_find(struct site_reader *reader, __u64 first, __u8 next_offset, __u8 key_offset,
		__u32 key)
{
	__u64 element = first;

	for (int count = 0; element && count < SITE_MAX_LIST; count++) {
		if (site_u32(reader, element + key_offset) == key)
			return element;
		element = site_pointer(reader, element + next_offset);
	}
	return 0;
}

char site_keep(struct site_reader *reader, enum site_string kind, __u64 address, __u32 size)
{
	struct text *strings = &reader->strings;
	size_t start = strings->count + 1;

	text_add_char(strings, (char)kind);
	for (char byte; address && strings->count - start < size - 1 &&
			(byte = (char)memory_integer(reader->memory, address++, 1));)
		text_add_char(strings, byte);
	text_add_char(strings, '\0');
	return strings->items[start];
}

struct error *site_open(const struct probed_process *process, enum site_tool tool,
			struct site_process *out)
{
	struct site_reader reader = { process->exports.memory };
	struct site_program *program = &out->program;
	struct site_symbols symbols = site_symbols_of(tool);
	struct proc_status status;

	*out = (struct site_process){ process->pid, process->inbox };
	for (enum site_symbol symbol = symbols.first; symbol < symbols.end; symbol++) {
		program->symbols[symbol] = exports_find(&process->exports,
							site_symbol_names[symbol]);
		if (!program->symbols[symbol])
			return NULL;
	}
	if (!memory_require(reader.memory, procfs_status(process->pid, &status)))
		return NULL;
	out->has_our_user = status.uid == geteuid();
	out->has_our_pids = status.inner_tid == process->pid;
	if (tool == SITE_MAKE ? make_choose_layout(&reader, program) :
				bash_choose_layout(&reader, program)) {
		program->tool = tool;
		return NULL;
	}
	return error_new("this release of %s is not known, so its stacks and the lines that "
			 "started its processes are not recorded",
			 tool == SITE_MAKE ? "make" : "bash");
}

struct event site_event(pid_t parent_pid, pid_t pid, struct site_numbers numbers,
			struct cursor strings)
{
	const char *found[SITE_STRING_END] = {};

	for (const char *entry; (entry = cursor_string(&strings)) && *entry;) {
		unsigned char kind = *entry;
		size_t length = strlen(entry + 1);

		if (kind < SITE_STRING_END && length && length < SITE_NAME_BYTES - 1)
			found[kind] = entry + 1;
	}
	if (numbers.depth && found[SITE_FILE] && !bash_names_file(found[SITE_FILE]))
		found[SITE_FILE] = NULL;
	return (struct event){ EVENT_ORIGIN, pid, pid,
			       .origin = { .parent_pid = parent_pid,
					   .file = found[SITE_FILE],
					   .line = numbers.line,
					   .directory = found[SITE_DIRECTORY],
					   .rule = found[SITE_RULE],
					   .variable = found[SITE_VARIABLE],
					   .recipe_index = numbers.recipe_index,
					   .recipe_text = found[SITE_RECIPE_TEXT],
					   .depth = numbers.depth,
					   .in_substitution = numbers.in_substitution } };
}

void site_post(const struct site_reader *reader, const struct site_process *parent, pid_t pid)
{
	struct event event = site_event(parent->pid, pid, reader->numbers,
					cursor_over(reader->strings.items, reader->strings.count));

	event.origin.has_our_user = parent->has_our_user;
	if (!reader->memory->failed)
		inbox_post_now(parent->inbox, &event);
}

void site_post_verdict(struct site_reader *reader, const struct site_process *make,
		       struct make_verdicts *verdicts, uint64_t job)
{
	const struct site_program *program = &make->program;
	const struct make_process process = { make->pid, program->symbols[MAKE_VERSION_STRING],
					      program->symbols[MAKE_STARTING_DIRECTORY],
					      reader->memory, make->inbox };

	make_verdict_post(verdicts, &process, site_pointer(reader, job + program->job.file));
}
