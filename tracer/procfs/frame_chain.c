/* Reading frame records, a page of the thread's memory at a time. */
#include "tracer/procfs/frame_chain.h"

#include <string.h>

#include "tracer/procfs/task_memory.h"

#define WINDOW_BYTES 4096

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

size_t frame_chain_read(pid_t tid, const struct event_sample *sample,
			uint64_t pcs[MAX_CHAIN_FRAMES])
{
	struct frame_record record = { sample->registers.dwarf[REGISTER_FP] };
	struct window window;
	size_t count = 0;

	window.start = window.size = 0;
	while (count < MAX_CHAIN_FRAMES && record.caller_record && !sample->compat) {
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
	return count;
}
