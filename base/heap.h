/* A binary heap. The entry with the lowest key comes first, and equal keys come in arrival order.
 */
#pragma once

#include "base/vec.h"

struct heap_entry {
	int64_t key;
	uint64_t arrival; /* how many entries were pushed before it */
	union {
		uint64_t value;
		void *pointer;
	};
};

/* It is a vec, so vec_deinit frees it. A zeroed one is empty, and items[0] is the next to come. */
struct heap {
	struct heap_entry *items;
	size_t count, capacity;
	uint64_t arrivals;
};

void heap_push(struct heap *heap, int64_t key, uint64_t value);
void heap_push_pointer(struct heap *heap, int64_t key, void *pointer);

/* The heap must not be empty. */
uint64_t heap_pop(struct heap *heap);

/* Removes the first entry and returns its pointer, if its key is at most `limit`; or else NULL. */
void *heap_pop_pointer(struct heap *heap, int64_t limit);
