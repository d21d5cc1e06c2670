/* A growable string of bytes. */
#include "base/text.h"

#include <fcntl.h>

void text_append(struct text *text, const void *bytes, size_t size)
{
	vec_reserve(text, text->count + size + 1);
	if (size)
		memcpy(text->items + text->count, bytes, size);
	text->count += size;
	text->items[text->count] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

void text_add_char(struct text *text, char byte)
{
	text_append(text, &byte, 1);
}

void text_vprintf(struct text *text, const char *format, va_list args)
{
	char start[256];
	va_list again;

	va_copy(again, args);

	int length = vsnprintf(start, sizeof(start), format, args);

	if (length >= 0 && (size_t)length < sizeof(start)) {
		text_append(text, start, length);
	} else {
		AUTO_FREE char *whole = xvasprintf(format, again);

		text_add(text, whole);
	}
	va_end(again);
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vprintf(text, format, args);
	va_end(args);
}

void text_truncate(struct text *text, size_t count)
{
	text->count = MIN(text->count, count);
	text_append(text, "", 0);
}

char *text_take(struct text *text)
{
	text_append(text, "", 0);
	return TAKE(*text, (struct text){}).items;
}

bool text_read_fd(struct text *text, int fd, size_t limit)
{
	ssize_t got = 1;

	text->count = 0;
	while (got > 0 && text->count < limit) {
		vec_reserve(text, text->count + 4096);

		size_t room = MIN(text->capacity - 1, limit) - text->count;

		got = TEMP_FAILURE_RETRY(read(fd, text->items + text->count, room));
		text->count += MAX(got, 0);
	}
	text_append(text, "", 0);
	return got >= 0;
}

bool text_read_file(struct text *text, const char *path, size_t limit)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	return fd >= 0 && text_read_fd(text, fd, limit);
}

int string_index(const char *string, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && !strcmp(string, names[i]))
			return (int)i;
	return -1;
}
