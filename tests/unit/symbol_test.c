/* Demangling, perf maps and kallsyms. */
#include "tests/unit/test.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include "tracer/module/dwarf_file.h"
#include "tracer/symbol/demangle.h"
#include "tracer/symbol/kallsyms.h"
#include "tracer/symbol/kernel_query.h"
#include "tracer/symbol/lines.h"
#include "tracer/symbol/perf_map.h"

TEST(symbols_become_the_names_in_the_source)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "_start", "_start" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "__GI___libc_write", "__libc_write" },
		{ "parse.part.0.cold", "parse" },
		{ "step.llvm.123456", "step" },
		{ "fast.partition", "fast.partition" },
		{ "_Z18ggc_internal_allocmPFvPvEmm", "ggc_internal_alloc" },
		{ "_ZNSt6vectorIiSaIiEE9push_backEOi.isra.0",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place<u8>" },
		{ "_RNvCs1234_7mycrate3foo", "mycrate::foo" },
		{ "_Znonsense", "_Znonsense" },
		{ "@", "@" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *name = demangle(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

TEST(a_name_that_doubles_thirty_times_is_cut)
{
	AUTO_TEXT struct text symbol = {};

	/* f<p<int, int>, p<that, that>, p<that, that>...> */
	text_add(&symbol, "_Z1fI1pIiiE");
	for (int i = 1; i <= 30; i++) {
		char digit = i < 10 ? '0' + i : 'A' + i - 10;

		text_printf(&symbol, "S0_IS%c_S%c_E", digit, digit);
	}
	text_add(&symbol, "Evv");

	AUTO_FREE char *name = demangle(symbol.items);

	assert_true(starts_with(name, "f<p<int, int>, p<p<int, int>, p<int, int> >"));
	assert_true(ends_with(name, "..."));
	assert_int_equal(strlen(name), 4096);
}

static const char *jit_name(const struct perf_map *map, uint64_t address)
{
	const struct jit_symbol *symbol = perf_map_find(map, address);

	return symbol ? perf_map_name(map, symbol) : "none";
}

TEST(a_perf_map_reads_the_same_in_pieces_of_any_size)
{
	static const char file[] = "1000 3000 old\n"
				   "0x0000000000001ff0 0x0000000000000020 void Main.run(int)\r\n"
				   "\n"
				   "nonsense\n"
				   "5000 0 empty\n"
				   "ffffffffffffff00 200 wraps\n"
				   "6000 ffffffffff huge\n"
				   "7000\t10\ttabs\n"
				   "8000 10 still being writ";

	for (size_t piece = 1; piece < sizeof(file); piece++) {
		AUTO(perf_map_deinit) struct perf_map map = {};

		for (size_t at = 0; at < strlen(file); at += piece)
			perf_map_feed(&map, file + at, MIN(piece, strlen(file) - at));
		assert_int_equal(map.symbols.count, 3);
		assert_string_equal(jit_name(&map, 0xfff), "none");
		assert_string_equal(jit_name(&map, 0x1fef), "old");
		assert_string_equal(jit_name(&map, 0x200f), "void Main.run(int)");
		assert_string_equal(jit_name(&map, 0x2010), "old");
		assert_string_equal(jit_name(&map, 0x4000), "none");
		assert_string_equal(jit_name(&map, 0x7000), "tabs");
	}
}

TEST(jit_names_lose_what_differs_from_run_to_run)
{
	static const char *const names[][2] = {
		{ "long L$$Lambda$14/0x0000000800c03000.run(long)", "long L$$Lambda.run(long)" },
		{ "L$$Lambda/0x00007f3c14000a08.get", "L$$Lambda.get" },
		{ "L$$Lambda$3/1831932724.get", "L$$Lambda.get" },
		{ "LambdaForm$MH/0x0000000800c00400.invoke", "LambdaForm$MH.invoke" },
		{ "stub@0x7f3c14000a08", "stub" },
		{ "parse_0x1f and 0xff", "parse_0x1f and 0xff" },
		{ "0x00007f3c14000a08", "0x00007f3c14000a08" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO(perf_map_deinit) struct perf_map map = {};
		AUTO_FREE char *line = xasprintf("1000 10 %s\n", names[i][0]);

		perf_map_feed(&map, line, strlen(line));
		assert_string_equal(jit_name(&map, 0x1000), names[i][1]);
	}
}

/* This program's own lines. Nothing was dropped from it, so libdw has them right. */
TEST(lines_are_those_that_libdw_reads)
{
	AUTO_PTR(elf_file_destroy) struct elf_file *file = elf_file_from_path("/proc/self/exe");
	Dwarf *dwarf = dwarf_file_open(file, DWARF_FOR_NAMES);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int compared = 0;

	if (!dwarf) {
		print_message("needs to be built with -g\n");
		skip();
	}
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		AUTO_VEC line_rows rows = {};
		Dwarf_Addr base, start, end;
		Dwarf_Files *files;
		int line;

		lines_read(&rows, file, &die);
		assert_false(dwarf_getsrcfiles(&die, &files, NULL));
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			for (; start < end; start++, compared++) {
				Dwarf_Line *theirs = dwarf_getsrc_die(&die, start);
				const struct line_row *ours = lines_find(&rows, start);

				if (dwarf_lineno(theirs, &line))
					continue;
				assert_non_null(ours);
				assert_int_equal(ours->line, line);
				assert_string_equal(dwarf_filesrc(files, ours->file, NULL, NULL),
						    dwarf_linesrc(theirs, NULL, NULL));
			}
	}
	assert_true(compared > 1000);
	dwarf_end(dwarf);
}

static void read_kallsyms(struct kallsyms *kallsyms, const char *contents)
{
	AUTO_FCLOSE FILE *file = fmemopen((char *)contents, strlen(contents), "r");

	kallsyms_read(kallsyms, file);
}

TEST(kernel_functions_end_at_the_next_symbol)
{
	AUTO(kallsyms_deinit) struct kallsyms kallsyms = {};

	read_kallsyms(&kallsyms, "ffffffff81000000 T schedule\n"
				 "ffffffff81000100 D jiffies\n"
				 "ffffffffc0002000 t ext4_sync_file\t[ext4]\n"
				 "ffffffffc0001000 t xfs_iget\t[xfs]\n");
	assert_string_equal(kallsyms_find(&kallsyms, 0xffffffff810000ff).function, "schedule");
	assert_string_equal(kallsyms_find(&kallsyms, 0xffffffff810000ff).module, "[kernel]");
	assert_int_equal(kallsyms_find(&kallsyms, 0xffffffff810000f0).end, 0xffffffff81000100);
	assert_null(kallsyms_find(&kallsyms, 0xffffffff81000100).function);
	assert_string_equal(kallsyms_find(&kallsyms, 0xffffffffc0001010).function, "xfs_iget");
	assert_string_equal(kallsyms_find(&kallsyms, 0xffffffffc0001010).module, "[xfs]");
	assert_null(kallsyms_find(&kallsyms, 0xffffffffd0000000).function);
}

TEST(hidden_kernel_addresses_name_nothing)
{
	AUTO(kallsyms_deinit) struct kallsyms kallsyms = {};

	read_kallsyms(&kallsyms, "0000000000000000 T schedule\n0000000000000000 T do_exit\n");
	assert_null(kallsyms_find(&kallsyms, 0x10).function);
}

/* Only a privileged caller is told that there is no program number 0. */
static bool may_load_bpf(void)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	return syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr)) < 0 && errno == ENOENT;
}

TEST(the_kernel_answers_as_its_list_does)
{
	if (!may_load_bpf()) {
		print_message("# needs the right to load BPF\n");
		skip();
	}

	AUTO(kallsyms_deinit) struct kallsyms kallsyms = {};
	struct kernel_query *query = kernel_query_create();
	int agreed = 0;

	assert_non_null(query);
	kallsyms_load(&kallsyms);
	assert_true(kallsyms.symbols.count > 1000);
	/* Some kernels list each CPU's variables first. */
	for (size_t i = 0, asked = 0; i < kallsyms.symbols.count && asked < 1000; i++) {
		if (!kallsyms.symbols.items[i].name)
			continue;
		asked++;

		uint64_t address = kallsyms.symbols.items[i].start;
		struct kernel_name listed = kallsyms_find(&kallsyms, address);
		struct kernel_name told = kernel_query_find(query, address);

		agreed += string_equal(told.function, listed.function) &&
			  string_equal(told.module, listed.module) && told.start == listed.start &&
			  told.end <= listed.end && told.end > address + 1;
	}
	/* A few addresses have several names. */
	assert_in_range(agreed, 700, 1000);
	assert_null(kernel_query_find(query, 16).function);
	kernel_query_destroy(query);
}

RUN_TESTS(cmocka_unit_test(the_kernel_answers_as_its_list_does),
	  cmocka_unit_test(symbols_become_the_names_in_the_source),
	  cmocka_unit_test(a_name_that_doubles_thirty_times_is_cut),
	  cmocka_unit_test(jit_names_lose_what_differs_from_run_to_run),
	  cmocka_unit_test(lines_are_those_that_libdw_reads),
	  cmocka_unit_test(a_perf_map_reads_the_same_in_pieces_of_any_size),
	  cmocka_unit_test(kernel_functions_end_at_the_next_symbol),
	  cmocka_unit_test(hidden_kernel_addresses_name_nothing))
