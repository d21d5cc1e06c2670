/* The containers, escaping, paths and units of base/. */
#include "base/dict.h"
#include "base/escape.h"
#include "base/heap.h"
#include "base/path.h"
#include "base/proc_stat.h"
#include "base/status.h"
#include "tests/unit/test.h"

TEST(the_map_agrees_with_a_plain_array)
{
	AUTO(map_deinit) struct map map = {};
	int64_t plain[500] = {};
	uint64_t seed = 4;

	for (int64_t round = 1; round < 50000; round++) {
		uint64_t key = random_below(&seed, ARRAY_SIZE(plain));

		if (random_below(&seed, 2))
			assert_int_equal(map_remove(&map, key).number, TAKE(plain[key], 0));
		else
			plain[key] = map_at(&map, key)->number = round;
	}
	map_for_each(slot, &map)
		assert_int_equal(slot->value.number, TAKE(plain[slot->key], 0));
	assert_memory_equal(plain, (int64_t[ARRAY_SIZE(plain)]){}, sizeof(plain));
}

TEST(the_dict_tells_keys_apart_by_every_byte)
{
	AUTO(dict_deinit) struct dict dict = {};

	assert_int_equal(dict_at(&dict, "a\0b", 3)->index, 0);
	assert_int_equal(dict_at(&dict, "a\0c", 3)->index, 1);
	assert_int_equal(dict_at(&dict, "a\0b", 3)->index, 0);
	assert_null(dict_find_string(&dict, "a"));
}

TEST(controls_and_invalid_bytes_are_inert_in_a_terminal)
{
	AUTO_TEXT struct text shown = {};

	escape_terminal(&shown, "\xc3\xa9\033[2J\n\xff\xc2\x9b\xed\xa0\x80");
	assert_string_equal(shown.items, "\xc3\xa9\\x1b[2J\\n\\xff\\xc2\\x9b\\xed\\xa0\\x80");
}

TEST(paths_become_absolute_and_plain)
{
	static const char *const cases[][3] = { { "/a/b", "../c/./d", "/a/c/d" },
						{ "/a", "//x//y/", "/x/y" },
						{ "/", "../..", "/" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *path = path_absolute(cases[i][0], cases[i][1]);

		assert_string_equal(path, cases[i][2]);
	}
	assert_null(path_absolute(NULL, "relative"));
}

TEST(durations_take_units_and_refuse_nonsense)
{
	static const char *const nonsense[] = { "", "ms", "-1s", "5 parsecs", "nan", "1e99s" };
	int64_t ns;

	assert_ok(parse_duration("-x", "500ms", &ns));
	assert_int_equal(ns, 500 * NS_PER_MS);
	assert_ok(parse_duration("-x", "1.5m", &ns));
	assert_int_equal(ns, 90 * NS_PER_S);
	for (size_t i = 0; i < ARRAY_SIZE(nonsense); i++) {
		AUTO_ERROR struct error *error = parse_duration("-x", nonsense[i], &ns);

		assert_true(error && error->usage && strstr(error->message, "-x"));
	}
}

TEST(a_name_in_a_stat_line_may_hold_anything)
{
	struct proc_stat stat;

	assert_true(proc_stat_parse("7 (a) S (b) R 6 7 7 0 -1 0 1 2 3 4 50 60 0 0 20 0 1 0 9 8 77",
				    &stat));
	assert_string_equal(stat.name, "a) S (b");
	assert_true(stat.state == 'R' && stat.parent_pid == 6 && stat.rss_pages == 77);
	assert_false(proc_stat_parse("7 (a) R 6 7", &stat));
}

TEST(the_heap_orders_by_exact_key_and_then_by_arrival)
{
	/* A double cannot tell these keys apart. */
	const int64_t base = INT64_C(1) << 60;
	AUTO_VEC struct heap heap = {};
	int64_t keys[2000];
	uint64_t seed = 9;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		keys[i] = base + (int64_t)random_below(&seed, 20);
		heap_push_pointer(&heap, keys[i], &keys[i]);
	}
	assert_null(heap_pop_pointer(&heap, base - 1));
	for (int64_t key = base; key < base + 20; key++)
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			if (keys[i] == key)
				assert_ptr_equal(heap_pop_pointer(&heap, key), &keys[i]);
	assert_int_equal(heap.count, 0);
}

TEST(a_status_has_one_wording)
{
	assert_string_equal(format_status(2, UNKNOWN).text, "exit 2");
	assert_string_equal(format_status(UNKNOWN, 15).text, "killed by SIGTERM");
	assert_string_equal(format_status(UNKNOWN, 40).text, "killed by signal 40");
	assert_string_equal(format_status(UNKNOWN, UNKNOWN).text, "status not known");
}

TEST(a_share_is_100_percent_only_if_it_is_all)
{
	assert_string_equal(format_share_down(9996, 10000).text, "99.9%");
	assert_string_equal(format_share_down(INT64_MAX - 1, INT64_MAX).text, "99.9%");
	assert_string_equal(format_share_down(7, 8).text, "87.5%");
	assert_string_equal(format_share_down(8, 8).text, "100%");
	assert_string_equal(format_share_down(0, 0).text, "-");
}

TEST(figures_are_as_printf_gives_them)
{
	uint64_t seed = 3;

	for (int i = 0; i < 20000; i++) {
		int64_t value = (int64_t)random_below(&seed, UINT64_C(1) << i % 53) - i % 3;
		int64_t ns = i % 2 ? value : value / (5 * NS_PER_MS) * (5 * NS_PER_MS);

		assert_string_equal(format_integer(value).text,
				    figure_printf("%lld", (long long)value).text);
		assert_string_equal(format_seconds(ns).text,
				    figure_printf("%.2f", (double)ns / 1e9).text);
	}
	assert_string_equal(format_integer(-INT64_MAX).text, "-9223372036854775807");
}

RUN_TESTS(cmocka_unit_test(figures_are_as_printf_gives_them),
	  cmocka_unit_test(the_heap_orders_by_exact_key_and_then_by_arrival),
	  cmocka_unit_test(a_status_has_one_wording),
	  cmocka_unit_test(a_share_is_100_percent_only_if_it_is_all),
	  cmocka_unit_test(the_map_agrees_with_a_plain_array),
	  cmocka_unit_test(the_dict_tells_keys_apart_by_every_byte),
	  cmocka_unit_test(controls_and_invalid_bytes_are_inert_in_a_terminal),
	  cmocka_unit_test(paths_become_absolute_and_plain),
	  cmocka_unit_test(durations_take_units_and_refuse_nonsense),
	  cmocka_unit_test(a_name_in_a_stat_line_may_hold_anything))
