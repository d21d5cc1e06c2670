/* Leaving out the last arguments of a long command. */
#include "tracer/wait/command_line.h"

#include "base/escape.h"

/* No argument is begun after the first size, or shown if it would end after the second. */
#define ENOUGH_BYTES 120
#define MAX_BYTES 2000

char *command_line_abridge(const char *argv_raw, size_t size)
{
	AUTO_TEXT struct text quoted = {};
	size_t kept = 0;

	while (kept < MIN(size, ENOUGH_BYTES)) {
		size_t end = kept + strnlen(argv_raw + kept, size - kept) + 1;

		if (end > MAX_BYTES)
			break;
		kept = MIN(end, size);
	}
	escape_shell_command(&quoted, argv_raw, kept);
	text_add(&quoted, kept < size ? " ..." : "");
	return text_take(&quoted);
}
