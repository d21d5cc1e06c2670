/* The probe of CPython: it finds the state of a thread, and walks its frames. */
#include "tracer/probe/python/code.h"
#include "tracer/probe/script.h"

#define MAX_INTERPRETERS 64
#define MAX_THREAD_STATES 1024
#define INSTRUCTION_BYTES 2

/* A call from C leaves a frame of its own, so there may be two for each that is shown. */
#define MAX_FRAMES (2 * MAX_SCRIPT_FRAMES + 2)

/* A frame's `owner`. Any after these is the interpreter itself. */
enum { OWNER_THREAD, OWNER_GENERATOR, OWNER_FRAME_OBJECT };

/* Where a pthread_t leads to its thread's id: in glibc and in musl, on x86-64 and then aarch64. */
static const uint16_t pthread_tid_offsets[] = { 720, 48, 208, 32 };

struct frame {
	uint64_t code;
	uint64_t instruction; /* an address from 3.11, and a count before */
	uint32_t copy_index; /* which thread's copy of the instructions it runs, if there are any */
	uint8_t owner;
};

struct python {
	struct memory *memory;
	struct python_layout layout;
	uint64_t runtime;
	struct python_codes codes;
	struct map thread_states; /* by tid, as last found */
	VEC(struct frame) frames; /* of this walk, from the innermost */
};

/* Such as python, python3.12 or python3.14t. RHEL 8 has platform-python3.6. */
static bool python_wants(const char *program, const struct event_exec *exec)
{
	(void)exec;
	return script_program_is(program, "python") ||
	       script_program_is(program, "platform-python");
}

static struct error *python_open(const struct probed_process *process, void **state)
{
	const struct exports *exports = &process->exports;
	struct python *python = *state = NEW(struct python);

	python->memory = exports->memory;
	python->runtime = exports_find(exports, "_PyRuntime");
	python->codes = (struct python_codes){ process, &python->layout,
					       exports_find(exports, "PyCode_Type") };
	if (python->runtime && python->codes.code_type &&
	    python_layout_find(exports, python->runtime, &python->layout))
		return NULL;
	return error_new("the functions that %s ran are not named, since it is not CPython 3.%d to "
			 "3.%d",
			 process->exe, python_oldest_minor(), python_newest_minor());
}

static bool is_state_of(const struct python *python, uint64_t state, pid_t tid)
{
	struct memory *memory = python->memory;
	const struct python_offsets *at = &python->layout.offsets;

	/* Early releases of 3.11 leave the parent's id in the child of a fork. */
	if (at->thread_tid && memory_integer(memory, state + at->thread_tid, 8) == (uint64_t)tid)
		return true;
	if (python->layout.minor > 11)
		return false;

	uint64_t pthread = memory_pointer(memory, state + at->thread_pthread);

	for (size_t i = 0; i < ARRAY_SIZE(pthread_tid_offsets) && !memory->failed; i++) {
		if (memory_integer(memory, pthread + pthread_tid_offsets[i], 4) == (uint64_t)tid)
			return true;
		memory->failed = false;
	}
	return false;
}

/* Returns 0 if the state is another thread's, or has no frame. */
static uint64_t frame_in_state(const struct python *python, uint64_t state, pid_t tid)
{
	const struct python_offsets *at = &python->layout.offsets;

	if (!is_state_of(python, state, tid))
		return 0;
	if (at->thread_cframe)
		state = memory_pointer(python->memory, state + at->thread_cframe);
	return memory_pointer(python->memory, state + at->current_frame);
}

static uint64_t search_interpreter(struct python *python, uint64_t interpreter, pid_t tid)
{
	const struct python_offsets *at = &python->layout.offsets;
	uint64_t state = memory_pointer(python->memory, interpreter + at->interpreter_threads);

	for (int i = 0; state && i < MAX_THREAD_STATES; i++) {
		uint64_t frame = frame_in_state(python, state, tid);

		if (frame) {
			if (python->thread_states.count >= MAX_THREAD_STATES)
				map_clear(&python->thread_states);
			map_at(&python->thread_states, tid)->number = state;
			return frame;
		}
		state = memory_pointer(python->memory, state + at->thread_next);
	}
	return 0;
}

/* Returns 0 for a thread that is not in Python code. */
static uint64_t innermost_frame(struct python *python, pid_t tid)
{
	struct memory *memory = python->memory;
	const struct python_offsets *at = &python->layout.offsets;
	const union map_value *known = map_find(&python->thread_states, tid);
	uint64_t frame = known ? frame_in_state(python, known->number, tid) : 0;

	if (frame)
		return frame;
	map_remove(&python->thread_states, tid);

	uint64_t interpreter = memory_pointer(memory, python->runtime + at->runtime_interpreters);

	for (int i = 0; interpreter && !frame && i < MAX_INTERPRETERS; i++) {
		frame = search_interpreter(python, interpreter, tid);
		interpreter = memory_pointer(memory, interpreter + at->interpreter_next);
	}
	return frame;
}

/* Frames change much faster than code does, so all are copied before any is named. */
static void copy_frames(struct python *python, uint64_t address)
{
	struct memory *memory = python->memory;
	const struct python_offsets *at = &python->layout.offsets;

	for (python->frames.count = 0; address && python->frames.count < MAX_FRAMES;
	     address = memory_pointer(memory, address + at->frame_caller)) {
		/* From 3.11, frames lie side by side. */
		if (at->code_instructions)
			memory_fetch_page(memory, address);

		struct frame frame = {
			/* From 3.14 the lowest bits are a tag. */
			.code = memory_pointer(memory, address + at->frame_code) & ~3ull,
			.instruction = memory_integer(memory, address + at->frame_instruction,
						      at->code_instructions ? 8 : 4),
		};

		if (at->frame_owner)
			frame.owner = memory_integer(memory, address + at->frame_owner, 1);
		if (at->frame_copy_index)
			frame.copy_index = memory_integer(memory, address + at->frame_copy_index,
							  4);
		vec_push(&python->frames, frame);
	}
}

/* It is -1 before the first instruction. One outside the code means that the frame is torn. */
static int64_t instruction_index(const struct python *python, const struct frame *frame,
				 const struct python_code *code)
{
	struct memory *memory = python->memory;
	const struct python_offsets *at = &python->layout.offsets;
	uint64_t first = frame->code + at->code_instructions;
	int32_t count = frame->instruction;

	if (!at->code_instructions)
		return python->layout.minor == 9 && count > 0 ? count / INSTRUCTION_BYTES : count;
	if (frame->copy_index)
		first = memory_pointer(memory,
				       memory_pointer(memory, frame->code + at->code_copies) +
					       (frame->copy_index + 1ull) * sizeof(first));

	int64_t index = (int64_t)(frame->instruction - first) / INSTRUCTION_BYTES;

	return memory_require(memory, index >= -1 && index <= code->instructions) ? index : 0;
}

/* Returns whether the walk is to go on. */
static bool add_frame(struct python *python, const struct frame *frame, struct text *reading,
		      size_t *depth)
{
	const struct python_code *code = python_code_at(&python->codes, frame->code, *depth);
	int64_t index = code ? instruction_index(python, frame, code) : 0;

	if (!code || python->memory->failed)
		return false;
	/* Python's own tracebacks leave out a frame that is still being set up. */
	if (frame->owner != OWNER_GENERATOR && index < code->first_traceable)
		return true;

	struct reading_frame named = { FRAME_SCRIPT, code->name, code->file,
				       python_code_line(&python->codes, code, index),
				       .first_line = code->first_line };

	return script_add_frame(reading, depth, named);
}

static struct error *python_read_thread(void *state, const struct probed_thread *thread,
					struct text *reading)
{
	struct python *python = state;
	size_t depth = 0;

	python_codes_begin_walk(&python->codes);
	copy_frames(python, innermost_frame(python, thread->inner_tid));
	vec_for_each(frame, &python->frames)
		if (frame->owner <= OWNER_FRAME_OBJECT &&
		    !add_frame(python, frame, reading, &depth))
			break;
	return NULL;
}

/* The user's line is the one that calls subprocess.run, not the one in subprocess.py. */
static bool is_standard_library(const char *file)
{
	const char *library = strstr(file, "/lib/python3.") ?: strstr(file, "/lib64/python3.");

	return starts_with(file, "<frozen ") || (library && !strstr(library, "-packages/"));
}

static bool python_read_origin(void *state, const struct probed_thread *thread, struct text *file,
			       uint32_t *line)
{
	AUTO_TEXT struct text reading = {};

	reading_begin(&reading, (struct reading_times){});
	return !python_read_thread(state, thread, &reading) &&
	       script_find_origin(&reading, is_standard_library, file, line);
}

static void python_close(void *state)
{
	struct python *python = state;

	python_codes_deinit(&python->codes);
	map_deinit(&python->thread_states);
	vec_deinit(&python->frames);
	free(python);
}

const struct probe python_probe = { python_wants, python_open, .close = python_close,
				    .read_thread = python_read_thread,
				    .read_origin = python_read_origin };
