/*
 * Lists of numbers in a blob, two decimal digits to a byte, which SQL reads by means of hex(). The
 * half-byte A comes before each item of the list, and an F fills the last byte if need be.
 */
#pragma once

#include <endian.h>

#include "base/vec.h"

/* Starts zeroed. */
struct digits {
	VEC(unsigned char) bytes;
	size_t count; /* of half-bytes */
};

static inline size_t digits_needed(uint64_t number)
{
	size_t width = 0;

	for (; number; number /= 10)
		width++;
	return width;
}

/* Empties the list, and makes room for `count` half-bytes. */
static inline void digits_start(struct digits *digits, size_t count)
{
	digits->bytes.count = digits->count = 0;
	vec_resize(&digits->bytes, (count + 1) / 2);
	if (count % 2)
		vec_last(&digits->bytes) = 0xf;
}

static inline void digits_set(struct digits *digits, size_t place, unsigned int value)
{
	digits->bytes.items[place / 2] |= value << (place % 2 ? 0 : 4);
}

static inline void digits_begin_item(struct digits *digits)
{
	digits_set(digits, digits->count++, 0xa);
}

static inline void digits_add(struct digits *digits, uint64_t number, size_t width)
{
	digits->count += width;
	for (size_t place = digits->count; number; number /= 10)
		digits_set(digits, --place, number % 10);
}

/* Replaces the list by a blob, with the padding that digits_read needs. */
static inline void digits_load(struct digits *digits, const void *blob, size_t size)
{
	vec_reserve(&digits->bytes, size + sizeof(uint64_t));
	if (size)
		memcpy(digits->bytes.items, blob, size);
	memset(digits->bytes.items + size, 0, sizeof(uint64_t));
	digits->count = 2 * size;
}

/* The widest number that digits_read takes. Eight bytes hold it wherever it starts. */
#define MAX_DIGITS 15

/* The number that starts at a place before `count`, or at it. A width of 0 gives 0. */
static inline uint64_t digits_read(const struct digits *digits, size_t place, size_t width)
{
	uint64_t number;

	memcpy(&number, digits->bytes.items + place / 2, sizeof(number));
	number = be64toh(number) << place % 2 * 4 >> 4 >> (MAX_DIGITS - width) * 4;
	/* Joins the digits in pairs, then the pairs in fours, and so on. */
	number -= (number >> 4 & 0x0f0f0f0f0f0f0f0f) * (0x10 - 10);
	number -= (number >> 8 & 0x00ff00ff00ff00ff) * (0x100 - 100);
	number -= (number >> 16 & 0x0000ffff0000ffff) * (0x10000 - 10000);
	return number - (number >> 32) * (0x100000000 - 100000000);
}
