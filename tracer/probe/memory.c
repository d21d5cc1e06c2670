/* Reading another process's memory through a cache of blocks. */
#include "tracer/probe/memory.h"

#define MAX_READS_PER_WALK 2048
#define SMALLEST_PAGE_BYTES 4096

void memory_begin_walk(struct memory *memory)
{
	memory->failed = false;
	memory->reads_left = MAX_READS_PER_WALK;
	memset(memory->block_addresses, 0, sizeof(memory->block_addresses));
}

static bool fetch(struct memory *memory, uint64_t address, void *out, size_t size)
{
	if (!memory_require(memory, address && memory->reads_left))
		return false;
	memory->reads_left--;
	return memory_require(memory, memory->read(memory->source, address, out, size) == size);
}

/* The bytes from `address` to the end of its block, and how many they are; or NULL. */
static const unsigned char *rest_of_block(struct memory *memory, uint64_t address, size_t *size)
{
	size_t offset = address % MEMORY_BLOCK_BYTES;
	size_t slot = address / MEMORY_BLOCK_BYTES % MEMORY_BLOCKS;
	uint64_t start = address - offset;

	if (!memory_require(memory, start))
		return NULL;
	if (memory->block_addresses[slot] != start &&
	    !fetch(memory, start, memory->blocks[slot], MEMORY_BLOCK_BYTES))
		return NULL;
	memory->block_addresses[slot] = start;
	*size = MEMORY_BLOCK_BYTES - offset;
	return memory->blocks[slot] + offset;
}

void memory_fetch_page(struct memory *memory, uint64_t address)
{
	uint64_t start = address - address % SMALLEST_PAGE_BYTES;
	size_t first = start / MEMORY_BLOCK_BYTES % MEMORY_BLOCKS;

	if (memory->block_addresses[first] == start)
		return;

	bool fetched = fetch(memory, start, memory->blocks + first, SMALLEST_PAGE_BYTES);

	for (size_t i = 0; i < SMALLEST_PAGE_BYTES / MEMORY_BLOCK_BYTES; i++)
		memory->block_addresses[first + i] = fetched ? start + i * MEMORY_BLOCK_BYTES : 0;
}

void memory_copy(struct memory *memory, uint64_t address, void *out, size_t size)
{
	const unsigned char *bytes;
	size_t available;

	if (size > MEMORY_BLOCK_BYTES)
		fetch(memory, address, out, size);
	else
		for (size_t done = 0;
		     done < size && (bytes = rest_of_block(memory, address + done, &available));
		     done += available)
			memcpy((char *)out + done, bytes, MIN(available, size - done));
	if (memory->failed)
		memset(out, 0, size);
}

/* Every architecture that the recorder runs on is little-endian. */
uint64_t memory_integer(struct memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	memory_copy(memory, address, &value, size);
	return value;
}

uint64_t field_in_copy(const void *copy, struct field field)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)copy + field.offset, field.size);
	return value;
}

const char *memory_string(struct memory *memory, uint64_t address, size_t limit, struct text *out)
{
	const unsigned char *bytes;
	size_t available;

	text_truncate(out, 0);
	while ((bytes = rest_of_block(memory, address + out->count, &available))) {
		size_t length = strnlen((const char *)bytes, available);

		text_append(out, bytes, length);
		if (!memory_require(memory, out->count <= limit) || length < available)
			break;
	}
	if (memory->failed)
		text_truncate(out, 0);
	return text_string(out);
}
