/* The probe of GCC's compilers proper: cc1, cc1plus and lto1. docs/internals/probes.md explains. */
#include "tracer/probe/probe.h"

#include "base/path.h"
#include "schema/code_words.h"
#include "toolchain/headers.h"
#include "tracer/probe/gcc/names.h"
#include "tracer/probe/getter.h"
#include "tracer/procfs/workload_file.h"

#define MAX_INCLUDE_DEPTH 256
#define MAX_TEMPLATE_DEPTH 16384
#define MAX_PASS_NAME_BYTES 64

/* Of a deeper stack of instantiations, this many are named at each end. */
#define OUTER_TEMPLATES 24
#define INNER_TEMPLATES 8

/* Opening a file costs as much as several readings, so it is kept for headers that take time. */
#define READINGS_BEFORE_SEEKING_PRECOMPILED 2

enum program { CC1, CC1PLUS, LTO1, PROGRAM_COUNT };
static const char *const program_names[] = { "cc1", "cc1plus", "lto1" };

/* GCC streams relative paths with their directory since this release. */
#define FIRST_RELEASE_WITH_LTO_PATHS 11

/* The addresses of GCC's variables. */
struct variables {
	uint64_t input_location, function, pass, symtab, integer_types;
	uint64_t at_eof, instantiation; /* only in cc1plus */
};

struct gcc {
	const struct probed_process *process;
	enum program program;
	const struct gcc_layout *layout;
	struct memory *memory;
	struct variables variables;
	struct gcc_locations locations;
	struct gcc_names names;
	bool layout_fits;
	struct map readings_by_header; /* of those that the source includes itself */
	struct map unused_precompiled; /* a set of such headers */
	VEC(uint64_t) subjects; /* of the instantiations in progress, from the innermost */
	VEC(struct gcc_place) chain; /* the headers around a location, from the innermost */
	struct text scratch;
};

static bool gcc_wants(const char *program, const struct event_exec *exec)
{
	(void)exec;
	return string_index(program, program_names, PROGRAM_COUNT) >= 0;
}

static struct error *refuse(const struct probed_process *process, const char *reason)
{
	return error_new(
		"the headers, templates and functions that the GCC in %.*s compiled are not "
		"named, since %s",
		(int)(path_base(process->exe) - process->exe), process->exe, reason);
}

/* GCC installs its compilers proper in a directory named after the release: 12, or 14.2.0. */
static const struct gcc_layout *layout_for(const char *exe)
{
	const char *end = path_base(exe), *directory = end > exe ? end - 1 : end;

	while (directory > exe && directory[-1] != '/')
		directory--;

	size_t digits = strspn(directory, "0123456789");

	return digits && strchr("./-", directory[digits]) ?
		       gcc_layout_find(strtol(directory, NULL, 10)) :
		       NULL;
}

static uint64_t find_instantiation_variable(const struct gcc *gcc)
{
	uint64_t getter = exports_find(&gcc->process->exports, "_Z21current_instantiationv");
	char code[GETTER_BYTES];

	if (!getter)
		return 0;
	memory_copy(gcc->memory, getter, code, sizeof(code));
	return getter_variable(cursor_over(code, sizeof(code)), getter);
}

static bool find_variables(struct gcc *gcc)
{
	const struct exports *exports = &gcc->process->exports;
	struct variables *variables = &gcc->variables;

	return (variables->input_location = exports_find(exports, "input_location")) &&
	       (variables->function = exports_find(exports, "current_function_decl")) &&
	       (variables->pass = exports_find(exports, "current_pass")) &&
	       (variables->symtab = exports_find(exports, "symtab")) &&
	       (variables->integer_types = exports_find(exports, "integer_types")) &&
	       (gcc->locations.line_table_variable = exports_find(exports, "line_table")) &&
	       (gcc->names.structures_variable = exports_find(exports, "tree_contains_struct")) &&
	       (gcc->program != CC1PLUS ||
		((variables->at_eof = exports_find(exports, "at_eof")) &&
		 (variables->instantiation = find_instantiation_variable(gcc))));
}

static struct error *gcc_open(const struct probed_process *process, void **state)
{
	const struct gcc_layout *layout = layout_for(process->exe);
	int program = string_index(path_base(process->exe), program_names, PROGRAM_COUNT);

	if (!layout || program < 0) {
		AUTO_FREE char *reason = xasprintf("only releases %d to %d are known",
						   gcc_oldest_release(), gcc_newest_release());

		return refuse(process, reason);
	}

	struct gcc *gcc = *state = NEW(struct gcc);
	bool knows_cwd = program != LTO1 || layout->release >= FIRST_RELEASE_WITH_LTO_PATHS;

	*gcc = (struct gcc){ process, program, layout, process->exports.memory };
	gcc->locations = (struct gcc_locations){ gcc->memory, layout,
						 .cwd = knows_cwd ? process->cwd : NULL };
	gcc->names = (struct gcc_names){ &gcc->locations, .scopes_are_dropped = program == LTO1 };
	return find_variables(gcc) ?
		       NULL :
		       refuse(process,
			      "it does not export its state, as one with plugin support does");
}

static void gcc_close(void *state)
{
	struct gcc *gcc = state;

	gcc_names_deinit(&gcc->names);
	gcc_locations_deinit(&gcc->locations);
	map_deinit(&gcc->readings_by_header);
	map_deinit(&gcc->unused_precompiled);
	vec_deinit(&gcc->subjects);
	vec_deinit(&gcc->chain);
	vec_deinit(&gcc->scratch);
	free(gcc);
}

static void add_pass(struct text *reading, const char *name)
{
	reading_add(reading, (struct reading_frame){ FRAME_PASS, name });
}

static void add_named(struct text *reading, enum frame_kind kind, const struct gcc_name *name,
		      uint32_t last_line)
{
	const struct gcc_place *place = &name->place;

	reading_add(reading, (struct reading_frame){ kind, name->qualified, place->path,
						     place->path ? place->line : 0, last_line });
}

/* The location stays in the implicit first header while GCC loads a precompiled one. */
static void find_chain(struct gcc *gcc, struct gcc_place place)
{
	gcc->chain.count = 0;
	while (place.included_from &&
	       memory_require(gcc->memory, gcc->chain.count < MAX_INCLUDE_DEPTH)) {
		if (place.path && !header_is_implicit(place.path))
			vec_push(&gcc->chain, place);
		place = gcc_locate(&gcc->locations, place.included_from);
	}
}

/* Without `innermost_line`, all readings within the innermost header share one frame. */
static void add_chain(struct gcc *gcc, bool innermost_line, struct text *reading)
{
	for (size_t i = gcc->chain.count; i--;) {
		const struct gcc_place *header = &gcc->chain.items[i];
		uint32_t line = i || innermost_line ? header->line : 0;

		reading_add(reading, (struct reading_frame){ FRAME_HEADER, header->path,
							     header->path, line });
	}
}

/* Whether this is an ordinary compile that has loaded no precompiled header. */
static bool lacks_precompiled_header(struct gcc *gcc)
{
	struct cursor arguments = cursor_over(gcc->process->argv_raw, gcc->process->argv_size);
	const char *first_file = gcc_first_file(&gcc->locations), *previous = "";
	bool began_with_own_source = false;

	for (const char *argument; (argument = cursor_string(&arguments)); previous = argument) {
		if (starts_with(argument, "--output-pch") || !strcmp(argument, "-E"))
			return false;
		began_with_own_source |= !strcmp(argument, first_file) &&
					 strcmp(previous, "-include");
	}
	return began_with_own_source;
}

static bool has_unused_precompiled(struct gcc *gcc, const char *header)
{
	uint64_t key = (uintptr_t)header;

	if (++map_at(&gcc->readings_by_header, key)->number ==
		    READINGS_BEFORE_SEEKING_PRECOMPILED &&
	    lacks_precompiled_header(gcc)) {
		struct process_rights rights = process_rights_read(gcc->process->pid);
		AUTO_FREE char *path = xasprintf("%s.gch", header);

		if (workload_file_read(&rights, path, 1, &gcc->scratch))
			map_at(&gcc->unused_precompiled, key);
	}
	return map_find(&gcc->unused_precompiled, key);
}

/*
 * Lists the instantiations in progress before any is named, since GCC reuses their records within
 * microseconds. Returns the location that asked for the outermost, or else `location`.
 */
static uint64_t find_instantiations(struct gcc *gcc, uint64_t location)
{
	const struct gcc_layout *layout = gcc->layout;
	struct memory *memory = gcc->memory;
	uint64_t variable = gcc->variables.instantiation;

	gcc->subjects.count = 0;
	for (uint64_t level = variable ? memory_pointer(memory, variable) : 0; level;
	     level = memory_field(memory, level, layout->level_outer)) {
		/* A record that nothing refers to is free, and leads on to other free ones. */
		if (!memory_require(memory, memory_field(memory, level, layout->level_references) &&
						    gcc->subjects.count < MAX_TEMPLATE_DEPTH))
			break;
		vec_push(&gcc->subjects, memory_field(memory, level, layout->level_subject));
		location = memory_field(memory, level, layout->level_location);
	}
	return location;
}

/* A template that instantiates itself, or that is first deduced and then instantiated, is one
 * frame. */
static void add_instantiations(struct gcc *gcc, struct text *reading)
{
	const char *previous = NULL;

	for (size_t i = gcc->subjects.count; i--;) {
		if (gcc->subjects.count - i > OUTER_TEMPLATES && i >= INNER_TEMPLATES) {
			add_named(reading, FRAME_TEMPLATE, &(struct gcc_name){ TRUNCATED_MARKER },
				  0);
			i = INNER_TEMPLATES - 1;
		}

		const struct gcc_name *name = gcc_name_tree(&gcc->names, gcc->subjects.items[i]);

		if (name && TAKE(previous, name->qualified) != name->qualified)
			add_named(reading, FRAME_TEMPLATE, name, 0);
	}
}

static void read_front_end(struct gcc *gcc, struct text *reading)
{
	const struct variables *variables = &gcc->variables;
	struct memory *memory = gcc->memory;
	bool at_eof = variables->at_eof && memory_integer(memory, variables->at_eof, sizeof(int));
	uint64_t function = memory_pointer(memory, variables->function);
	uint64_t location = find_instantiations(
		gcc, memory_integer(memory, variables->input_location, gcc->layout->location_size));

	/* After the end of the file, the input location is only where GCC last worked. */
	find_chain(gcc, gcc_locate(&gcc->locations, at_eof && !gcc->subjects.count ? 0 : location));
	if (at_eof)
		add_pass(reading, STAGE_DEFERRED);
	else if (gcc->chain.count && has_unused_precompiled(gcc, vec_last(&gcc->chain).path))
		add_pass(reading, STAGE_PARSING_AGAIN);
	else
		add_pass(reading, STAGE_PARSING);
	add_chain(gcc, gcc->subjects.count, reading);
	add_instantiations(gcc, reading);

	/* Headers define thousands of small functions, whose names would only fill the recording.
	 */
	bool in_source = !gcc->chain.count && !gcc->subjects.count;
	const struct gcc_name *name = function && in_source ? gcc_name_tree(&gcc->names, function) :
							      NULL;

	if (name)
		add_named(reading, FRAME_FUNCTION, name, 0);
}

static uint32_t last_line_of(struct gcc *gcc, uint64_t function, const struct gcc_place *first)
{
	uint64_t body = memory_field(gcc->memory, function, gcc->layout->decl_function);
	struct gcc_place last =
		gcc_locate(&gcc->locations,
			   body ? memory_field(gcc->memory, body, gcc->layout->function_end) : 0);

	return last.path && last.path == first->path && last.line >= first->line ? last.line : 0;
}

/* An instance is charged to its template. Any other function is charged to the header that has it.
 */
static void add_compiled_function(struct gcc *gcc, uint64_t function, struct text *reading)
{
	const struct gcc_name *name = gcc_name_compiled(&gcc->names, function);

	if (!name)
		return;
	if (name->is_instance) {
		add_named(reading, FRAME_TEMPLATE, name, 0);
	} else if (gcc->program != LTO1) {
		find_chain(gcc, name->place);
		add_chain(gcc, false, reading);
	}
	add_named(reading, FRAME_FUNCTION, name, last_line_of(gcc, function, &name->place));
}

static void read_back_end(struct gcc *gcc, uint64_t pass, struct text *reading)
{
	struct memory *memory = gcc->memory;
	uint64_t function = memory_pointer(memory, gcc->variables.function);
	uint64_t pass_name = pass ? memory_field(memory, pass, gcc->layout->pass_name) : 0;

	add_pass(reading, STAGE_GENERATING);
	if (function)
		add_compiled_function(gcc, function, reading);
	if (pass_name) {
		const char *name = memory_string(memory, pass_name, MAX_PASS_NAME_BYTES,
						 &gcc->scratch);

		/* A star only says that the pass has no dump file. */
		name += *name == '*';
		if (*name)
			add_pass(reading, name);
	}
}

/*
 * No name is given until the layout has led to a name that every GCC has. This also fails while GCC
 * starts: lto1 names `int` only after it has declared the built-in functions.
 */
static struct error *check_layout(struct gcc *gcc)
{
	uint64_t type = memory_pointer(gcc->memory,
				       gcc->variables.integer_types +
					       gcc->layout->int_type_index * sizeof(uint64_t));

	if (!type)
		return NULL;
	gcc->layout_fits = gcc_tree_is_int(&gcc->names, type);
	memory_begin_walk(gcc->memory);
	if (gcc->layout_fits)
		return NULL;
	return refuse(gcc->process, "it is not the release that its directory names");
}

static struct error *gcc_read(void *state, struct text *reading)
{
	struct gcc *gcc = state;
	const struct gcc_layout *layout = gcc->layout;
	struct memory *memory = gcc->memory;

	if (!gcc->layout_fits)
		TRY(check_layout(gcc));
	if (!gcc->layout_fits) {
		add_pass(reading, STAGE_START_UP);
		return NULL;
	}
	gcc_names_trim(&gcc->names);

	uint64_t symtab = memory_pointer(memory, gcc->variables.symtab);
	uint64_t progress = memory_field(memory, symtab, layout->symtab_state);

	if (!memory_require(memory, progress <= layout->last_state))
		return NULL;
	if (progress == layout->parsing_state && gcc->program != LTO1)
		read_front_end(gcc, reading);
	else
		read_back_end(gcc, memory_pointer(memory, gcc->variables.pass), reading);
	return NULL;
}

const struct probe gcc_probe = { gcc_wants, gcc_open, gcc_read, gcc_close };
