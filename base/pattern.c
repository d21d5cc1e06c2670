/* regcomp, with errors that say what to write. */
#include "base/pattern.h"

#include <string.h>

#define MAX_REASON_BYTES 128

/* POSIX would read Perl's \d as the letter, and the pattern would silently match nothing. */
static bool has_digit_class(const char *at)
{
	for (; (at = strchr(at, '\\')) && at[1]; at += 2)
		if (at[1] == 'd' || at[1] == 'D')
			return true;
	return false;
}

struct error *pattern_compile(regex_t *regex, const char *pattern, int flags, const char *taker)
{
	char reason[MAX_REASON_BYTES];

	if (has_digit_class(pattern))
		return error_usage("%s '%s' has \\d: write [0-9] for a digit", taker, pattern);

	int code = regcomp(regex, pattern, REG_EXTENDED | flags);

	if (!code)
		return NULL;
	regerror(code, regex, reason, sizeof(reason));
	return error_usage("%s takes an extended regular expression, not '%s': %s", taker, pattern,
			   reason);
}
