/* Reading a process's auxiliary vector. */
#pragma once

#include <elf.h>

#include "base/cursor.h"
#include "base/text.h"

struct auxv {
	const char *bytes;
	size_t size; /* may reach past the last entry */
	size_t word_size; /* 4 or 8 */
};

/* `file` is the `auxv` file of a 64-bit process. */
static inline struct auxv auxv_of_file(const struct text *file)
{
	return (struct auxv){ file->items, file->count, sizeof(uint64_t) };
}

/* The value of an entry such as AT_PHDR, or 0. */
static inline uint64_t auxv_value(struct auxv auxv, uint64_t wanted)
{
	struct cursor words = cursor_over(auxv.bytes, auxv.size);
	uint64_t type = 0, value = 0;

	do {
		cursor_copy(&words, &type, auxv.word_size);
		cursor_copy(&words, &value, auxv.word_size);
	} while (type != wanted && type != AT_NULL);
	return type == wanted ? value : 0;
}
