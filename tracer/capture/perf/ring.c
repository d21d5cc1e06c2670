/* Reading a perf ring buffer. */
#include "tracer/capture/perf/ring.h"

#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/cleanup.h"

/* The largest record, after the LOST record that may precede it. */
#define LARGEST_WRITE_BYTES ((size_t)UINT16_MAX + 64)

bool ring_map(struct ring *ring, int fd, size_t size)
{
	size_t page_size = getpagesize();
	/* Mapped for writing, a full ring drops new records instead of overwriting old ones. */
	void *memory = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*ring = (struct ring){ memory, (unsigned char *)memory + page_size, size };
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	*ring = (struct ring){};
}

static void visit_record(const struct ring *ring, size_t offset, size_t size, record_visitor *visit,
			 void *context)
{
	size_t until_end = ring->size - offset;

	if (size <= until_end) {
		visit(context, ring->data + offset, size);
		return;
	}

	AUTO_FREE unsigned char *joined = xmalloc(size);

	memcpy(joined, ring->data + offset, until_end);
	memcpy(joined + until_end, ring->data, size - until_end);
	visit(context, joined, size);
}

bool ring_drain(struct ring *ring, record_visitor *visit, void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;

	if (tail != head)
		ring->was_full = ring->size - (head - tail) <
				 MIN(ring->size / 2, LARGEST_WRITE_BYTES);
	while (tail != head) {
		/* Records are aligned to their header's size, so a header never wraps. */
		size_t offset = tail & (ring->size - 1);
		struct perf_event_header header = {};

		if (head - tail <= ring->size && offset % sizeof(header) == 0)
			memcpy(&header, ring->data + offset, sizeof(header));
		if (!header.size || header.size % sizeof(header) || header.size > head - tail) {
			__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
			return false;
		}
		visit_record(ring, offset, header.size, visit, context);
		tail += header.size;
		/* A small ring holds only a few samples, so each gives its space back at once. */
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return true;
}
