/* One search for secrets, shared by the files of this folder. */
#pragma once

#include <limits.h>

#include "base/vec.h"

/* A user with no password and a name this long is a token. */
#define MIN_TOKEN_AS_USER_BYTES 20

struct match {
	const char *start, *end;
	bool certain; /* enough so to look for the same bytes elsewhere */
};

struct scan {
	const char *start, *end; /* there is a NUL at `end`, or just before it */
	bool arguments; /* they are arguments, each ended by a NUL, and not one text */
	VEC(struct match) matches; /* in any order; they may overlap */
};

static inline void scan_add(struct scan *scan, const char *start, const char *end, bool certain)
{
	if (start < end)
		vec_push(&scan->matches, (struct match){ start, end, certain });
}

/* Whatever the locale. */
static inline bool is_lower(char byte)
{
	return byte >= 'a' && byte <= 'z';
}

static inline bool is_upper(char byte)
{
	return byte >= 'A' && byte <= 'Z';
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool is_alphanumeric(char byte)
{
	return is_lower(byte) || is_upper(byte) || is_digit(byte);
}

static inline bool is_name_byte(char byte)
{
	static const bool members[UCHAR_MAX + 1] = {
		['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,
		['_'] = true,	      ['-'] = true,	    ['.'] = true,
	};

	return members[(unsigned char)byte];
}

static inline bool is_one_of(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

static inline bool ends_word(char byte)
{
	return !byte || byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

/* Whether a shell would put something else in its place, as for $TOKEN or $(cat file). */
static inline bool is_reference(const char *value)
{
	return *value == '`' || (*value == '$' && (is_lower(value[1]) || is_upper(value[1]) ||
						   (value[1] && strchr("_{(", value[1]))));
}

/* A set of pairs of bytes, by which a search passes over most places at once. */
struct pairs {
	uint64_t bits[(UINT16_MAX + 1) / 64];
};

static inline uint16_t pair_at(const char *at)
{
	uint16_t pair;

	memcpy(&pair, at, sizeof(pair));
	return pair;
}

static inline void pairs_add(struct pairs *pairs, const char *at)
{
	pairs->bits[pair_at(at) / 64] |= UINT64_C(1) << pair_at(at) % 64;
}

static inline bool pairs_have(const struct pairs *pairs, const char *at)
{
	return pairs->bits[pair_at(at) / 64] >> pair_at(at) % 64 & 1;
}

/* The values of options, variables and headers with telling names. */
void find_named_values(struct scan *scan);

/* Passwords in URLs, and tokens in well-known formats. */
void find_formats(struct scan *scan);
