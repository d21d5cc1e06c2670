/* Decoding UTF-8, whatever the locale. */
#pragma once

#include "base/macros.h"

#define UTF8_INVALID UINT32_MAX

/*
 * Decodes the character at *at, which must be before `end`, and moves *at past it. A byte that
 * starts no well-formed character gives UTF8_INVALID and is skipped alone.
 */
uint32_t utf8_next(const char **at, const char *end);

bool utf8_valid(const char *bytes, size_t size);

/* Returns the end of the run of printable ASCII at `at`, which needs no decoding. */
static inline const char *utf8_skip_plain(const char *at, const char *end)
{
	while (at < end && *at >= ' ' && *at < 0x7f)
		at++;
	return at;
}

/* Whether a terminal would act on the character, or reorder a line for it, not show it. */
bool utf8_is_control(uint32_t character);
