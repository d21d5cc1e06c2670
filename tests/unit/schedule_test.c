/* Reading job counts and paths from command lines, and the heap. */
#include "analyze/graph/drivers.h"
#include "analyze/graph/mentions.h"
#include "base/heap.h"
#include "base/text.h"
#include "tests/unit/test.h"

/* From a literal with "|" between the arguments. The caller frees the bytes. */
static struct arguments split(const char *line, char **bytes)
{
	*bytes = xstrdup(line);
	for (char *at = *bytes; (at = strchr(at, '|'));)
		*at++ = '\0';
	return (struct arguments){ *bytes, strlen(line) + 1 };
}

TEST(job_counts_are_read_in_every_spelling)
{
	static const struct {
		const char *line;
		int jobs;
	} cases[] = {
		{ "make|all", 0 },
		{ "make|-j8", 8 },
		{ "make|-j|8|all", 8 },
		{ "make|-skj3", 3 },
		{ "make|--jobs=5", 5 },
		{ "make|--jobs|6", 6 },
		{ "make|-j2|-j7", 7 },
		{ "make|-j|all", JOBS_UNLIMITED },
		{ "make|-j|-k|9", JOBS_UNLIMITED },
		{ "make|-j99999999999999999999", JOBS_UNLIMITED },
		{ "make|-Cj4|--jobserver-auth=3,4", 0 },
		{ "ninja|-j0", JOBS_UNLIMITED },
		{ "cargo|test|--|-j4", 0 },
		{ "xargs|-0P4|gzip", 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *bytes = NULL;
		struct arguments arguments = split(cases[i].line, &bytes);

		assert_int_equal(scheduler_jobs(scheduler_find(bytes), arguments), cases[i].jobs);
	}
}

TEST(interpreters_are_known_by_any_version)
{
	assert_true(is_interpreter("/usr/bin/python3.11"));
	assert_true(is_interpreter("dash"));
	assert_false(is_interpreter("python-config"));
	assert_false(is_interpreter(NULL));
	assert_false(is_shell("perl"));
}

static void list_mention(void *context, enum mention mention, const char *path)
{
	static const char marks[] = {
		[MENTION_INPUT] = '<', [MENTION_OUTPUT] = '>', [MENTION_LIBRARY] = '-'
	};

	text_printf(context, "%c%s", marks[mention], path);
}

TEST(paths_are_found_in_arguments_and_redirections)
{
	static const char *const cases[][2] = {
		{ "cc|-O2|a.o|@more|-lz|-o|app", "<cc<a.o<more-z<app>app" },
		{ "gen|--in=a|--output=b", "<gen<a>b" },
		{ "cp|-p|a|b", "<cp<a<b>b" },
		{ "touch|a|b", "<touch<a>a<b>b" },
		{ "sh|-ec|gen <a >>b 2>&1; x > 'c d';y>\"e\"", "<sh<a>b>c d>e" },
		{ "sh|-c|x >", "<sh" },
		{ "sh|-c|x >'", "<sh" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_TEXT struct text seen = {};
		AUTO_FREE char *bytes = NULL;
		struct arguments arguments = split(cases[i][0], &bytes);

		mentions_visit(bytes, arguments, list_mention, &seen);
		assert_string_equal(text_string(&seen), cases[i][1]);
	}
}

TEST(the_heap_sorts)
{
	AUTO_VEC struct heap heap = {};
	uint64_t seed = 1, sum = 0, last = 0;

	for (int i = 0; i < 1000; i++) {
		uint64_t value = random_below(&seed, 300);

		heap_push(&heap, value, value);
		sum += value;
	}
	while (heap.count) {
		uint64_t value = heap_pop(&heap);

		assert_in_range(value, last, 299);
		sum -= last = value;
	}
	assert_int_equal(sum, 0);
}

RUN_TESTS(cmocka_unit_test(job_counts_are_read_in_every_spelling),
	  cmocka_unit_test(interpreters_are_known_by_any_version),
	  cmocka_unit_test(paths_are_found_in_arguments_and_redirections),
	  cmocka_unit_test(the_heap_sorts))
