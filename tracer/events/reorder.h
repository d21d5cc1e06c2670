/* Puts the events of several rings in time order. A zeroed queue is empty. */
#pragma once

#include "base/vec.h"
#include "tracer/events/event.h"

struct reorder_item {
	int64_t time_ns;
	uint64_t sequence; /* keeps events of equal time in the order of their arrival */
	struct event *event;
};

struct reorder {
	VEC(struct reorder_item) heap;
	uint64_t pushed;
};

/* The queue borrows its events: whoever pops one owns it again. */
void reorder_push(struct reorder *queue, struct event *event);

/* Returns the oldest event no later than horizon_ns, or NULL. */
struct event *reorder_pop(struct reorder *queue, int64_t horizon_ns);

void reorder_deinit(struct reorder *queue);
