/* The temporary names that build tools make. A new tool is a new row. */
#include "toolchain/temporary.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/path.h"

/* Each pattern starts with one of these. */
#define PATTERN_STARTS "/-="
#define MIN_RANDOM_LENGTH 6

enum temporary_trait {
	/* It could be an ordinary word, so it counts only with a capital or a digit in its @s. */
	MAY_BE_WORD = 1 << 0,
	/* A tool passes data to its helpers through this file, or through files in this directory.
	 */
	INTERMEDIATE = 1 << 1,
};

/* In a pattern, @ is a letter, digit or underscore, # a hex digit, and % a run of digits. */
static const struct temporary {
	const char *pattern;
	unsigned traits;
} temporaries[] = {
	/* GCC */
	{ "/tmp/cc@@@@@@" },
	{ "/cc@@@@@@.s", MAY_BE_WORD | INTERMEDIATE },
	{ "/cc@@@@@@.o", MAY_BE_WORD | INTERMEDIATE },
	{ "/cc@@@@@@.i", MAY_BE_WORD | INTERMEDIATE },
	{ "/cc@@@@@@.ii", MAY_BE_WORD | INTERMEDIATE },
	{ "/cc@@@@@@.mk", MAY_BE_WORD | INTERMEDIATE },
	{ "/cc@@@@@@.lto.o", MAY_BE_WORD | INTERMEDIATE },
	{ "/cc@@@@@@.res", MAY_BE_WORD },
	{ "/cc@@@@@@.lt", MAY_BE_WORD },
	/* clang */
	{ "-######.o", INTERMEDIATE },
	{ "-######.s", INTERMEDIATE },
	{ "-######.i", INTERMEDIATE },
	{ "-######.bc", INTERMEDIATE },
	/* nvcc */
	{ "/tmpxft_########_########", INTERMEDIATE },
	/* ccache and distcc */
	{ "/cpp_stdout.tmp.@@@@@@", INTERMEDIATE },
	{ "/tmp.cpp_stdout.@@@@@@", INTERMEDIATE },
	{ "/cpp_stdout.@@@@@@", INTERMEDIATE },
	{ "/distcc_########", INTERMEDIATE },
	{ "/distccd_########", INTERMEDIATE },
	/* rustc, and Cargo, which hashes the flags into file names */
	{ "/rustc@@@@@@/", MAY_BE_WORD | INTERMEDIATE },
	{ "-################" },
	{ "=################" },
	/* Go */
	{ "/go-build%", INTERMEDIATE },
	{ "/cgo-gcc-input-%", INTERMEDIATE },
	{ "/go-link-%", INTERMEDIATE },
	/* CMake */
	{ "/cmTC_#####" },
	{ "/TryCompile-@@@@@@" },
	/* Autoconf */
	{ "/conf@@@@@@/", MAY_BE_WORD },
	{ "/cg@@@@@@/", MAY_BE_WORD },
	/* Kbuild */
	{ "/.tmp_%" },
	/* mktemp, and Python's tempfile */
	{ "/tmp.@@@@@@@@@@" },
	{ "/tmp/tmp@@@@@@@@" },
};

/* For fnmatch: intermediate files that may lie beside the output, of GCC's LTO and of rustc. */
static const char *const intermediate_names[] = { "*.ltrans[0-9]*", "*.ltrans.out",
						  "*.debug.temp.o", "*.rcgu.o" };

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
static const char *match(const struct temporary *temporary, const char *at, bool accept_words)
{
	const char *pattern = temporary->pattern;
	bool random = accept_words || !(temporary->traits & MAY_BE_WORD);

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
		    (end = match(&temporaries[i], *at, false))) {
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

size_t temporary_prefix_length(const char *path)
{
	/* A pattern that starts otherwise is a hash in a name, which stays from run to run. */
	for (const char *at = path; (at = strchr(at, '/')); at++) {
		const char *end = at;

		if (take_match(&end))
			return end - path - (end[-1] == '/');
	}
	return 0;
}

static size_t word_length(const char *at)
{
	size_t length = 0;

	while (fits('@', at[length]))
		length++;
	return length;
}

/* With a template of one's own, as in /tmp/report.k3XbQz, only the capitals give it away. */
static void mask_mixed_case(char *name)
{
	for (char *at = name; *at && *at != '/' && *at != '\n'; at += MAX(word_length(at), 1)) {
		size_t length = word_length(at), plain = 0;

		while (plain < length && !isupper((unsigned char)at[plain]))
			plain++;
		if (length >= MIN_RANDOM_LENGTH && plain < length)
			memset(at, 'X', length);
	}
}

void temporary_mask_loosely(struct text *out, const char *name)
{
	size_t start = out->count;

	temporary_mask(out, name);
	for (char *at = out->items + start; (at = strstr(at, "/tmp/"));)
		mask_mixed_case(at += strlen("/tmp/"));
}

/* Whether a match that ends at `end` covers a whole name: /cc123456.s is not in /cc123456.sh. */
static bool ends_name(const struct temporary *temporary, const char *end)
{
	char last = temporary->pattern[strlen(temporary->pattern) - 1];

	return !isalpha((unsigned char)last) || !*end;
}

static bool is_intermediate(const char *path, bool accept_words)
{
	for (size_t i = 0; i < ARRAY_SIZE(intermediate_names); i++)
		if (!fnmatch(intermediate_names[i], path, 0))
			return true;
	/* Tools name the others by absolute paths, in whatever directory TMPDIR says. */
	for (const char *at = path, *end; *path == '/' && (at = strpbrk(at, PATTERN_STARTS)); at++)
		for (const struct temporary *each = temporaries;
		     each < temporaries + ARRAY_SIZE(temporaries); each++)
			if (each->traits & INTERMEDIATE && *each->pattern == *at &&
			    (end = match(each, at, accept_words)) && ends_name(each, end))
				return true;
	return false;
}

bool temporary_is_intermediate(const char *path)
{
	return is_intermediate(path, path_base(path) == path + strlen("/tmp/") &&
					     starts_with(path, "/tmp/"));
}

bool temporary_may_be_intermediate(const char *path)
{
	return is_intermediate(path, true);
}
