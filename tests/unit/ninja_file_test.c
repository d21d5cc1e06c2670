/* Manifests that ninja would reject or choke on. tests/cli/targets.bats has those that it runs. */
#include "tests/unit/test.h"

#include "toolchain/ninja_file.h"

struct reading {
	const char *manifest; /* the contents of every file but "missing" */
	struct text edges;
};

static bool read_file(void *context, const char *path, size_t limit, struct text *out)
{
	const struct reading *reading = context;

	text_truncate(out, 0);
	text_append(out, reading->manifest, MIN(strlen(reading->manifest), limit));
	return !ends_with(path, "missing");
}

static void list_edge(void *context, const struct ninja_edge *edge)
{
	struct reading *reading = context;

	text_printf(&reading->edges, "%u %s: %s;", edge->line, edge->output, edge->command);
}

static void expect(const char *manifest, enum ninja_result result, const char *edges)
{
	struct reading reading = { manifest };
	const struct tool_files files = { read_file, .context = &reading };
	const struct ninja_reader reader = { &files, list_edge, &reading };

	assert_int_equal(ninja_file_read(&reader, "/work", "build.ninja"), result);
	assert_string_equal(text_string(&reading.edges), edges);
	vec_deinit(&reading.edges);
}

TEST(bad_lines_are_passed_over)
{
	expect("rule r\n command = do $in\n"
	       "build a\n"
	       "include missing\n"
	       "= $\n\n"
	       "build b: unknown\n"
	       "build c: r ../x/./y//../z $",
	       NINJA_READ, "8 c: do ../x/z .;");
}

TEST(a_variable_that_uses_itself_ends)
{
	expect("rule r\n command = $command\nbuild a: r\n", NINJA_READ, "3 a: ;");
	expect("rule r\n command = $command$command\nbuild a: r\n", NINJA_TOO_LARGE, "");
}

TEST(a_file_that_includes_itself_is_refused)
{
	expect("include a\nsubninja b\n", NINJA_TOO_LARGE, "");
}

TEST(a_value_that_keeps_doubling_is_refused)
{
	AUTO_TEXT struct text manifest = {};

	text_add(&manifest, "a = x\n");
	for (int i = 0; i < 64; i++)
		text_add(&manifest, "a = $a$a\n");
	expect(manifest.items, NINJA_TOO_LARGE, "");
}

RUN_TESTS(cmocka_unit_test(bad_lines_are_passed_over),
	  cmocka_unit_test(a_variable_that_uses_itself_ends),
	  cmocka_unit_test(a_file_that_includes_itself_is_refused),
	  cmocka_unit_test(a_value_that_keeps_doubling_is_refused))
