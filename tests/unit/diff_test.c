/* Seeing through temporary names and moved directories. */
#include "tests/unit/test.h"

#include "analyze/diff/moves.h"
#include "toolchain/temporary.h"

TEST(random_names_are_masked_and_words_are_not)
{
	static const char *const cases[][2] = {
		{ "/tmp/ccabcdef.s", "/tmp/ccXXXXXX.s" },
		{ "-plugin-opt=-fresolution=/t/ccA1b2C3.res",
		  "-plugin-opt=-fresolution=/t/ccXXXXXX.res" },
		{ "/b/TryCompile-b5P81j/cmTC_1131a.dir/x.o",
		  "/b/TryCompile-XXXXXX/cmTC_XXXXX.dir/x.o" },
		{ "deps/libc-0123456789abcdef.rlib", "deps/libc-XXXXXXXXXXXXXXXX.rlib" },
		{ "/tmp/go-build1234/b001/_pkg_.a", "/tmp/go-buildX/b001/_pkg_.a" },
		{ "/src/ccmalloc.o" },
		{ "/src/confluence/main.c" },
		{ "/tmp/ccache_dir/a.c" },
		{ "/tmp/cc" },
		{ "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_TEXT struct text masked = {};

		temporary_mask(&masked, cases[i][0]);
		assert_string_equal(text_string(&masked), cases[i][1] ?: cases[i][0]);
	}
}

/* Each list is of paths with spaces between them. */
static void infer(struct moves *moves, const char *old_paths, const char *new_paths)
{
	for_each_side(side) {
		AUTO_FREE char *list = xstrdup(side == OLD_SIDE ? old_paths : new_paths);

		for (char *rest = list; rest;)
			moves_add_path(moves, side, strsep(&rest, " "));
	}
	moves_infer(moves, NULL, NULL);
}

TEST(a_build_directory_moves_while_the_sources_stay)
{
	AUTO(moves_deinit) struct moves moves = {};
	AUTO_TEXT struct text flag = {};

	infer(&moves, "/s/a.c /s/o0/a.o /s/o0/x/u.o /s/o0/y/u.o",
	      "/s/a.c /b/a.o /b/x/u.o /b/y/u.o");
	assert_string_equal(moves_follow_path(&moves, "/s/a.c"), "/s/a.c");
	assert_string_equal(moves_follow_path(&moves, "/s/o0/y/u.o"), "/b/y/u.o");
	assert_string_equal(moves_follow_path(&moves, "/s/o0/gone.o"), "/b/gone.o");
	moves_follow_argument(&moves, &flag, "-Wl,-rpath,/s/o0:/s/o0/lib:/s/o01:/x/s/o0");
	assert_string_equal(flag.items, "-Wl,-rpath,/b:/b/lib:/s/o01:/x/s/o0");
}

TEST(a_namesake_in_a_directory_that_lives_on_is_no_move)
{
	AUTO(moves_deinit) struct moves moves = {};

	infer(&moves, "/s/a/util.c /s/a/x.c /s/b/y.c", "/s/b/util.c /s/a/x.c /s/b/y.c");
	assert_string_equal(moves_follow_path(&moves, "/s/a/util.c"), "/s/a/util.c");
}

TEST(a_file_that_moved_by_itself_takes_no_others_along)
{
	AUTO(moves_deinit) struct moves moves = {};

	infer(&moves, "/1/d/a.o /1/d/b.o /1/d/c.o", "/2/e/a.o /2/d/b.o /2/d/c.o");
	assert_string_equal(moves_follow_path(&moves, "/1/d/a.o"), "/2/e/a.o");
	assert_string_equal(moves_follow_path(&moves, "/1/d/b.o"), "/2/d/b.o");
}

RUN_TESTS(cmocka_unit_test(random_names_are_masked_and_words_are_not),
	  cmocka_unit_test(a_build_directory_moves_while_the_sources_stay),
	  cmocka_unit_test(a_namesake_in_a_directory_that_lives_on_is_no_move),
	  cmocka_unit_test(a_file_that_moved_by_itself_takes_no_others_along))
