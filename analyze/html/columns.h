/*
 * Writing the page's data as JSON. Long lists are written column by column, in coarser units, and
 * as differences where that makes the numbers small: they compress well and parse quickly.
 */
#pragma once

#include "base/json.h"
#include "base/vec.h"

/* Writes an array with the expression's value for each `item` of a vec. */
#define WRITE_COLUMN(json, key, item, vec, expression) \
	do {                                           \
		begin_list(json, key);                 \
		vec_for_each(item, vec)                \
			json_int(json, expression);    \
		json_end_array(json);                  \
	} while (0)

static inline void begin_list(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_array(json);
}

static inline void begin_section(struct json *json, const char *key)
{
	json_string(json, key);
	json_begin_object(json);
}

static inline int64_t difference(int64_t *previous, int64_t value)
{
	return value - TAKE(*previous, value);
}
