/* Durations, sizes and counts, as users type and read them. */
#pragma once

#include "base/error.h"

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* Each gives a usage error that names `option`. A bare duration is in seconds; a size, in bytes. */
struct error *parse_duration(const char *option, const char *string, int64_t *ns);
struct error *parse_size(const char *option, const char *string, int64_t *bytes);
struct error *parse_integer(const char *option, const char *string, int64_t min, int64_t max,
			    int64_t *value);

/* Finds `string` among `count` names; the error lists them. */
struct error *parse_choice(const char *option, const char *string, const char *const *names,
			   size_t count, int *index);

/* A short string by value, so that format_size(n).text can be an argument of printf. */
struct figure {
	char text[32];
};

/* What does not fit is cut off. */
PRINTF_LIKE(1, 2) struct figure figure_printf(const char *format, ...);

/* UNKNOWN gives "-". */
struct figure format_seconds(int64_t ns); /* 12.34 */
struct figure format_duration(int64_t ns); /* 350 us, 12 ms, 4.20 s, 3 min 05 s */
struct figure format_size(int64_t bytes); /* 512 B, 1.5 KiB, 18 MiB */
struct figure format_integer(int64_t value); /* 1234567 */
struct figure format_count(int64_t count); /* 1,234,567 */

/* A percentage that is rounded down, so that 100% means all: 99.9% */
struct figure format_share_down(int64_t part, int64_t whole);

/* "s" unless the count is 1. */
static inline const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}
