/* Unwinding and naming the stacks of live threads, which are stopped only if they must be. */
#include "tracer/stuck/backtrace.h"

#include <inttypes.h>

#include "base/clock.h"
#include "tracer/module/file.h"
#include "tracer/procfs/task_memory.h"
#include "tracer/stuck/memory.h"
#include "tracer/stuck/pause.h"
#include "tracer/symbol/jit_map.h"
#include "tracer/unwind/unwind.h"

/* A whole stack of the usual limit, so that even a runaway recursion shows how it began. */
#define MAX_COPY_BYTES (8 * MIB)
#define MAX_SHOWN_FRAMES 128
#define MAX_CYCLE 16
#define MIN_REPEATS 4
/* For debuginfod. Inside a recording, the end of the command may be waiting for this report. */
#define DOWNLOAD_WAIT_NS (60 * NS_PER_S)
#define DOWNLOAD_WAIT_WHILE_RECORDING_NS NS_PER_S

struct unwinder {
	struct tracing *tracing;
	struct file_pins *pins;
	struct modules *modules;
	void *stack;
	int64_t download_deadline_ns;
	bool probes;

	pid_t reader; /* a live thread of the current process, through which it is read */
	struct address_space *space;
	struct event_sample sample;
	struct unwound_stack unwound;
	struct jit_map *jit_map; /* read when a frame first needs it */
};

static void add_mapping(void *context, const struct mapped_file *mapping)
{
	struct unwinder *unwinder = context;
	struct mapped_file pinned = *mapping;

	pinned.pinned = file_pins_open(unwinder->pins, unwinder->reader, mapping);
	address_space_map(unwinder->space, &pinned);
}

/* To read on into the next mapping would page it in, and the next look would see new memory. */
static void copy_stack(struct unwinder *unwinder, pid_t tid)
{
	struct event_sample *sample = &unwinder->sample;
	uint64_t sp = registers_sp(&sample->registers);
	size_t size = memory_left_in_mapping(tid, sp);

	sample->stack = unwinder->stack;
	sample->stack_size = task_memory_read(tid, sp, unwinder->stack, MIN(size, MAX_COPY_BYTES));
	sample->stack_full = sample->stack_size == MAX_COPY_BYTES;
}

static void copy_stopped(void *context, pid_t tid)
{
	struct unwinder *unwinder = context;
	struct event_sample *sample = &unwinder->sample;

	sample->has_registers = registers_from_ptrace(tid, &sample->registers, &sample->compat);
	if (sample->has_registers)
		copy_stack(unwinder, tid);
}

static enum stack_end unwind_sample(struct unwinder *unwinder)
{
	enum unwind_end end = unwind(unwinder->modules, unwinder->space, &unwinder->sample, NULL,
				     &unwinder->unwound);

	if (end == UNWIND_COMPLETE)
		return STACK_COMPLETE;
	return end == UNWIND_TRUNCATED ? STACK_TRUNCATED : STACK_FAILED;
}

/* Returns NULL, or why the thread's registers are not in the sample. */
static const char *stop_and_copy(struct unwinder *unwinder, const struct thread_snapshot *thread)
{
	if (thread->state == 'D')
		return "it cannot be stopped to read its registers";
	if (!thread->wait.restarts && thread->wait.pc)
		return "stopping it to read its registers would interrupt its system call";
	if (unwinder->tracing &&
	    tracing_inspect(unwinder->tracing, thread->tid, copy_stopped, unwinder))
		return NULL;
	switch (pause_thread(thread->tid, copy_stopped, unwinder)) {
	case 0:
		return NULL;
	case EPERM:
		return "ptrace was refused: it has another tracer, or this needs root";
	case ESRCH:
		return "it has ended";
	default:
		return "it did not stop";
	}
}

/*
 * procfs gives the stack pointer and program counter of a sleeping thread, and most optimized code
 * can be unwound from those two alone.
 */
static void unwind_thread(struct unwinder *unwinder, struct backtrace *trace)
{
	const struct wait *wait = &trace->thread->wait;

	trace->end = STACK_FAILED;
	unwinder->unwound.frames.count = 0;
	unwinder->sample = (struct event_sample){ .has_registers = wait->pc };
	if (wait->pc) {
		unwinder->sample.registers.pc = wait->pc;
		unwinder->sample.registers.dwarf[REGISTER_SP] = wait->sp;
		copy_stack(unwinder, trace->thread->tid);
		trace->end = unwind_sample(unwinder);
	}
	if (trace->end != STACK_FAILED)
		return;
	trace->problem = stop_and_copy(unwinder, trace->thread);
	if (!trace->problem && unwinder->sample.has_registers)
		trace->end = unwind_sample(unwinder);
}

/* Returns how often the shortest cycle that starts at `first` repeats, or 0 if none does enough. */
static size_t find_cycle(const unwound_frames *frames, size_t first, size_t *cycle)
{
	const struct unwound_frame *items = frames->items;

	for (*cycle = 1; *cycle <= MAX_CYCLE; ++*cycle) {
		size_t end = first + *cycle;

		while (end < frames->count && items[end].address == items[end - *cycle].address &&
		       items[end].module == items[end - *cycle].module)
			end++;
		if ((end - first) / *cycle >= MIN_REPEATS)
			return (end - first) / *cycle;
	}
	return 0;
}

static char *name_anonymous_code(struct unwinder *unwinder, const struct process_snapshot *process,
				 uint64_t address)
{
	if (!unwinder->jit_map) {
		unwinder->jit_map = jit_map_create(process->pid,
						   procfs_birth_ns(process->start_ticks));
		jit_map_update(unwinder->jit_map);
	}

	const struct perf_map *map = jit_map_symbols(unwinder->jit_map);
	const struct jit_symbol *symbol = perf_map_find(map, address);

	return symbol ? xstrdup(perf_map_name(map, symbol)) : xasprintf("%#" PRIx64, address);
}

static void add_frame(struct unwinder *unwinder, struct backtrace *trace, size_t depth)
{
	const struct unwound_frame *unwound = &unwinder->unwound.frames.items[depth];
	struct backtrace_frame frame = { .depth = depth };

	if (unwound->module) {
		frame.module = xstrdup(module_path(unwound->module));
		if (module_readable(unwound->module))
			module_debug_file(unwound->module);
		module_finish_download(unwound->module, unwinder->download_deadline_ns);
		symbolize(unwound->module, unwound->address, &frame.calls);
	} else {
		vec_push(&frame.calls, (struct source_frame){ name_anonymous_code(
					       unwinder, trace->process, unwound->address) });
	}
	vec_push(&trace->frames, frame);
}

static void name_frames(struct unwinder *unwinder, struct backtrace *trace)
{
	const unwound_frames *frames = &unwinder->unwound.frames;
	size_t depth = 0;

	while (depth < frames->count && trace->frames.count < MAX_SHOWN_FRAMES) {
		size_t cycle, repeats = find_cycle(frames, depth, &cycle);

		if (!repeats) {
			add_frame(unwinder, trace, depth++);
			continue;
		}
		for (size_t i = 0; i < cycle; i++)
			add_frame(unwinder, trace, depth + i);
		vec_last(&trace->frames).cycle = cycle;
		vec_last(&trace->frames).repeats = repeats;
		depth += cycle * repeats;
	}
	trace->omitted = frames->count - depth;
}

static void take_process(backtraces *out, struct unwinder *unwinder,
			 const struct process_snapshot *process)
{
	unwinder->reader = process->threads.items->tid;
	unwinder->space = address_space_create();
	procfs_each_mapping(unwinder->reader, add_mapping, unwinder);
	vec_for_each(thread, &process->threads) {
		struct backtrace trace = { process, thread };

		unwind_thread(unwinder, &trace);
		name_frames(unwinder, &trace);
		if (unwinder->probes)
			trace.script = script_stack_read(process->pid, thread->tid);
		vec_push(out, trace);
	}
	address_space_destroy(unwinder->space);
	jit_map_destroy(TAKE_PTR(unwinder->jit_map));
	modules_trim(unwinder->modules);
}

/* Of a parent that only waits, nothing is of use but the line of its script that it waits on. */
static void take_scripts(backtraces *out, const struct process_snapshot *process)
{
	vec_for_each(thread, &process->threads) {
		struct backtrace trace = { process, thread, .end = STACK_COMPLETE };

		trace.script = script_stack_read(process->pid, thread->tid);
		if (trace.script.count)
			vec_push(out, trace);
	}
}

void backtraces_take(backtraces *out, const struct diagnosis *diagnosis,
		     const struct symbol_options *symbols, struct tracing *tracing, bool probes)
{
	AUTO_PTR(file_pins_destroy) struct file_pins *pins = file_pins_create();
	AUTO_PTR(modules_destroy) struct modules *modules = modules_create(symbols);
	AUTO_FREE void *stack = xmalloc(MAX_COPY_BYTES);
	struct unwinder unwinder = { tracing,
				     pins,
				     modules,
				     stack,
				     clock_now_ns() + (tracing ? DOWNLOAD_WAIT_WHILE_RECORDING_NS :
								 DOWNLOAD_WAIT_NS),
				     probes };

	vec_for_each(finding, &diagnosis->findings)
		if (!finding->waiting && finding->process->threads.count)
			take_process(out, &unwinder, finding->process);
	vec_for_each(finding, &diagnosis->findings)
		if (finding->waiting && probes)
			take_scripts(out, finding->process);
	unwound_stack_deinit(&unwinder.unwound);
}

void backtraces_deinit(backtraces *traces)
{
	vec_for_each(trace, traces) {
		vec_for_each(frame, &trace->frames) {
			free(frame->module);
			source_frames_deinit(&frame->calls);
		}
		vec_deinit(&trace->frames);
		script_stack_deinit(&trace->script);
	}
	vec_deinit(traces);
}
