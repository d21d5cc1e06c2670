/* Mappings in sorted arrays, which a forked child shares with its parent until either changes. */
#include "tracer/module/address_space.h"

#include "base/search.h"
#include "base/vec.h"

/* A process may have tens of thousands, and a new one moves only those of its own chunk. */
#define MAX_CHUNK_MAPPINGS 256

struct chunk {
	uint64_t start; /* that of its first mapping */
	VEC(struct mapping) mappings; /* in address order, with no overlap */
};

struct layout {
	unsigned int references;
	uint64_t version;
	VEC(struct chunk) chunks; /* in address order */
};

static atomic_uint_least64_t last_version;

struct address_space {
	struct layout *layout;
};

static struct address_space *space_sharing(struct layout *layout)
{
	struct address_space *space = NEW(struct address_space);

	space->layout = layout;
	layout->references++;
	return space;
}

struct address_space *address_space_create(void)
{
	struct layout *layout = NEW(struct layout);

	layout->version = ++last_version;
	return space_sharing(layout);
}

struct address_space *address_space_copy(const struct address_space *space)
{
	return space_sharing(space->layout);
}

void address_space_destroy(struct address_space *space)
{
	if (space && !--space->layout->references) {
		vec_for_each(chunk, &space->layout->chunks) {
			vec_for_each(mapping, &chunk->mappings)
				pinned_file_release(mapping->file);
			vec_deinit(&chunk->mappings);
		}
		vec_deinit(&space->layout->chunks);
		free(space->layout);
	}
	free(space);
}

static void chunk_append(struct chunk *chunk, const struct mapping *mappings, size_t count)
{
	size_t old_count = chunk->mappings.count;

	vec_resize(&chunk->mappings, old_count + count);
	memcpy(chunk->mappings.items + old_count, mappings, count * sizeof(*mappings));
	chunk->start = chunk->mappings.items->start;
}

static struct layout *layout_to_change(struct address_space *space)
{
	struct layout *shared = space->layout;

	if (shared->references == 1)
		return shared;
	shared->references--;
	space->layout = NEW(struct layout);
	space->layout->references = 1;
	vec_for_each(chunk, &shared->chunks) {
		vec_push(&space->layout->chunks, (struct chunk){});
		chunk_append(&vec_last(&space->layout->chunks), chunk->mappings.items,
			     chunk->mappings.count);
		vec_for_each(mapping, &chunk->mappings)
			pinned_file_retain(mapping->file);
	}
	return space->layout;
}

static struct mapping part_of(const struct mapping *whole, uint64_t start, uint64_t end)
{
	return (struct mapping){ start, end, whole->file_offset + (start - whole->start),
				 pinned_file_retain(whole->file) };
}

static void chunk_overlay(struct chunk *chunk, struct mapping mapping)
{
	const struct mapping *old = chunk->mappings.items;
	size_t first = count_up_to(old, chunk->mappings.count, end, mapping.start);
	size_t past = count_up_to(old, chunk->mappings.count, start, mapping.end - 1);
	struct mapping added[3];
	size_t count = 0;

	if (first < past && old[first].start < mapping.start)
		added[count++] = part_of(&old[first], old[first].start, mapping.start);
	added[count++] = mapping;
	if (first < past && old[past - 1].end > mapping.end)
		added[count++] = part_of(&old[past - 1], mapping.end, old[past - 1].end);
	for (size_t i = first; i < past; i++)
		pinned_file_release(old[i].file);
	vec_splice(&chunk->mappings, first, past - first, count);
	memcpy(chunk->mappings.items + first, added, count * sizeof(*added));
	chunk->start = chunk->mappings.items->start;
}

/* Joins the chunks that the range touches into one, and returns its index. */
static size_t join_chunks(struct layout *layout, uint64_t start, uint64_t end)
{
	if (!layout->chunks.count)
		vec_push(&layout->chunks, (struct chunk){});

	struct chunk *chunks = layout->chunks.items;
	size_t index = MAX(count_up_to(chunks, layout->chunks.count, start, start), 1) - 1, past;

	for (past = index + 1; past < layout->chunks.count && chunks[past].start < end; past++) {
		chunk_append(&chunks[index], chunks[past].mappings.items,
			     chunks[past].mappings.count);
		vec_deinit(&chunks[past].mappings);
	}
	if (past > index + 1)
		vec_splice(&layout->chunks, index + 1, past - index - 1, 0);
	return index;
}

static void split_if_long(struct layout *layout, size_t index)
{
	struct chunk *chunk = &layout->chunks.items[index], second = {};
	size_t half = chunk->mappings.count / 2;

	if (chunk->mappings.count <= MAX_CHUNK_MAPPINGS)
		return;
	chunk_append(&second, chunk->mappings.items + half, chunk->mappings.count - half);
	chunk->mappings.count = half;
	vec_splice(&layout->chunks, index + 1, 0, 1);
	layout->chunks.items[index + 1] = second;
}

void address_space_map(struct address_space *space, const struct mapped_file *mapped)
{
	uint64_t start = mapped->start, end = start + mapped->size;

	if (end <= start) {
		pinned_file_release(mapped->pinned);
		return;
	}

	struct layout *layout = layout_to_change(space);
	size_t index = join_chunks(layout, start, end);

	chunk_overlay(&layout->chunks.items[index],
		      (struct mapping){ start, end, mapped->file_offset,
					mapped->pinned ?: pinned_file_missing(mapped) });
	split_if_long(layout, index);
	layout->version = ++last_version;
}

uint64_t address_space_version(const struct address_space *space)
{
	return space->layout->version;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
	const struct chunk *chunk = last_starting_by(&space->layout->chunks, address);
	const struct mapping *mapping = chunk ? last_starting_by(&chunk->mappings, address) : NULL;

	return mapping && address < mapping->end ? mapping : NULL;
}
