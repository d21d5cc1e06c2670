/* The parts of the probes that need no compiler: symbols, memory, getters, names and traces. */
#include "tests/unit/test.h"

#include <dlfcn.h>

#include "base/units.h"
#include "tracer/probe/clang/spans.h"
#include "tracer/probe/cxx_name.h"
#include "tracer/probe/exports.h"
#include "tracer/probe/getter.h"
#include "tracer/probe/pace.h"
#include "tracer/procfs/procfs.h"
#include "tracer/procfs/task_memory.h"

static size_t read_own(int64_t pid, uint64_t address, void *out, size_t size)
{
	return task_memory_read(pid, address, out, size);
}

static struct memory *own_memory(void)
{
	struct memory *memory = NEW(struct memory);

	*memory = (struct memory){ read_own, getpid() };
	memory_begin_walk(memory);
	return memory;
}

TEST(symbols_are_found_where_the_loader_finds_them)
{
	AUTO_FREE struct memory *memory = own_memory();
	AUTO(map_deinit) struct map cache = {};
	AUTO_TEXT struct text auxv = {};
	const char *const names[] = { "environ", "stdout", "_cmocka_run_group_tests",
				      "no_such_name" };

	assert_true(procfs_read(&auxv, getpid(), "auxv"));

	struct exports exports = exports_open(memory, &auxv, &cache);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(names); i++) {
		const char *name = names[i % ARRAY_SIZE(names)];

		memory_begin_walk(memory);
		assert_int_equal(exports_find(&exports, name),
				 (uintptr_t)dlsym(RTLD_DEFAULT, name));
		assert_false(memory->failed);
	}
}

TEST(a_read_may_cross_blocks_and_a_bad_one_fails_the_rest_of_the_walk)
{
	AUTO_FREE struct memory *memory = own_memory();
	AUTO_TEXT struct text string = {};
	static char bytes[4 * MEMORY_BLOCK_BYTES];
	uint64_t boundary = roundup((uintptr_t)bytes + 8, MEMORY_BLOCK_BYTES);

	strcpy((char *)boundary - 3, "across");
	assert_string_equal(memory_string(memory, boundary - 3, 6, &string), "across");
	assert_int_equal(memory_integer(memory, boundary - 1, 2), 'r' | 'o' << 8);
	assert_false(memory->failed);
	assert_string_equal(memory_string(memory, boundary - 3, 5, &string), "");
	assert_true(memory->failed);
	assert_int_equal(memory_integer(memory, boundary, 1), 0);
	memory_begin_walk(memory);
	assert_int_equal(memory_pointer(memory, 4096), 0);
	assert_true(memory->failed);
}

#define CODE(bytes) cursor_over(bytes, sizeof(bytes) - 1)

TEST(a_getter_gives_its_variable_and_other_code_gives_none)
{
	/* mov -0x10(%rip),%rax; ret: alone, and then with endbr64 and a frame pointer. */
	assert_int_equal(getter_variable_x86_64(CODE("\x48\x8b\x05\xf0\xff\xff\xff\xc3"), 0x1000),
			 0xff7);
	assert_int_equal(getter_variable_x86_64(CODE("\xf3\x0f\x1e\xfa\x55\x48\x8b\x05\x00\x01\x00"
						     "\x00\x48\x89\xe5\x5d\xc3"),
						0x1000),
			 0x110c);
	/* It goes on to load through the pointer. */
	assert_int_equal(getter_variable_x86_64(
				 CODE("\x48\x8b\x05\x00\x01\x00\x00\x48\x8b\x00\xc3"), 0x1000),
			 0);
	/* adrp x0, 0x20e6000; ldr x0, [x0, #2896]; ret: and then the same load into w0. */
	assert_int_equal(
		getter_variable_aarch64(CODE("\xc0\xc6\x00\xb0\x00\xa8\x45\xf9\xc0\x03\x5f\xd6"),
					0x80d170),
		0x20e6000 + 2896);
	assert_int_equal(
		getter_variable_aarch64(CODE("\xc0\xc6\x00\xb0\x00\xa8\x45\xb9\xc0\x03\x5f\xd6"),
					0x80d170),
		0);
}

static void assert_plain(const char *name, const char *expected, bool is_instance)
{
	AUTO_TEXT struct text plain = {};

	assert_int_equal(cxx_plain_name(&plain, name), is_instance);
	assert_string_equal(text_string(&plain), expected);
}

TEST(names_lose_their_arguments_and_keep_their_operators)
{
	assert_plain("std::__cxx11::list<int, a<b<c> > >::sort", "std::list::sort", true);
	assert_plain("ns::to_string[abi:cxx11]", "ns::to_string", false);
	assert_plain("A::operator<", "A::operator<", false);
	assert_plain("A::operator<=>", "A::operator<=>", false);
	assert_plain("A<int>::operator->", "A::operator->", true);
	assert_plain("std::operator<< <std::char_traits<char> >", "std::operator<<", true);
	assert_plain("std::operator<<<char>", "std::operator<<", true);
	assert_plain("operator<<int>", "operator<", true);
	assert_plain("cooperator<int>::f", "cooperator::f", true);
	assert_plain("B<((1)>(2)), &A::operator> >::f", "B::f", true);
	assert_plain("A::f(std::vector<int>) const::{lambda(int)#2}::operator()",
		     "A::f::{lambda}::operator()", false);
	assert_plain("(anonymous namespace)::g<(lambda at a.cc:1:2)>", "(anonymous namespace)::g",
		     true);
}

TEST(both_forms_of_a_trace_give_spans_in_order)
{
	static const char json[] =
		"{\"traceEvents\":["
		"{\"pid\":7,\"ts\":20,\"ph\":\"b\",\"name\":\"Source\",\"args\":{\"detail\":\"in.h\"}},"
		"{\"pid\":7,\"ts\":30,\"ph\":\"e\",\"name\":\"Source\"},"
		"{\"pid\":7,\"ph\":\"X\",\"ts\":20,\"dur\":50,\"name\":\"Frontend\"},"
		"{\"pid\":7,\"ph\":\"X\",\"ts\":0,\"dur\":50,\"name\":\"Total Frontend\"},"
		"{\"pid\":7,\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"clang\"}}]}";
	AUTO(clang_trace_deinit) struct clang_trace trace = {}, cut = {};

	assert_true(clang_trace_parse(json, strlen(json), &trace));
	assert_int_equal(trace.pid, 7);
	assert_int_equal(trace.spans.count, 2);
	assert_string_equal(trace.spans.items[0].name, "Frontend");
	assert_int_equal(trace.spans.items[0].end_us, 70);
	assert_string_equal(trace.spans.items[1].detail, "in.h");
	assert_int_equal(trace.spans.items[1].end_us, 30);
	assert_false(clang_trace_parse(json, strlen(json) - 1, &cut));
}

/* Returns what the rounds cost, while scripts keep `cpus` busy for the time given. */
static int64_t run_rounds(struct pace *pace, int64_t wall_ns, double cpus, int64_t cost_ns)
{
	int64_t spent_ns = 0;

	for (; wall_ns > 0; spent_ns += cost_ns) {
		wall_ns -= pace->pause_ns;
		pace_adjust(pace, &(struct round){ cost_ns, pace->pause_ns * cpus, 1, true });
	}
	return spent_ns;
}

TEST(scripts_are_read_finely_at_first_and_then_within_the_budget)
{
	struct pace pace = pace_for_scripts();
	const int64_t cost_ns = 50 * NS_PER_US;

	assert_in_range(run_rounds(&pace, 2 * NS_PER_S, 1, cost_ns) / cost_ns, 500, 1000);
	assert_in_range(run_rounds(&pace, 100 * NS_PER_S, 1, cost_ns), 0, 300 * NS_PER_MS);
	assert_in_range(run_rounds(&pace, 100 * NS_PER_S, 1, cost_ns), 0, 140 * NS_PER_MS);
}

TEST(no_pause_is_long_enough_to_miss_a_script_of_half_a_second)
{
	struct pace pace = pace_for_scripts();

	run_rounds(&pace, 100 * NS_PER_S, 0.1, NS_PER_MS);
	assert_int_equal(pace.pause_ns, 100 * NS_PER_MS);
}

TEST(a_script_that_only_waits_does_not_use_up_the_fine_readings)
{
	struct pace pace = pace_for_scripts();

	run_rounds(&pace, 3600 * NS_PER_S, 0.01, 20 * NS_PER_US);
	assert_int_equal(pace.pause_ns, 40 * NS_PER_MS);
	run_rounds(&pace, NS_PER_S, 0, 20 * NS_PER_US);
	assert_int_equal(pace.pause_ns, 200 * NS_PER_MS);
	run_rounds(&pace, 1, 1, 20 * NS_PER_US);
	assert_int_equal(pace.pause_ns, 2 * NS_PER_MS);
}

RUN_TESTS(cmocka_unit_test(symbols_are_found_where_the_loader_finds_them),
	  cmocka_unit_test(a_read_may_cross_blocks_and_a_bad_one_fails_the_rest_of_the_walk),
	  cmocka_unit_test(a_getter_gives_its_variable_and_other_code_gives_none),
	  cmocka_unit_test(names_lose_their_arguments_and_keep_their_operators),
	  cmocka_unit_test(both_forms_of_a_trace_give_spans_in_order),
	  cmocka_unit_test(scripts_are_read_finely_at_first_and_then_within_the_budget),
	  cmocka_unit_test(no_pause_is_long_enough_to_miss_a_script_of_half_a_second),
	  cmocka_unit_test(a_script_that_only_waits_does_not_use_up_the_fine_readings))
