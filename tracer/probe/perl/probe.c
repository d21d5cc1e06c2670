/* The probe of Perl: it finds the variables that lead to the stack. */
#include "tracer/probe/perl/state.h"
#include "tracer/probe/script.h"

/* PL_curcop is within this many bytes of the start of an interpreter. */
#define SEARCHED_BYTES 320

/* Where Perl's own modules are installed, by Debian, by Fedora and from source. */
static const char *const library_directories[] = { "/perl-base/", "/perl/5.", "/perl5/" };

static bool perl_wants(const char *program, const struct event_exec *exec)
{
	(void)exec;
	return script_program_is(program, "perl");
}

static struct error *refuse(const struct probed_process *process)
{
	return error_new("the subs that %s ran are not named, since it is not Perl 5.%d to 5.%d",
			 process->exe, perl_oldest_minor(), perl_newest_minor());
}

static uint64_t exported_integer(const struct exports *exports, const char *name, size_t size)
{
	uint64_t address = exports_find(exports, name);

	return address ? memory_integer(exports->memory, address, size) : 0;
}

static struct error *perl_open(const struct probed_process *process, void **state)
{
	const struct exports *exports = &process->exports;
	struct perl *perl = *state = NEW(struct perl);

	perl->process = process;
	perl->memory = exports->memory;
	perl->layout = perl_layout_find((int)exported_integer(exports, "PL_version", 1));
	if (!perl->layout)
		return refuse(process);
	/* Only a Perl with threads has this. */
	if (exports_find(exports, "PL_thr_key")) {
		perl->interpreter_variable = exports_find(exports, "PL_curinterp");
		perl->compiling_size = exported_integer(exports, "PL_interp_size", 2);
		return perl->interpreter_variable && perl->compiling_size ? NULL : refuse(process);
	}
	perl->variables.op = exports_find(exports, "PL_op");
	perl->variables.statement = exports_find(exports, "PL_curcop");
	perl->variables.stack = exports_find(exports, "PL_curstackinfo");
	perl->variables.pad = exports_find(exports, "PL_comppad");
	perl->compiling_start = exports_find(exports, "PL_compiling");
	perl->compiling_size = 1;
	return perl->variables.statement ? NULL : refuse(process);
}

/* PL_curcop comes just before PL_curstack, to which PL_curstackinfo also leads. */
static bool is_statement_variable(const struct perl *perl, uint64_t address)
{
	const struct perl_layout *at = perl->layout;
	struct memory *memory = perl->memory;
	uint64_t values = memory_pointer(memory, address + at->values_distance);
	uint64_t stack = memory_pointer(memory, address + at->stack_distance);
	bool matches = values && stack && values != stack &&
		       memory_pointer(memory, stack + at->stack_values) == values;

	memory->failed = false;
	return matches;
}

static struct error *search_interpreter(struct perl *perl)
{
	uint64_t start = memory_pointer(perl->memory, perl->interpreter_variable);

	if (!start)
		return NULL;
	for (uint64_t at = start; at < start + SEARCHED_BYTES; at += sizeof(at))
		if (is_statement_variable(perl, at)) {
			perl->variables.op = start + perl->layout->op;
			perl->variables.statement = at;
			perl->variables.stack = at + perl->layout->stack_distance;
			perl->variables.pad = at + perl->layout->pad_distance;
			perl->compiling_start = start;
			return NULL;
		}
	return refuse(perl->process);
}

/* Any other thread has an interpreter of its own, to which no symbol leads. */
static struct error *perl_read_thread(void *state, const struct probed_thread *thread,
				      struct text *reading)
{
	struct perl *perl = state;

	if (!thread->is_first)
		return NULL;
	if (!perl->variables.statement)
		TRY(search_interpreter(perl));
	perl_names_trim(perl);
	if (perl->variables.statement)
		perl_walk(perl, reading);
	return NULL;
}

static bool is_library(const char *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(library_directories); i++)
		if (strstr(file, library_directories[i]) && ends_with(file, ".pm"))
			return true;
	return false;
}

static bool perl_read_origin(void *state, const struct probed_thread *thread, struct text *file,
			     uint32_t *line)
{
	AUTO_TEXT struct text reading = {};

	reading_begin(&reading, (struct reading_times){});

	AUTO_ERROR struct error *error = perl_read_thread(state, thread, &reading);

	return script_find_origin(&reading, is_library, file, line);
}

static void perl_close(void *state)
{
	perl_names_deinit(state);
	free(state);
}

const struct probe perl_probe = { perl_wants, perl_open, .close = perl_close,
				  .read_thread = perl_read_thread,
				  .read_origin = perl_read_origin };
