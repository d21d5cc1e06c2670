/* The hash table: growth, removal and iteration. */
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

void map_deinit(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->slots, 0, (map->capacity + 1) * sizeof(*map->slots));
	map->count = 0;
	map->has_zero = false;
}

static union map_value *add_absent(struct map *map, uint64_t key)
{
	size_t i = map->capacity;

	if (key)
		for (i = map_home(map, key); map->slots[i].key;)
			i = (i + 1) & (map->capacity - 1);
	else
		map->has_zero = true;
	map->count++;
	map->slots[i] = (struct map_slot){ .key = key };
	return &map->slots[i].value;
}

static void grow(struct map *map)
{
	struct map bigger = { .capacity = map->capacity ? map->capacity * 2 : 8 };

	bigger.slots = xcalloc(bigger.capacity + 1, sizeof(*bigger.slots));
	map_for_each(slot, map)
		*add_absent(&bigger, slot->key) = slot->value;
	free(map->slots);
	*map = bigger;
}

union map_value *map_at(struct map *map, uint64_t key)
{
	union map_value *value = map_find(map, key);

	if (value)
		return value;
	if (map->count >= map->capacity / 4 * 3)
		grow(map);
	return add_absent(map, key);
}

/* Frees a slot, and moves back each later entry that a search could no longer reach. */
static void close_gap(struct map *map, size_t gap)
{
	size_t mask = map->capacity - 1;

	for (size_t i = (gap + 1) & mask; map->slots[i].key; i = (i + 1) & mask) {
		if (((i - map_home(map, map->slots[i].key)) & mask) >= ((i - gap) & mask)) {
			map->slots[gap] = map->slots[i];
			gap = i;
		}
	}
	map->slots[gap].key = 0;
}

union map_value map_remove(struct map *map, uint64_t key)
{
	const union map_value *found = map_find(map, key);

	if (!found)
		return (union map_value){};

	union map_value value = *found;

	if (key)
		close_gap(map,
			  ((const char *)found - (const char *)map->slots) / sizeof(*map->slots));
	else
		map->has_zero = false;
	map->count--;
	return value;
}

struct map_slot *map_next(const struct map *map, const struct map_slot *slot)
{
	size_t i = slot ? (size_t)(slot - map->slots) + 1 : 0;

	for (; i < map->capacity; i++)
		if (map->slots[i].key)
			return &map->slots[i];
	return i == map->capacity && map->has_zero ? &map->slots[i] : NULL;
}
