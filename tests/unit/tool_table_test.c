/* What the table of tools and the lists of file names answer. */
#include "tests/unit/test.h"

#include "toolchain/files.h"
#include "toolchain/flags.h"
#include "toolchain/mentions.h"
#include "toolchain/resolve.h"
#include "toolchain/table.h"
#include "toolchain/temporary.h"

/* Declares `argv` and `size` from a literal with "|" between the arguments. */
#define SPLIT(line)                         \
	AUTO_FREE char *argv = split(line); \
	size_t size = strlen(line) + 1

static char *split(const char *line)
{
	char *bytes = xstrdup(line);

	for (char *at = bytes; (at = strchr(at, '|'));)
		*at++ = '\0';
	return bytes;
}

TEST(each_name_finds_its_own_row)
{
	for (const struct tool *tool = tool_table; tool->names; tool++) {
		AUTO_FREE char *names = xstrdup(tool->names);

		for (char *rest = names, *name; (name = strsep(&rest, " "));) {
			AUTO_FREE char *path = xasprintf("%s/%s", tool->directory ?: "", name);

			if (tool_find(path) != tool)
				fail_msg("%s is in two rows", name);
		}
	}
}

TEST(a_name_may_have_a_target_a_version_and_a_suffix)
{
	static const struct {
		const char *program;
		enum tool_kind kind;
	} cases[] = {
		{ "gcc12", TOOL_COMPILER },
		{ "/usr/bin/x86_64-w64-mingw32-g++-12-posix", TOOL_COMPILER },
		{ "arm-linux-gcc.br_real", TOOL_COMPILER },
		{ "gcc-ar-12", TOOL_ARCHIVER },
		{ "aarch64-linux-gnu-ld.gold", TOOL_LINKER },
		{ "ld-linux-x86-64.so.2", TOOL_LOADER },
		{ "/usr/bin/python3.11", TOOL_INTERPRETER },
		{ "perl", TOOL_INTERPRETER },
		{ "mawk", TOOL_INTERPRETER },
		{ "dash", TOOL_SHELL },
		{ "make-4.3", TOOL_SCHEDULER },
		{ "build-script-main", TOOL_BUILD_SCRIPT },
		{ "/go/pkg/tool/linux_amd64/link", TOOL_COMPILER },
		{ "/usr/bin/link", TOOL_OTHER },
		{ "clang-tidy-14", TOOL_OTHER },
		{ "gcc-version.sh", TOOL_OTHER },
		{ "python-config", TOOL_OTHER },
		{ "git-sh", TOOL_OTHER },
		{ "", TOOL_OTHER },
		{ NULL, TOOL_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (tool_kind(cases[i].program) != cases[i].kind)
			fail_msg("%s is of kind %d", cases[i].program, tool_kind(cases[i].program));
	assert_string_equal(tool_family("mold"), "ld");
	assert_true(tool_has_phases("/usr/lib/llvm-14/bin/clang") && !tool_has_phases("cc"));
	assert_string_equal(tool_server("gradlew"), "GradleDaemon");
}

TEST(a_schedulers_options_are_read_in_every_spelling)
{
	static const struct {
		const char *line;
		int jobs;
		bool keeps_going;
	} cases[] = {
		{ "make|all", 0 },
		{ "make|-j8", 8 },
		{ "make|-j|8|all", 8 },
		{ "make|-skj3", 3, true },
		{ "make|--jobs=5|--keep-going", 5, true },
		{ "make|--jobs|6", 6 },
		{ "make|-j2|-j7", 7 },
		{ "make|-j|all", JOBS_UNLIMITED },
		{ "make|-j|-k|9", JOBS_UNLIMITED, true },
		{ "make|-j99999999999999999999", JOBS_UNLIMITED },
		{ "make|-Cj4k|--jobserver-auth=3,4", 0 },
		{ "ninja|-j0|-k|1", JOBS_UNLIMITED },
		{ "ninja|-k0", 0, true },
		{ "cargo|test|--|-j4|--keep-going", 0 },
		{ "xargs|-0P4|gzip", 4, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SPLIT(cases[i].line);
		const struct scheduler *scheduler = tool_scheduler(argv);

		assert_int_equal(scheduler_jobs_asked(scheduler, argv, size), cases[i].jobs);
		assert_int_equal(scheduler_keeps_going(scheduler, argv, size),
				 cases[i].keeps_going);
	}
	assert_int_equal(scheduler_default_jobs(tool_scheduler("make"), 4), 1);
	assert_int_equal(scheduler_default_jobs(tool_scheduler("ninja"), 4), 6);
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
		{ "cc|-O2|a.o|@more|-lz|-l:x.a|-o|app", "<cc<a.o<more-libz.a-libz.so-x.a<app>app" },
		{ "gen|--in=a|--output=b", "<gen<a>b" },
		{ "cp|-p|a|b", "<cp<a<b>b" },
		{ "touch|a|b", "<touch<a>a<b>b" },
		{ "sh|-ec|gen <a >>b 2>&1; x > 'c d';y>\"e\"", "<sh<a>b>c d>e" },
		{ "sh|-c|x >", "<sh" },
		{ "sh|-c|x >'", "<sh" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_TEXT struct text seen = {};
		SPLIT(cases[i][0]);

		command_visit_mentions(argv, argv, size, list_mention, &seen);
		assert_string_equal(text_string(&seen), cases[i][1]);
	}
}

static void list_flag(void *context, const char *option, const char *value)
{
	text_printf(context, value ? "[%s %s]" : "[%s]", option, value);
}

TEST(flags_keep_their_values_and_leave_out_files)
{
	static const char *const cases[][2] = {
		{ "/bin/cc|-O2|--include|a.h|-MF|a.d|a.c|-o|a.o|-I",
		  "[cc][-O2][--include a.h][-I]" },
		{ "ccache|rustc|-C|lto|--out-dir|d|a.rs", "[ccache][-C lto]" },
		{ "ld|-m|elf_i386|a.o", "[ld][-m elf_i386]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_TEXT struct text seen = {};
		SPLIT(cases[i][0]);

		command_visit_flags(argv, size, list_flag, &seen);
		assert_string_equal(text_string(&seen), cases[i][1]);
	}
}

TEST(only_compilers_and_the_like_cost_a_look_at_the_process)
{
	static const struct {
		const char *line;
		bool wanted;
	} cases[] = {
		{ "gcc|-c|a.c", true },
		{ "ccache|gcc", true },
		{ "ld|@objects", true },
		{ "ar|rc|x/../a.a", true },
		{ "ld|../../a.o|/usr/lib/gcc/12/../../crti.o" },
		{ "curl|-d|@secret" },
		{ "python3|x.py|@file" },
		{ "sed|-n|p" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SPLIT(cases[i].line);

		assert_int_equal(invocation_needs_resolving(
					 &(struct invocation){ argv, NULL, "/", argv, size }),
				 cases[i].wanted);
	}
}

TEST(only_the_listed_variables_are_kept)
{
	AUTO_TEXT struct text kept = {};
	SPLIT("TOKEN=x|CPATH=a|MY_CPATH=b|CPATH|CPATH CPATH=c|=|CARGO_PKG_NAME=d|LIBRARY_PATH=cut");

	invocation_pick_variables(&(struct invocation){ "gcc" }, argv, size - 1, &kept);
	assert_int_equal(kept.count, sizeof("CPATH=a"));
	assert_string_equal(kept.items, "CPATH=a");
	invocation_pick_variables(&(struct invocation){ "rustc" }, argv, size, &kept);
	assert_int_equal(kept.count, sizeof("CARGO_PKG_NAME=d"));
}

TEST(temporary_files_are_told_from_a_projects_own)
{
	AUTO_TEXT struct text masked = {};

	assert_true(temporary_is_intermediate("/tmp/ccabcdef.s"));
	assert_true(temporary_is_intermediate("/scratch/ccA1b2C3.ii"));
	assert_true(temporary_is_intermediate("./app.ltrans0.ltrans.o"));
	assert_true(temporary_is_intermediate("/tmp/go-build123/b001/x.cgo2.c"));
	assert_false(temporary_is_intermediate("/src/ccstring.s"));
	assert_false(temporary_is_intermediate("/src/ccA1b2C3.sh"));
	assert_false(temporary_is_intermediate("/src/wavelet.ltransform.c"));
	assert_false(temporary_is_intermediate("/tmp/tmp.AbCdEfGhIj/main.c"));
	temporary_mask_loosely(&masked, "sort /tmp/report.k3XbQz /tmp/chapter1");
	assert_string_equal(text_string(&masked), "sort /tmp/report.XXXXXX /tmp/chapter1");
}

TEST(configure_checks_and_cargos_other_names)
{
	AUTO_FREE char *script = file_alias("/t/build_script_main-1f");
	AUTO_FREE char *metadata = file_alias("/t/libx-1f.rlib");

	assert_true(file_is_configure_check("/b/CMakeFiles/3.25.1/CompilerIdCXX/x.cpp"));
	assert_false(file_is_configure_check("/src/conftest/main.c"));
	assert_true(command_is_configure_check("rm -f conftest"));
	assert_string_equal(script, "/t/build-script-main");
	assert_string_equal(metadata, "/t/libx-1f.rmeta");
	assert_null(file_alias("/t/a.o"));
}

RUN_TESTS(cmocka_unit_test(each_name_finds_its_own_row),
	  cmocka_unit_test(a_name_may_have_a_target_a_version_and_a_suffix),
	  cmocka_unit_test(a_schedulers_options_are_read_in_every_spelling),
	  cmocka_unit_test(paths_are_found_in_arguments_and_redirections),
	  cmocka_unit_test(flags_keep_their_values_and_leave_out_files),
	  cmocka_unit_test(only_compilers_and_the_like_cost_a_look_at_the_process),
	  cmocka_unit_test(only_the_listed_variables_are_kept),
	  cmocka_unit_test(temporary_files_are_told_from_a_projects_own),
	  cmocka_unit_test(configure_checks_and_cargos_other_names))
