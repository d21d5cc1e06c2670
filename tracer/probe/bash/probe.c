/* The probe of bash. It reads the arrays FUNCNAME, BASH_SOURCE and BASH_LINENO. */
#include "tracer/probe/origin/bash_site.h"
#include "tracer/probe/origin/site_reader.h"
#include "tracer/probe/script.h"

#define MAX_LINE_DIGITS 10

struct bash {
	const struct probed_process *process;
	struct site_process site;
	/* The addresses of these variables. The first is 0 before bash 5.1. */
	uint64_t waiting_for_child, line_number_for_err_trap;
};

/* A place in one of the arrays, which all have an element for each call, the innermost first. */
struct call_array {
	uint64_t head, element;
	struct text value;
};

static void call_array_deinit(struct call_array *array)
{
	vec_deinit(&array->value);
}

static bool wants_bash(const char *program, const struct event_exec *exec)
{
	(void)exec;
	return site_tool_named(program) == SITE_BASH;
}

static struct error *open_bash(const struct probed_process *process, void **state)
{
	struct bash *bash = *state = NEW(struct bash);

	bash->process = process;
	TRY(site_open(process, SITE_BASH, &bash->site));
	if (!bash->site.program.tool)
		return NULL;
	bash->waiting_for_child = exports_find(&process->exports, "waiting_for_child");
	bash->line_number_for_err_trap = exports_find(&process->exports,
						      "line_number_for_err_trap");
	return NULL;
}

static struct call_array array_at(uint64_t head)
{
	return (struct call_array){ head, head };
}

/* Moves to the next element and reads its value. Returns false after the last. */
static bool next_call(struct memory *memory, struct call_array *array, size_t limit)
{
	if (!array->head)
		return false;
	array->element = memory_pointer(memory, array->element + BASH_ELEMENT_NEXT);
	if (array->element == array->head)
		return false;
	memory_string(memory, memory_pointer(memory, array->element + BASH_ELEMENT_VALUE), limit,
		      &array->value);
	return !memory->failed;
}

/*
 * Before bash waits for a command, it sets line_number back to that of the statement around it. The
 * line that it keeps for the ERR trap is then still the command's. A trap counts its own lines.
 */
static uint32_t current_line(const struct bash *bash, struct site_reader *site,
			     const struct probed_thread *thread)
{
	const __u64 *symbols = bash->site.program.symbols;

	if (site_u32(site, symbols[BASH_RUNNING_TRAP]) || !bash->line_number_for_err_trap)
		return 0;

	uint32_t line = site_u32(site, symbols[BASH_LINE_NUMBER]);
	uint32_t command_line = site_u32(site, bash->line_number_for_err_trap);

	if (bash->waiting_for_child)
		return site_u32(site, bash->waiting_for_child) ? command_line : line;
	return thread->is_running || line == command_line ? line : 0;
}

/* bash calls the top level of the script "main", and that of a sourced file "source". */
static const char *function_name(struct memory *memory, const struct call_array *names)
{
	const char *name = text_string(&names->value);
	bool is_outermost = memory_pointer(memory, names->element + BASH_ELEMENT_NEXT) ==
			    names->head;

	return !strcmp(name, "source") || (is_outermost && !strcmp(name, "main")) ?
		       SCRIPT_TOP_LEVEL :
		       name;
}

static struct error *read_bash(void *state, const struct probed_thread *thread,
			       struct text *reading)
{
	const struct bash *bash = state;
	const struct site_program *program = &bash->site.program;
	struct memory *memory = bash->process->exports.memory;
	struct site_reader site = { memory };

	/* It has no variables yet while it starts. */
	if (!program->tool || !memory_pointer(memory, program->symbols[BASH_GLOBAL_VARIABLES]))
		return NULL;

	AUTO(call_array_deinit)
	struct call_array names = array_at(bash_find_array(&site, program, "FUNCNAME")),
			  files = array_at(bash_find_array(&site, program, "BASH_SOURCE")),
			  lines = array_at(bash_find_array(&site, program, "BASH_LINENO"));
	uint32_t line = current_line(bash, &site, thread);

	for (size_t depth = 0; next_call(memory, &names, MAX_SCRIPT_NAME_BYTES);
	     line = strtoul(text_string(&lines.value), NULL, 10)) {
		/* A call or a return changes the arrays one after the other. */
		if (!memory_require(memory, next_call(memory, &files, SITE_NAME_BYTES) &&
						    next_call(memory, &lines, MAX_LINE_DIGITS)))
			return NULL;

		const char *file = text_string(&files.value);
		AUTO_FREE char *path = bash_names_file(file) ? script_path(bash->process, file) :
							       NULL;

		if (!script_add_caller(reading, &depth, function_name(memory, &names), path,
				       path ? line : 0))
			return NULL;
	}
	memory_require(memory, !next_call(memory, &files, SITE_NAME_BYTES) &&
				       !next_call(memory, &lines, MAX_LINE_DIGITS));
	return NULL;
}

const struct probe bash_probe = { wants_bash, open_bash, .close = free, .read_thread = read_bash,
				  .is_read_at_forks = true };
