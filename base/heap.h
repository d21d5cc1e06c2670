/* A binary heap of numbers, from which the one with the lowest key comes first. */
#pragma once

#include "base/vec.h"

struct heap_entry {
	double key;
	uint64_t value;
};

/* A vec. A zeroed one is empty, and items[0] is the next to come. */
struct heap {
	struct heap_entry *items;
	size_t count, capacity;
};

static inline void heap_push(struct heap *heap, double key, uint64_t value)
{
	size_t at = heap->count++;

	vec_reserve(heap, heap->count);
	for (; at && heap->items[(at - 1) / 2].key > key; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = (struct heap_entry){ key, value };
}

/* The heap must not be empty. */
static inline uint64_t heap_pop(struct heap *heap)
{
	uint64_t value = heap->items[0].value;
	struct heap_entry last = vec_pop(heap);
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count &&
			 heap->items[child + 1].key < heap->items[child].key;
		if (heap->items[child].key >= last.key)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return value;
}
