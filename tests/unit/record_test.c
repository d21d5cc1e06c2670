/* Decoding perf records that are laid out as perf_event_open(2) describes. */
#include <elf.h>

#include "base/vec.h"
#include "tests/unit/test.h"
#include "tracer/capture/perf/record.h"
#include "tracer/capture/perf/stack_trim.h"

typedef VEC(uint64_t) word_vec;

static const struct record_format plain;

static uint64_t pair(uint32_t first, uint32_t second)
{
	return (uint64_t)second << 32 | first;
}

static uint64_t header(uint32_t type, uint16_t misc)
{
	return pair(type, misc);
}

static word_vec sample_words(uint64_t filled)
{
	const uint64_t start[] = { header(PERF_RECORD_SAMPLE, 0),
				   pair(7, 8),
				   900,
				   1000,
				   6,
				   PERF_CONTEXT_KERNEL,
				   0xffff01,
				   0xffff02,
				   PERF_CONTEXT_USER,
				   0x401000,
				   0x402000,
				   PERF_SAMPLE_REGS_ABI_64 };
	word_vec words = {};

	for (size_t i = 0; i < ARRAY_SIZE(start); i++)
		vec_push(&words, start[i]);
	vec_resize(&words, words.count + PERF_REGISTER_COUNT);
	vec_push(&words, 16);
	vec_push(&words, 0x1111);
	vec_push(&words, 0x2222);
	vec_push(&words, filled);
	return words;
}

TEST(a_sample_keeps_only_the_stack_that_was_filled)
{
	AUTO_VEC word_vec words = sample_words(8);
	struct event event;

	assert_int_equal(record_decode(words.items, words.count * 8, plain, &event), RECORD_EVENT);
	assert_int_equal(event.type, EVENT_SAMPLE);
	assert_int_equal(event.pid, 7);
	assert_int_equal(event.tid, 8);
	assert_int_equal(event.time_ns, 900);
	assert_int_equal(event.sample.weight, 1000);
	assert_int_equal(event.sample.kernel_count, 2);
	assert_int_equal(event.sample.kernel_pcs[0], 0xffff01);
	assert_int_equal(event.sample.frame_pointer_count, 1);
	assert_int_equal(event.sample.frame_pointer_pcs[0], 0x402000);
	assert_int_equal(event.sample.stack_size, 8);
	assert_int_equal(*(const uint64_t *)event.sample.stack, 0x1111);
	assert_false(event.sample.stack_full);
}

TEST(a_sample_that_is_cut_or_overfull_is_damaged)
{
	AUTO_VEC word_vec words = sample_words(16);
	struct event event;

	for (size_t count = 0; count < words.count; count++)
		assert_int_equal(record_decode(words.items, count * 8, plain, &event),
				 RECORD_DAMAGED);
	vec_last(&words) = 24;
	assert_int_equal(record_decode(words.items, words.count * 8, plain, &event),
			 RECORD_DAMAGED);
}

TEST(a_rename_is_not_an_exec)
{
	uint64_t words[] = { header(PERF_RECORD_COMM, 0), pair(7, 8), 'a', pair(7, 7), 900 };
	struct event event;

	assert_int_equal(record_decode(words, sizeof(words), plain, &event), RECORD_EVENT);
	assert_int_equal(event.type, EVENT_RENAME);
	assert_int_equal(event.tid, 8);
	assert_string_equal(event.name, "a");

	words[0] = header(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	record_decode(words, sizeof(words), plain, &event);
	assert_int_equal(event.type, EVENT_EXEC_BEGIN);

	words[2] = UINT64_MAX;
	assert_int_equal(record_decode(words, sizeof(words), plain, &event), RECORD_DAMAGED);
}

static size_t trimmed_size(struct stack_trim *trim, const uint64_t *stack, size_t size, pid_t tid)
{
	struct event event = {
		EVENT_SAMPLE, 7, tid,
		.sample = { .has_registers = true, .stack = stack, .stack_size = size }
	};

	event.sample.registers.dwarf[REGISTER_SP] = 0x7000;
	stack_trim(trim, &event);
	return event.sample.stack_size;
}

TEST(a_main_stack_ends_at_its_highest_auxiliary_vector)
{
	const uint64_t entries[] = { AT_PAGESZ, getpagesize(), AT_CLKTCK, 100 };
	struct stack_trim trim = {};
	uint64_t stack[64] = {};

	memcpy(stack + 4, entries, sizeof(entries));
	memcpy(stack + 20, entries, sizeof(entries));
	assert_int_equal(trimmed_size(&trim, stack, sizeof(stack), 7), 20 * 8);
	assert_int_equal(trimmed_size(&trim, stack, sizeof(stack), 8), sizeof(stack));

	/* As after an exec with fewer arguments. */
	stack[20] = 0;
	memcpy(stack + 40, entries, sizeof(entries));
	assert_int_equal(trimmed_size(&trim, stack, sizeof(stack), 7), 40 * 8);
	assert_int_equal(trimmed_size(&trim, stack + 44, 20 * sizeof(*stack), 7), 20 * 8);
}

RUN_TESTS(cmocka_unit_test(a_main_stack_ends_at_its_highest_auxiliary_vector),
	  cmocka_unit_test(a_sample_keeps_only_the_stack_that_was_filled),
	  cmocka_unit_test(a_sample_that_is_cut_or_overfull_is_damaged),
	  cmocka_unit_test(a_rename_is_not_an_exec))
