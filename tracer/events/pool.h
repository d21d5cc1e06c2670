/*
 * Memory for events that one thread posts and another consumes soon after. It is taken in order
 * from large blocks, which are used again. With malloc, each event cost as much as copying it.
 * The caller keeps threads apart. A zeroed pool is empty.
 */
#pragma once

#include "tracer/events/event.h"

struct pool_block;

struct event_pool {
	struct pool_block *filling;
	VEC(struct pool_block *) spare;
	size_t bytes; /* of the blocks that are in use */
};

/* Every event must have been given back. */
void event_pool_deinit(struct event_pool *pool);

/* As event_copy. */
struct event *event_pool_copy(struct event_pool *pool, const struct event *event);
void event_pool_give_back(struct event_pool *pool, struct event *event);
