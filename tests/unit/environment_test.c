/* Environments: which variables are kept, how they change from exec to exec, and between runs. */
#include "analyze/rerun/environment.h"
#include "tests/unit/test.h"
#include "toolchain/environment.h"
#include "tracer/model/environment.h"

#define assert_list(text, expected)                                            \
	do {                                                                   \
		assert_int_equal((text).count, sizeof(expected));              \
		assert_memory_equal((text).items, expected, sizeof(expected)); \
	} while (0)

#define TOLD(list) \
	(&(struct event_exec){ .environment_raw = (list), .environment_size = sizeof(list) })

TEST(cargos_common_names_count_only_under_cargo)
{
	static const char plain[] = "HOST=a\0PATH=b\0XPATH=c\0CC CXX=d\0=e";
	static const char cargo[] = "HOST=a\0CARGO_REGISTRY_TOKEN=b\0CARGO_MANIFEST_DIR=c";
	AUTO_TEXT struct text kept = {};

	environment_pick_steering(plain, sizeof(plain), &kept);
	assert_list(kept, "PATH=b");
	environment_pick_steering(cargo, sizeof(cargo), &kept);
	assert_list(kept, "HOST=a\0CARGO_MANIFEST_DIR=c");
}

TEST(a_change_is_not_lost_behind_an_exec_whose_environment_was_missed)
{
	AUTO(environment_deinit) struct environment first = {}, missed = {}, last = {};

	setenv("INHERITED", "1", true);
	environment_describe(&first, TOLD("INHERITED=1\0CC=gcc\0NEW=1"), NULL);
	assert_list(first.changes, "CC=gcc\0NEW=1");
	environment_describe(&missed, &(struct event_exec){}, &first);
	assert_int_equal(missed.changes.count, 0);
	environment_describe(&last, TOLD("NEW=1\0CC=clang\0CC=unused"), &missed);
	assert_list(last.changes, "CC=clang\0INHERITED");
}

TEST(differences_name_each_variable_but_no_secret)
{
	char *old[] = { "A=1", "B=1", "C=1", "E", "SAME=1", "TOKEN=first" };
	char *new[] = { "A=2", "C", "D=1", "SAME=1", "TOKEN=second" };
	const string_vec before = { old, ARRAY_SIZE(old) }, after = { new, ARRAY_SIZE(new) };
	AUTO_FREE char *line = environment_differences(&before, &after);

	assert_string_equal(line, "A=1 -> 2, -B, -C, +D=1, +E, TOKEN=REDACTED -> REDACTED");
	assert_null(environment_differences(&before, &before));
	assert_null(environment_differences(&(string_vec){}, &after));
}

RUN_TESTS(cmocka_unit_test(cargos_common_names_count_only_under_cargo),
	  cmocka_unit_test(a_change_is_not_lost_behind_an_exec_whose_environment_was_missed),
	  cmocka_unit_test(differences_name_each_variable_but_no_secret))
