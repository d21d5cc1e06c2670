/* Tool names, sources and outputs, from command lines as real tools are given them. */
#include "tests/unit/test.h"

#include "base/path.h"
#include "toolchain/resolve.h"
#include "toolchain/toolchain.h"

#define NONE "none"

/* The arguments are the words of `command`. */
static char *argv_from(const char *command)
{
	char *argv = xstrdup(command);

	for (char *space = argv; (space = strchr(space, ' '));)
		*space++ = '\0';
	return argv;
}

static void check_name(const char *command, const char *filename, const char *exe,
		       const char *expected)
{
	AUTO_FREE char *argv = command ? argv_from(command) : NULL;
	AUTO_FREE char *name = tool_name(argv, command ? strlen(command) + 1 : 0, filename, exe);

	assert_string_equal(name ?: NONE, expected);
}

TEST(a_tool_has_the_name_that_it_was_run_by)
{
	check_name("as --64", "/usr/bin/as", "/usr/bin/x86_64-linux-gnu-as", "as");
	check_name("/bin/sh ./configure", "./configure", "/usr/bin/dash", "configure");
	check_name("disguise", "/bin/sleep", "/usr/bin/sleep", "sleep");
	check_name("7z a", "/usr/bin/7z", "/usr/bin/7z", "7z");
	check_name(NULL, NULL, "/tmp/conftest (deleted)", "conftest");
	check_name(NULL, NULL, NULL, NONE);
}

TEST(a_tool_is_the_program_and_not_what_loaded_it)
{
	check_name("/lib64/ld-linux-x86-64.so.2 --library-path /opt/lib /opt/bin/cc1 x.c",
		   "/lib64/ld-linux-x86-64.so.2", "/usr/lib/ld-linux-x86-64.so.2", "cc1");
	check_name("ld.so --version", "/usr/bin/ld.so", NULL, "ld.so");
	check_name("busybox sed -n p", "/bin/busybox", "/bin/busybox", "sed");
	check_name("/usr/bin/qemu-aarch64 ./test", "./test", "/usr/bin/qemu-aarch64", "test");
	check_name("/proc/self/exe init", "/proc/self/exe", "/usr/bin/runc", "runc");
	check_name("-bash", "/dev/fd/3", "/usr/bin/bash", "bash");
}

TEST(a_cut_comm_is_completed)
{
	check_name("/bin/sh -e ./generate-all-the-things", "generate-all-th", "/usr/bin/dash",
		   "generate-all-the-things");
	check_name(NULL, "x86_64-linux-gn", "/usr/bin/x86_64-linux-gnu-as", "x86_64-linux-gnu-as");
}

TEST(only_the_env_of_a_script_awaits_an_interpreter)
{
	static const char argv[] = "/usr/bin/env\0python3\0./gen.py";

	assert_true(tool_awaits_interpreter("gen.py", argv, sizeof(argv)));
	assert_false(tool_awaits_interpreter("env", argv, sizeof(argv)));
	assert_false(tool_awaits_interpreter("gen.py", "python3", sizeof("python3")));
}

static bool read_response(__attribute__((unused)) void *context, const char *path, size_t limit,
			  struct text *out)
{
	static const char *const files[][2] = {
		{ "/w/quoted", "-c 'my file.c'\r\n @nested\n" },
		{ "/w/nested", "-o \"out \\\"1\\\".o\"" },
		{ "/w/lines", "--crate-name\nx\nmy lib.rs\n" },
		{ "/w/loop", "@loop @loop" },
		{ "/w/empty", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!strcmp(path, files[i][0])) {
			text_append(out, files[i][1], MIN(strlen(files[i][1]), limit));
			return true;
		}
	}
	return false;
}

/* /w/link leads to /elsewhere/deep. */
static char *real_directory(__attribute__((unused)) void *context, const char *path)
{
	return strcmp(path, "/w/link/..") ? path_absolute(NULL, path) : xstrdup("/elsewhere");
}

static const struct tool_files made_up_files = { read_response, real_directory };

struct step_case {
	const char *command, *source, *output;
	const char *tool; /* if it is not the first word */
};

static void check_steps(const struct step_paths *parent, const struct step_case *cases)
{
	for (const struct step_case *step = cases; step->command; step++) {
		AUTO_FREE char *argv = argv_from(step->command);
		size_t size = strlen(step->command) + 1;
		AUTO_FREE char *tool = tool_name(argv, size, step->tool, NULL);
		struct invocation invocation = { tool, NULL, "/w", argv, size };
		AUTO_TEXT struct text resolved = {};

		if (invocation_needs_resolving(&invocation) &&
		    invocation_resolve(&invocation, &made_up_files, &resolved)) {
			invocation.argv_raw = resolved.items;
			invocation.argv_size = resolved.count;
		}

		AUTO(step_paths_deinit)
		struct step_paths paths = toolchain_paths(&invocation, parent);

		if (!string_equal(paths.source, step->source) ||
		    !string_equal(paths.output, step->output))
			fail_msg("%s: got %s and %s", step->command, paths.source ?: NONE,
				 paths.output ?: NONE);
	}
}

#define CHECK_STEPS(parent, ...) check_steps(parent, (const struct step_case[]){ __VA_ARGS__, {} })

TEST(c_compilers)
{
	CHECK_STEPS(NULL, { "gcc -o hello hello.c", "/w/hello.c", "/w/hello" },
		    { "cc -include c.h -MT t.c -MF t.d -c ../s/a.c -oa.o", "/s/a.c", "/w/a.o" },
		    { "aarch64-linux-gnu-g++-12 -c src/a.b.cc", "/w/src/a.b.cc", "/w/a.b.o" },
		    { "clang-14 -S -Xclang x.c a.c", "/w/a.c", "/w/a.s" },
		    { "gcc main.c util.o -l m", "/w/main.c", "/w/a.out" },
		    { "gcc -x c input -c --output=i.o", "/w/input", "/w/i.o" },
		    { "clang -c -emit-llvm a.c", "/w/a.c", "/w/a.bc" },
		    { "gcc i/a.h", "/w/i/a.h", "/w/i/a.h.gch" }, { "gcc -E a.c", "/w/a.c", NULL },
		    { "gcc -S -o - -x c -", NULL, NULL }, { "gcc -c a.c b.c", NULL, NULL },
		    { "gcc --version", NULL, NULL }, { "gcc a.c -o", "/w/a.c", "/w/a.out" },
		    { "ccache distcc gcc -c a.c", "/w/a.c", "/w/a.o" }, { "ccache", NULL, NULL },
		    { "/bin/sh /opt/gcc -c a.c", "/w/a.c", "/w/a.o", "/opt/gcc" },
		    { "cp a.c -o b", NULL, NULL });
}

TEST(linkers_and_archivers)
{
	CHECK_STEPS(NULL, { "ld -o p /l/crt1.o a.o -lc /l/libm.so /l/crtn.o", "/w/a.o", "/w/p" },
		    { "ld.lld -T link.ld -soname x.so.1 a.o b.o", NULL, "/w/a.out" },
		    { "ar rcs libx.a a.o b.o", NULL, "/w/libx.a" },
		    { "gcc-ar --plugin p.so -r -c libx.a a.o", "/w/a.o", "/w/libx.a" },
		    { "ar rb b.o libx.a a.o", "/w/a.o", "/w/libx.a" },
		    { "ar x libx.a", "/w/libx.a", NULL }, { "ar --version", NULL, NULL },
		    { "llvm-ranlib-14 libx.a", NULL, "/w/libx.a" });
}

TEST(rust_go_and_java)
{
	CHECK_STEPS(NULL, { "rustc src/main.rs", "/w/src/main.rs", "/w/main" },
		    { "rustc --crate-name x src/lib.rs --crate-type lib --emit=dep-info,link "
		      "-C extra-filename=-1f --out-dir /t",
		      "/w/src/lib.rs", "/t/libx-1f.rlib" },
		    { "rustc x.rs --crate-type=lib --emit=metadata", "/w/x.rs", "/w/libx.rmeta" },
		    { "rustc --crate-type=lib --emit=metadata -", NULL, "/w/librust_out.rmeta" },
		    { "rustc -vV", NULL, NULL }, { "go build -o p a.go b.go", "/w/", "/w/p" },
		    { "/go/pkg/tool/linux_amd64/compile -o p.a -p x.go a.go", "/w/a.go", "/w/p.a" },
		    { "link a.a -o b", NULL, NULL },
		    { "javac -cp lib -d out src/ab/A.java src/ac/B.java", "/w/src/", "/w/out" },
		    { "/go/pkg/tool/linux_amd64/compile -o p.a /tmp/go-build12345/b001/c.go p/a.go",
		      "/w/p/", "/w/p.a" });
}

TEST(interpreters)
{
	CHECK_STEPS(NULL, { "/bin/sh ./configure -c", "/w/configure", NULL, "./configure" },
		    { "/bin/sh ./gradlew build", "/w/gradlew", NULL, "./gradlew" },
		    { "bash -euo pipefail b.sh", "/w/b.sh" }, { "sh -ec true" },
		    { "python3.11 -W error -u gen.py -c x", "/w/gen.py" }, { "python3 -m pip x" },
		    { "perl -MFile::Temp -w x.pl", "/w/x.pl" }, { "perl -pe s/a/b/ in" },
		    { "node --require r.js main.js", "/w/main.js" },
		    { "awk -v a=1 -f x.awk in", "/w/x.awk" }, { "awk {print} in" },
		    { "java -cp lib -jar x.jar", "/w/x.jar" }, { "java Main" });
}

TEST(helpers_take_their_drivers_paths_for_temporary_ones)
{
	const struct step_paths driver = { "/d/in.c", "/d/out", .drives = true };
	const struct step_paths script = { "/d/configure" };

	CHECK_STEPS(&driver,
		    { "cc1 -MD b.d b.c -dumpbase x.c -o /scratch/ccA1b2C3.s", "/w/b.c", "/d/out" },
		    { "cc1 ccstring.c -o -", "/w/ccstring.c", "/d/out" },
		    { "as --64 -o ccstring.o /tmp/ccA1b2C3.s", "/d/in.c", "/w/ccstring.o" },
		    { "as --64 -o b.o", "/d/in.c", "/w/b.o" },
		    { "clang -cc1 -main-file-name x.c -o /tmp/b-1a2b3c.o -x c b.c", "/w/b.c",
		      "/d/out" },
		    { "/go/pkg/tool/linux_amd64/asm -V=full", NULL, NULL },
		    { "ld @/tmp/ccGone12", "/d/in.c", "/d/out" },
		    { "ld -o p /tmp/b-1a2b3c.o u.o", "/d/in.c", "/w/p" },
		    { "cc /t/rustcAbCdEf/symbols.o m.1.rcgu.o -o m", "/d/in.c", "/w/m" });
	CHECK_STEPS(&script, { "as -o b.o", NULL, "/w/b.o" }, { "gcc -E -", NULL, NULL });
}

TEST(response_files)
{
	CHECK_STEPS(NULL, { "gcc @empty @quoted", "/w/my file.c", "/w/out \"1\".o" },
		    { "rustc @lines", "/w/my lib.rs", "/w/x" },
		    { "ld -o p a.o @missing", NULL, "/w/p" },
		    { "gcc @loop -c a.c", "/w/a.c", NULL });
}

TEST(a_dot_dot_after_a_symbolic_link_is_followed)
{
	CHECK_STEPS(NULL,
		    { "gcc -c link/../a.c -o link/../a.o", "/elsewhere/a.c", "/elsewhere/a.o" },
		    { "gcc -c plain/../a.c", "/w/a.c", "/w/a.o" },
		    { "clang -working-directory=sub -c a.c", "/w/sub/a.c", "/w/sub/a.o" });
}

TEST(a_driver_with_an_unknown_name_is_known_by_how_it_is_run)
{
	CHECK_STEPS(NULL, { "clang-vendor -c a.c", "/w/a.c", "/w/a.o" },
		    { "distcc -c a.c", "/w/a.c", "/w/a.o" },
		    { "ccache debug=true vendor -c a.c", "/w/a.c", "/w/a.o" },
		    { "clang-tidy a.c -- -c" }, { "ccwrap gcc -c a.c" }, { "wc -c a.c" },
		    { "ccache -c" });
}

TEST(the_make_of_a_link_passes_its_paths_on)
{
	const struct step_paths link = { NULL, "/d/out", .drives = true };
	const struct step_paths make = { NULL, "/d/out", .drives = true, .relays = true };

	CHECK_STEPS(&link, { "make -f /tmp/ccA1b2C3.mk -j2 all", NULL, "/d/out" },
		    { "make -f Makefile" }, { "sh -c true" },
		    { "gcc -xlto -c -fwpa a.o b.o", NULL, "/d/out" });
	CHECK_STEPS(&make, { "sh -c true", NULL, "/d/out" },
		    { "gcc -xlto -c -o out.ltrans0.ltrans.o out.ltrans0.o", NULL, "/d/out" });
}

TEST(a_relative_path_with_no_directory_is_unknown)
{
	static const char argv[] = "gcc\0a.c\0-o\0/a";
	AUTO(step_paths_deinit)
	struct step_paths paths = toolchain_paths(
		&(struct invocation){ "gcc", NULL, NULL, argv, sizeof(argv) - 1 }, NULL);

	assert_null(paths.source);
	assert_string_equal(paths.output, "/a");
}

RUN_TESTS(cmocka_unit_test(a_tool_has_the_name_that_it_was_run_by),
	  cmocka_unit_test(a_tool_is_the_program_and_not_what_loaded_it),
	  cmocka_unit_test(a_cut_comm_is_completed),
	  cmocka_unit_test(only_the_env_of_a_script_awaits_an_interpreter),
	  cmocka_unit_test(c_compilers), cmocka_unit_test(linkers_and_archivers),
	  cmocka_unit_test(rust_go_and_java), cmocka_unit_test(interpreters),
	  cmocka_unit_test(helpers_take_their_drivers_paths_for_temporary_ones),
	  cmocka_unit_test(response_files),
	  cmocka_unit_test(a_dot_dot_after_a_symbolic_link_is_followed),
	  cmocka_unit_test(a_driver_with_an_unknown_name_is_known_by_how_it_is_run),
	  cmocka_unit_test(the_make_of_a_link_passes_its_paths_on),
	  cmocka_unit_test(a_relative_path_with_no_directory_is_unknown))
