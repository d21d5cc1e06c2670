/* The binary heap. */
#include "base/heap.h"

static bool comes_before(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

static void insert(struct heap *heap, struct heap_entry entry)
{
	size_t hole = heap->count++;

	entry.arrival = heap->arrivals++;
	vec_reserve(heap, heap->count);
	for (; hole && entry.key < heap->items[(hole - 1) / 2].key; hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = entry;
}

static struct heap_entry remove_first(struct heap *heap)
{
	struct heap_entry *items = heap->items, first = items[0], last = vec_pop(heap);
	size_t hole = 0;

	for (size_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
		child += child + 1 < heap->count && comes_before(&items[child + 1], &items[child]);
		if (!comes_before(&items[child], &last))
			break;
		items[hole] = items[child];
	}
	items[hole] = last;
	return first;
}

void heap_push(struct heap *heap, int64_t key, uint64_t value)
{
	insert(heap, (struct heap_entry){ key, .value = value });
}

void heap_push_pointer(struct heap *heap, int64_t key, void *pointer)
{
	insert(heap, (struct heap_entry){ key, .pointer = pointer });
}

uint64_t heap_pop(struct heap *heap)
{
	return remove_first(heap).value;
}

void *heap_pop_pointer(struct heap *heap, int64_t limit)
{
	return heap->count && heap->items[0].key <= limit ? remove_first(heap).pointer : NULL;
}
