/* A binary heap of events by time. */
#include "tracer/events/reorder.h"

static bool earlier(const struct reorder_item *a, const struct reorder_item *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->sequence < b->sequence;
}

void reorder_push(struct reorder *queue, struct event *event)
{
	struct reorder_item item = { event->time_ns, queue->pushed++, event };
	size_t hole = queue->heap.count;

	vec_push(&queue->heap, item);
	for (; hole && earlier(&item, &queue->heap.items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		queue->heap.items[hole] = queue->heap.items[(hole - 1) / 2];
	queue->heap.items[hole] = item;
}

struct event *reorder_pop(struct reorder *queue, int64_t horizon_ns)
{
	struct reorder_item *items = queue->heap.items;

	if (!queue->heap.count || items[0].time_ns > horizon_ns)
		return NULL;

	struct event *oldest = items[0].event;
	struct reorder_item last = vec_pop(&queue->heap);
	size_t hole = 0;

	for (size_t child; (child = 2 * hole + 1) < queue->heap.count; hole = child) {
		if (child + 1 < queue->heap.count && earlier(&items[child + 1], &items[child]))
			child++;
		if (!earlier(&items[child], &last))
			break;
		items[hole] = items[child];
	}
	items[hole] = last;
	return oldest;
}

void reorder_deinit(struct reorder *queue)
{
	vec_deinit(&queue->heap);
}
