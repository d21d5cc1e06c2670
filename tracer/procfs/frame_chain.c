/* Reading frame records, a page of the thread's memory at a time. */
#include "tracer/procfs/frame_chain.h"

#include <string.h>

#include "tracer/procfs/task_memory.h"

#define WINDOW_BYTES 4096
/* runtime.goexit, a function that it starts, and the one that calls C. */
#define MIN_GOROUTINE_FRAMES 3
#define MIN_GOROUTINE_DEPTH_BYTES 64
#define MAX_GOROUTINE_STACK_BYTES (1 << 30)
#define MAX_GOROUTINE_READS 16
/* How far the frame pointer is from the stack pointer that Go leaves behind when it calls C. */
#define BELOW_SP_BYTES 16
#define ABOVE_SP_BYTES 256

struct frame_record {
	uint64_t caller_record, return_address;
};

struct window {
	uint64_t start;
	size_t size;
	unsigned char bytes[WINDOW_BYTES];
};

static bool window_holds(const struct window *window, uint64_t address)
{
	uint64_t offset = address - window->start;

	return offset < window->size && window->size - offset >= sizeof(struct frame_record);
}

/* Sets *is_whole if the chain ends as a goroutine's does. */
static size_t follow(pid_t tid, uint64_t start, uint64_t pcs[MAX_CHAIN_FRAMES], bool *is_whole)
{
	struct frame_record record = { start };
	struct window window;
	size_t count = 0;

	window.start = window.size = 0;
	while (count < MAX_CHAIN_FRAMES && record.caller_record) {
		uint64_t address = record.caller_record;

		if (!window_holds(&window, address)) {
			window.start = address;
			window.size = task_memory_read(tid, address, window.bytes, WINDOW_BYTES);
			if (!window_holds(&window, address))
				break;
		}
		memcpy(&record, window.bytes + (address - window.start), sizeof(record));
		pcs[count++] = record.return_address;
	}
	*is_whole = count == MAX_CHAIN_FRAMES ||
		    (count >= MIN_GOROUTINE_FRAMES && !record.caller_record);
	return count;
}

static uint64_t word_at(const struct event_sample *sample, size_t index)
{
	uint64_t word;

	memcpy(&word, (const char *)sample->stack + index * sizeof(word), sizeof(word));
	return word;
}

/* A goroutine's structure starts with the bounds of its stack. Returns 0 if this is not one. */
static uint64_t goroutine_sp(pid_t tid, uint64_t goroutine, uint64_t depth)
{
	uint64_t bounds[2];

	if (task_memory_read(tid, goroutine, bounds, sizeof(bounds)) != sizeof(bounds))
		return 0;

	uint64_t size = bounds[1] - bounds[0];

	return depth < size && size <= MAX_GOROUTINE_STACK_BYTES && !(size & (size - 1)) ?
		       bounds[1] - depth :
		       0;
}

/* The lowest of the first `count` words that lies near that stack pointer, or 0. */
static uint64_t find_saved_frame_pointer(const struct event_sample *sample, size_t count,
					 uint64_t sp)
{
	uint64_t lowest = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t word = word_at(sample, i);

		if (word - (sp - BELOW_SP_BYTES) < BELOW_SP_BYTES + ABOVE_SP_BYTES &&
		    (!lowest || word < lowest))
			lowest = word;
	}
	return lowest;
}

/*
 * C may use the frame pointer's register for anything, once it has saved it. Above the frames of C,
 * runtime.asmcgocall leaves the goroutine and the depth of its stack side by side. This is a guess,
 * which the unwinder takes only if it restores the same frame pointer.
 */
static uint64_t guess_go_frame_pointer(pid_t tid, const struct event_sample *sample)
{
	uint64_t sp = registers_sp(&sample->registers);
	int reads = 0;

	for (size_t i = sample->stack_size / sizeof(uint64_t);
	     i-- > 1 && reads < MAX_GOROUTINE_READS;) {
		uint64_t depth = MIN(word_at(sample, i), word_at(sample, i - 1));
		uint64_t goroutine = MAX(word_at(sample, i), word_at(sample, i - 1));

		if (depth < MIN_GOROUTINE_DEPTH_BYTES || depth >= MAX_GOROUTINE_STACK_BYTES ||
		    goroutine <= UINT32_MAX || (depth | goroutine) % sizeof(uint64_t) ||
		    goroutine - sp < sample->stack_size)
			continue;
		reads++;

		uint64_t go_sp = goroutine_sp(tid, goroutine, depth);

		if (go_sp)
			return find_saved_frame_pointer(sample, i, go_sp);
	}
	return 0;
}

size_t frame_chain_read(pid_t tid, struct event_sample *sample, uint64_t pcs[MAX_CHAIN_FRAMES])
{
	if (sample->compat)
		return 0;

	bool is_whole;
	size_t count = follow(tid, sample->registers.dwarf[REGISTER_FP], pcs, &is_whole);

	if (is_whole || !(sample->frame_pointer_start = guess_go_frame_pointer(tid, sample)))
		return count;
	return follow(tid, sample->frame_pointer_start, pcs, &is_whole);
}
