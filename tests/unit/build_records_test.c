/* Dependency files, ninja's logs, and the files that a command line names. */
#include "base/text.h"
#include "tests/unit/test.h"
#include "toolchain/records/builds.h"
#include "toolchain/records/command_files.h"
#include "toolchain/records/depfile.h"
#include "toolchain/records/ninja_logs.h"

#define INVOCATION(words) (&(struct invocation){ NULL, NULL, "/work", words, sizeof(words) })

static void list_path(void *list, const char *path)
{
	text_printf(list, "[%s]", path);
}

static void assert_depfile(const char *text, const char *expected)
{
	AUTO_TEXT struct text list = {};

	depfile_visit(text, strlen(text), list_path, &list);
	assert_string_equal(text_string(&list), expected);
}

TEST(a_dependency_file_gives_its_prerequisites)
{
	assert_depfile("a.o: a.c \\\n a.h\n\na.h:\n", "[a.c][a.h]");
	assert_depfile("a.o a.d : a.c \\\r\n a.h\r\n\r\na.h:\r\n", "[a.c][a.h]");
	assert_depfile("a\\ b.o: a\\ b.c $$x.h \\#y.h c:d.h", "[a b.c][$x.h][#y.h][c:d.h]");
	assert_depfile("lib.d: src/lib.rs\n\n# env-dep:NAME=a: b\n", "[src/lib.rs]");
	assert_depfile("a.o: \\", "");
	assert_depfile("", "");
}

static void list_entry(void *list, const struct ninja_log_entry *entry)
{
	text_printf(list, "[%s %d %x]", entry->output, (int)entry->modified_ns,
		    (unsigned int)entry->command_hash);
}

TEST(a_log_is_read_up_to_its_last_whole_line)
{
	static const char log[] = "# ninja log v5\n1\t2\t30\ta b.o\t1f\nshort\n3\t4\t50\tb.o\t2";
	static const char later[] = "# ninja log v99\n1\t2\t30\ta.o\t1f\n";
	AUTO_TEXT struct text list = {};

	assert_int_equal(ninja_log_visit(log, strlen(log), list_entry, &list), 5);
	assert_int_equal(ninja_log_visit(later, strlen(later), list_entry, &list), 0);
	assert_string_equal(text_string(&list), "[a b.o 30 1f]");
}

TEST(deps_that_are_cut_anywhere_give_their_whole_records)
{
	static const char bytes[] = "# ninjadeps\n\4\0\0\0"
				    "\10\0\0\0a.o\0\377\377\377\377"
				    "\10\0\0\0ab.h\376\377\377\377"
				    "\20\0\0\200\0\0\0\0\7\0\0\0\0\0\0\0\1\0\0\0";

	for (size_t size = 0; size < sizeof(bytes); size++) {
		AUTO(ninja_deps_deinit) struct ninja_deps deps = ninja_deps_parse(bytes, size);
		uint32_t input;

		assert_int_equal(deps.paths.count, (size >= 28) + (size >= 40));
		assert_int_equal(deps.entries.count, size == sizeof(bytes) - 1);
		vec_for_each(entry, &deps.entries) {
			assert_int_equal(entry->modified_ns, 7);
			assert_true(ninja_deps_next_input(&deps, &entry->inputs, &input));
			assert_string_equal(deps.paths.items[input], "ab.h");
			assert_false(ninja_deps_next_input(&deps, &entry->inputs, &input));
		}
	}
}

static void assert_files(const struct invocation *invocation, const char *outputs,
			 const char *depfile)
{
	AUTO(command_files_deinit) struct command_files files = command_files_find(invocation);
	AUTO_TEXT struct text list = {};

	vec_for_each(output, &files.outputs)
		list_path(&list, *output);
	assert_string_equal(text_string(&list), outputs);
	assert_string_equal(files.depfile ?: "", depfile);
}

TEST(a_command_names_its_outputs_and_its_dependency_file)
{
	assert_files(INVOCATION("gcc\0-MMD\0-c\0src/a.c"), "[/work/a.o]", "/work/a.d");
	assert_files(INVOCATION("gcc\0-MD\0-MF\0x/a.Tpo\0-c\0a.c\0-o\0b.o"), "[/work/b.o]",
		     "/work/x/a.Tpo");
	assert_files(INVOCATION("gcc\0-Wp,-MMD,.a.o.d\0-c\0a.c"), "[/work/a.o]", "/work/.a.o.d");
	assert_files(INVOCATION("sh\0-c\0./table 2>/dev/null >'a b.h'"), "[/work/a b.h]", "");
	assert_files(INVOCATION("gcc\0-c\0conftest.c"), "", "");
	assert_files(INVOCATION("as\0-o\0a.o\0/tmp/ccAbCdEf.s"), "", "");
	assert_files(INVOCATION("grep\0-o\0word\0a.c"), "", "");
}

TEST(only_the_option_b_of_make_remakes_everything)
{
	assert_true(command_remakes_everything("make", "make\0-kB", sizeof("make\0-kB")));
	assert_false(command_remakes_everything("make", "make\0-CBuild", sizeof("make\0-CBuild")));
	assert_false(command_remakes_everything("ninja", "ninja\0-B", sizeof("ninja\0-B")));
}

RUN_TESTS(cmocka_unit_test(a_dependency_file_gives_its_prerequisites),
	  cmocka_unit_test(a_log_is_read_up_to_its_last_whole_line),
	  cmocka_unit_test(deps_that_are_cut_anywhere_give_their_whole_records),
	  cmocka_unit_test(a_command_names_its_outputs_and_its_dependency_file),
	  cmocka_unit_test(only_the_option_b_of_make_remakes_everything))
