/* What each row of a diff cost in the baselines before the latest. */
#pragma once

#include "analyze/diff/noise.h"
#include "base/dict.h"

struct past_costs {
	struct spread recorded;
	struct spread corrected; /* to the speed that the machine had in the new run */
};

static inline void past_costs_add(struct past_costs *past, double cost, double slowness)
{
	spread_add(&past->recorded, cost);
	spread_add(&past->corrected, cost * slowness);
}

/* A zeroed one is empty. */
struct history {
	struct dict keys;
	VEC(struct past_costs) costs; /* in the order of the keys */
};

static inline struct past_costs *history_at(struct history *history, const void *key, size_t size)
{
	uint32_t index = dict_at(&history->keys, key, size)->index;

	vec_resize(&history->costs, history->keys.entries.count);
	return &history->costs.items[index];
}

/* No costs, for a key that was never added. */
static inline struct past_costs history_find(const struct history *history, const void *key,
					     size_t size)
{
	const struct dict_entry *entry = dict_find(&history->keys, key, size);

	return entry ? history->costs.items[entry->index] : (struct past_costs){};
}

static inline void history_deinit(struct history *history)
{
	dict_deinit(&history->keys);
	vec_deinit(&history->costs);
}
