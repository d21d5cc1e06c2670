/* Reading the ring buffer in which the kernel leaves perf records. One thread reads a ring. */
#pragma once

#include <linux/perf_event.h>

#include "base/macros.h"

struct ring {
	struct perf_event_mmap_page *control;
	const unsigned char *data;
	size_t size; /* of the data: a power of two */
	bool was_full; /* it had no room for a large record when it was last found to hold any */
};

/* `size` is a power of two and at least a page. Returns false, with errno set, on failure. */
bool ring_map(struct ring *ring, int fd, size_t size);

/* Accepts a zeroed ring. */
void ring_unmap(struct ring *ring);

/* The record is whole, header included, and lasts only for the call. */
typedef void record_visitor(void *context, const void *record, size_t size);

/*
 * Visits the records that are in the ring now, and frees their space. If one has an impossible
 * size, it skips to the end of what was written, where the next will start, and returns false.
 */
bool ring_drain(struct ring *ring, record_visitor *visit, void *context);
