/* Blocks of events. Each event has the address of its block before it. */
#include "tracer/events/pool.h"

#include "base/units.h"

#define BLOCK_BYTES (256 * KIB)
#define MAX_SPARE_BLOCKS 32

struct pool_block {
	size_t size, used;
	size_t events; /* that have not been given back */
	char bytes[];
};

void event_pool_deinit(struct event_pool *pool)
{
	vec_for_each(block, &pool->spare)
		free(*block);
	vec_deinit(&pool->spare);
	free(pool->filling);
}

static void release_if_empty(struct event_pool *pool, struct pool_block *block)
{
	if (!block || block->events || block == pool->filling)
		return;
	pool->bytes -= block->size;
	if (block->size == BLOCK_BYTES && pool->spare.count < MAX_SPARE_BLOCKS)
		vec_push(&pool->spare, block);
	else
		free(block);
}

static void start_block(struct event_pool *pool, size_t needed)
{
	size_t size = MAX(needed, BLOCK_BYTES);

	release_if_empty(pool, TAKE_PTR(pool->filling));
	pool->filling = size == BLOCK_BYTES && pool->spare.count ?
				vec_pop(&pool->spare) :
				xmalloc(sizeof(struct pool_block) + size);
	*pool->filling = (struct pool_block){ size };
	pool->bytes += size;
}

struct event *event_pool_copy(struct event_pool *pool, const struct event *event)
{
	size_t needed = sizeof(struct pool_block *) + event_size(event);

	if (!pool->filling || pool->filling->size - pool->filling->used < needed)
		start_block(pool, needed);

	struct pool_block *block = pool->filling;
	struct pool_block **owner = (struct pool_block **)(block->bytes + block->used);

	*owner = block;
	block->used += needed;
	block->events++;
	return event_copy_to(owner + 1, event);
}

void event_pool_give_back(struct event_pool *pool, struct event *event)
{
	struct pool_block *block = ((struct pool_block **)event)[-1];

	block->events--;
	release_if_empty(pool, block);
}
