/* A growable string of bytes, and tests on plain strings. A zeroed text is empty. */
#pragma once

#include "base/vec.h"

/* A NUL follows the bytes once anything was added. */
struct text {
	char *items;
	size_t count;
	size_t capacity;
};

#define AUTO_TEXT AUTO_VEC

void text_append(struct text *text, const void *bytes, size_t size);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char byte);
PRINTF_LIKE(2, 3) void text_printf(struct text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(struct text *text, const char *format, va_list args);

/* Keeps the first `count` bytes. */
void text_truncate(struct text *text, size_t count);

/* The text as a string, valid until it next changes. */
static inline const char *text_string(const struct text *text)
{
	return text->count ? text->items : "";
}

/* Hands the string to the caller, and leaves the text empty. */
RETURNS_NONNULL char *text_take(struct text *text);

/*
 * Replaces the text by what fd yields until its end, or by the first `limit` bytes of that.
 * Returns false, with errno set, if a read fails.
 */
bool text_read_fd(struct text *text, int fd, size_t limit);

/* The same for a file, which is opened so that a FIFO cannot block. */
bool text_read_file(struct text *text, const char *path, size_t limit);

/* NULL equals only NULL. */
static inline bool string_equal(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

static inline bool ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(string + length - suffix_length, suffix);
}

/* Returns the place of `string` among `count` names, or -1. NULL names are skipped. */
int string_index(const char *string, const char *const *names, size_t count);
