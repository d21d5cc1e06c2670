/*
 * The growable array. A zeroed one is empty. Growing it moves the items, and the macros evaluate
 * their `vec` argument more than once.
 */
#pragma once

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

typedef VEC(uint32_t) u32_vec;
typedef VEC(int64_t) i64_vec;
typedef VEC(char *) string_vec;

/* Frees the array at the end of the scope, but not what its items point to. */
#define AUTO_VEC AUTO_FREE

static inline void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (items && needed <= *capacity)
		return items;
	*capacity = MAX(MAX(needed, *capacity * 2), 4);
	return xreallocarray(items, *capacity, item_size);
}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

#define vec_reserve(vec, needed) \
	((vec)->items = vec_grown((vec)->items, &(vec)->capacity, needed, vec_item_size(vec)))

/* Appends a value, which may be a compound literal. */
#define vec_push(vec, ...)                                         \
	do {                                                       \
		__typeof__(*(vec)->items) pushed_ = (__VA_ARGS__); \
		vec_reserve(vec, (vec)->count + 1);                \
		(vec)->items[(vec)->count++] = pushed_;            \
	} while (0)

/* Sets the count. New items are zeroed. */
#define vec_resize(vec, new_count)                                            \
	do {                                                                  \
		size_t count_ = (new_count);                                  \
		vec_reserve(vec, count_);                                     \
		if (count_ > (vec)->count)                                    \
			memset((vec)->items + (vec)->count, 0,                \
			       (count_ - (vec)->count) * vec_item_size(vec)); \
		(vec)->count = count_;                                        \
	} while (0)

/* Replaces `removed` items at `index` by `added` uninitialised ones. */
#define vec_splice(vec, index, removed, added)                               \
	do {                                                                 \
		size_t at_ = (index), out_ = (removed), in_ = (added);       \
		vec_reserve(vec, (vec)->count - out_ + in_);                 \
		memmove((vec)->items + at_ + in_, (vec)->items + at_ + out_, \
			((vec)->count - at_ - out_) * vec_item_size(vec));   \
		(vec)->count = (vec)->count - out_ + in_;                    \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_pop(vec) ((vec)->items[--(vec)->count])

#define vec_sort(vec, compare)                                                          \
	do {                                                                            \
		if ((vec)->count > 1)                                                   \
			qsort((vec)->items, (vec)->count, vec_item_size(vec), compare); \
	} while (0)

/* Declares `item` as a pointer to each item in turn. The body must not grow the array. */
#define vec_for_each(item, vec)                              \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_contains(vec, value)                     \
	({                                           \
		bool found_ = false;                 \
		vec_for_each(item_, vec)             \
			found_ |= *item_ == (value); \
		found_;                              \
	})

#define vec_deinit(vec) \
	(free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* For a string_vec that owns its strings. */
static inline void string_vec_deinit(string_vec *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_deinit(strings);
}
