/*
 * Reading the memory of a running process, for a probe. The process may change what is being read,
 * and may be hostile. A read that fails gives zero and sets `failed`, so a walk checks once.
 */
#pragma once

#include "base/text.h"

#define MEMORY_BLOCK_BYTES 512
#define MEMORY_BLOCKS 64

/* Copies up to the first byte that cannot be read, and returns how many bytes that was. */
typedef size_t memory_reader(int64_t source, uint64_t address, void *out, size_t size);

/* Each block is fetched with one system call, and serves until the walk ends. */
struct memory {
	memory_reader *read;
	int64_t source; /* for `read`: a pid, except in tests */
	bool failed;
	unsigned int reads_left; /* in this walk, so that no walk can go on for long */
	uint64_t block_addresses[MEMORY_BLOCKS]; /* 0 for a block that holds nothing */
	unsigned char blocks[MEMORY_BLOCKS][MEMORY_BLOCK_BYTES];
};

/* An unsigned integer or a pointer within a structure of the other process. */
struct field {
	uint16_t offset;
	uint8_t size; /* 1 to 8 bytes */
};

/* Forgets what was fetched, and any failure. */
void memory_begin_walk(struct memory *memory);

/* Fails the walk unless the condition holds. Returns whether the walk is still good. */
static inline bool memory_require(struct memory *memory, bool condition)
{
	memory->failed |= !condition;
	return !memory->failed;
}

/* Fetches all the blocks of the address's page at once, for a walk that will need most of them. */
void memory_fetch_page(struct memory *memory, uint64_t address);

void memory_copy(struct memory *memory, uint64_t address, void *out, size_t size);
uint64_t memory_integer(struct memory *memory, uint64_t address, size_t size);

static inline uint64_t memory_pointer(struct memory *memory, uint64_t address)
{
	return memory_integer(memory, address, sizeof(uint64_t));
}

static inline uint64_t memory_field(struct memory *memory, uint64_t object, struct field field)
{
	return memory_integer(memory, object + field.offset, field.size);
}

/* The same field, in a copy of the structure. */
uint64_t field_in_copy(const void *copy, struct field field);

/* Replaces `out` by a NUL-terminated string. One of more than `limit` bytes fails the walk. */
const char *memory_string(struct memory *memory, uint64_t address, size_t limit, struct text *out);
