/* The temporary names that build tools make. A new tool is a new row. */
#include "toolchain/temporary.h"

#include <ctype.h>

/* Each pattern starts with one of these. */
#define PATTERN_STARTS "/-="

/* In a pattern, @ is a letter, digit or underscore, # a hex digit, and % a run of digits. */
static const struct temporary {
	const char *pattern;
	bool could_be_word; /* so it counts only with a capital or a digit among its @s */
} temporaries[] = {
	/* GCC */
	{ "/tmp/cc@@@@@@" },
	{ "/cc@@@@@@.s", true },
	{ "/cc@@@@@@.o", true },
	{ "/cc@@@@@@.res", true },
	{ "/cc@@@@@@.lt", true },
	/* clang */
	{ "-######.o" },
	{ "-######.s" },
	/* rustc, and Cargo, which hashes the flags into file names */
	{ "/rustc@@@@@@/", true },
	{ "-################" },
	{ "=################" },
	/* Go */
	{ "/go-build%" },
	{ "/go-link-%" },
	/* CMake */
	{ "/cmTC_#####" },
	{ "/TryCompile-@@@@@@" },
	/* Autoconf */
	{ "/conf@@@@@@/", true },
	{ "/cg@@@@@@/", true },
	/* Kbuild */
	{ "/.tmp_%" },
	/* mktemp, and Python's tempfile */
	{ "/tmp.@@@@@@@@@@" },
	{ "/tmp/tmp@@@@@@@@" },
};

static bool fits(char wanted, char byte)
{
	switch (wanted) {
	case '@':
		return isalnum((unsigned char)byte) || byte == '_';
	case '#':
		return isxdigit((unsigned char)byte);
	case '%':
		return isdigit((unsigned char)byte);
	default:
		return byte == wanted;
	}
}

/* Returns the end of the match that starts at `at`, or NULL. */
static const char *match(const struct temporary *temporary, const char *at)
{
	const char *pattern = temporary->pattern;
	bool random = !temporary->could_be_word;

	for (; *pattern; pattern++) {
		if (!fits(*pattern, *at))
			return NULL;
		random |= *pattern == '@' && !islower((unsigned char)*at) && *at != '_';
		at += *pattern == '%' ? strspn(at, "0123456789") : 1;
	}
	return random && !(strchr("@#", pattern[-1]) && isalnum((unsigned char)*at)) ? at : NULL;
}

/* Returns the first pattern that matches at *at, and moves *at past the match; or NULL. */
static const struct temporary *take_match(const char **at)
{
	for (size_t i = 0; i < ARRAY_SIZE(temporaries); i++) {
		const char *pattern = temporaries[i].pattern, *end;

		if (*pattern == **at && fits(pattern[1], (*at)[1]) &&
		    (end = match(&temporaries[i], *at))) {
			*at = end;
			return &temporaries[i];
		}
	}
	return NULL;
}

void temporary_mask(struct text *out, const char *name)
{
	const char *copied = name;

	for (const char *at = name; (at = strpbrk(at, PATTERN_STARTS));) {
		const char *end = at;
		const struct temporary *each = take_match(&end);

		if (!each) {
			at++;
			continue;
		}
		text_append(out, copied, at - copied);
		for (const char *wanted = each->pattern; *wanted; wanted++)
			text_add_char(out, strchr("@#%", *wanted) ? 'X' : *wanted);
		copied = at = end;
	}
	text_add(out, copied);
}
