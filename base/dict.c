/* Byte strings as keys. */
#include "base/dict.h"

#include <xxhash.h>

void dict_deinit(struct dict *dict)
{
	vec_for_each(entry, &dict->entries)
		free(*entry);
	vec_deinit(&dict->entries);
	map_deinit(&dict->by_hash);
	dict->key_bytes = 0;
}

/* Keys whose hashes collide take consecutive hashes. Leaves the first free one in *hash. */
static struct dict_entry *look_up(const struct dict *dict, const void *key, size_t size,
				  uint64_t *hash)
{
	for (*hash = XXH3_64bits(key, size);; ++*hash) {
		struct dict_entry *entry = map_get(&dict->by_hash, *hash);

		if (!entry || (entry->size == size && !memcmp(entry->key, key, size)))
			return entry;
	}
}

struct dict_entry *dict_find(const struct dict *dict, const void *key, size_t size)
{
	uint64_t hash;

	return look_up(dict, key, size, &hash);
}

struct dict_entry *dict_at(struct dict *dict, const void *key, size_t size)
{
	uint64_t hash;
	struct dict_entry *entry = look_up(dict, key, size, &hash);

	if (entry)
		return entry;
	entry = xmalloc(sizeof(*entry) + size + 1);
	*entry = (struct dict_entry){ .index = dict->entries.count, .size = size };
	memcpy(entry->key, key, size);
	entry->key[size] = '\0';
	dict->key_bytes += size;
	map_at(&dict->by_hash, hash)->pointer = entry;
	vec_push(&dict->entries, entry);
	return entry;
}
