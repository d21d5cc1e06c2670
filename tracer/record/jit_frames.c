/* Keeping a perf map for each process that runs anonymous code. */
#include "tracer/record/jit_frames.h"

#include <signal.h>

#include "base/clock.h"
#include "tracer/symbol/jit_map.h"

#define JIT_MODULE "[jit]"
#define MAX_PROCESSES 256
/* Code that never gets a map takes one for each address, so there is a limit. */
#define MAX_PROVISIONAL_FRAMES 196608
/* Samples of a process still arrive for a moment after it has gone. */
#define LAST_SAMPLE_DELAY_NS NS_PER_S

struct jit_process {
	pid_t pid;
	int64_t start_ns;
	int64_t read_ns; /* the map is read for the first sample that was taken after this */
	struct jit_map *map;
	struct map unnamed; /* address -> a frame to rename once the map has it */
};

struct jit_frames {
	struct writer *writer;
	VEC(struct jit_process) processes;
	size_t provisional_count;
};

static struct frame_row frame_named(struct jit_frames *frames, const char *name)
{
	uint32_t module_id = writer_module(frames->writer, JIT_MODULE, NULL, NULL, "perf-map");

	return (struct frame_row){ .function_id = writer_function(frames->writer, name, module_id),
				   .kind = FRAME_JIT };
}

/* The last process takes its place in the list. */
static void finish_process(struct jit_frames *frames, struct jit_process *process)
{
	struct perf_map *symbols = jit_map_symbols(process->map);

	if (process->unnamed.count) {
		jit_map_update(process->map);
		perf_map_feed(symbols, "\n", 1); /* a last line will not grow any more */
	}
	map_for_each(slot, &process->unnamed) {
		const struct jit_symbol *symbol = perf_map_find(symbols, slot->key);

		if (symbol) {
			struct frame_row row = frame_named(frames, perf_map_name(symbols, symbol));

			writer_rename_frame(frames->writer, slot->value.number, &row);
		}
	}
	jit_map_destroy(process->map);
	map_deinit(&process->unnamed);
	*process = vec_pop(&frames->processes);
}

struct jit_frames *jit_frames_create(struct writer *writer)
{
	struct jit_frames *frames = NEW(struct jit_frames);

	frames->writer = writer;
	return frames;
}

void jit_frames_destroy(struct jit_frames *frames)
{
	while (frames->processes.count)
		finish_process(frames, &vec_last(&frames->processes));
	vec_deinit(&frames->processes);
	free(frames);
}

void jit_frames_tidy(struct jit_frames *frames)
{
	int64_t now_ns = clock_now_ns();

	for (size_t i = frames->processes.count; i--;) {
		struct jit_process *process = &frames->processes.items[i];

		if (now_ns - process->read_ns > LAST_SAMPLE_DELAY_NS && kill(process->pid, 0) &&
		    errno == ESRCH)
			finish_process(frames, process);
	}
}

static struct jit_process *find_process(struct jit_frames *frames, const struct jit_origin *origin)
{
	struct jit_process *idlest = frames->processes.items;

	vec_for_each(process, &frames->processes) {
		if (process->pid == origin->pid && process->start_ns == origin->process_start_ns)
			return process;
		if (process->read_ns < idlest->read_ns)
			idlest = process;
	}
	if (frames->processes.count == MAX_PROCESSES)
		finish_process(frames, idlest);
	vec_push(&frames->processes,
		 (struct jit_process){
			 origin->pid, origin->process_start_ns,
			 .map = jit_map_create(origin->pid, origin->process_start_ns) });
	return &vec_last(&frames->processes);
}

static uint32_t unnamed_frame(struct jit_frames *frames, struct jit_process *process,
			      uint64_t address)
{
	const union map_value *earlier = map_find(&process->unnamed, address);

	if (earlier)
		return earlier->number;

	struct frame_row row = frame_named(frames, UNKNOWN_FUNCTION);

	if (frames->provisional_count == MAX_PROVISIONAL_FRAMES)
		return writer_frame(frames->writer, &row);
	frames->provisional_count++;
	return map_at(&process->unnamed, address)->number = writer_provisional_frame(frames->writer,
										     &row);
}

uint32_t jit_frames_id(struct jit_frames *frames, const struct jit_origin *origin, uint64_t address)
{
	struct jit_process *process = find_process(frames, origin);

	if (origin->time_ns >= process->read_ns) {
		process->read_ns = clock_now_ns();
		jit_map_update(process->map);
	}

	struct perf_map *symbols = jit_map_symbols(process->map);
	struct jit_symbol *symbol = perf_map_find(symbols, address);

	if (!symbol)
		return unnamed_frame(frames, process, address);
	if (!symbol->frame_id) {
		struct frame_row row = frame_named(frames, perf_map_name(symbols, symbol));

		symbol->frame_id = writer_frame(frames->writer, &row);
	}
	return symbol->frame_id;
}
