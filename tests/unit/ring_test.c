/* Reading a perf ring that the test fills as the kernel would. */
#include "base/text.h"
#include "tests/unit/test.h"
#include "tracer/capture/perf/cpus.h"
#include "tracer/capture/perf/ring.h"

#define RING_BYTES 256

struct fake_ring {
	struct perf_event_mmap_page control;
	unsigned char data[RING_BYTES];
};

static struct ring ring_of(struct fake_ring *fake)
{
	return (struct ring){ &fake->control, fake->data, RING_BYTES };
}

/* Writes a record of `size` bytes whose header claims `claimed`, and adds it to `written`. */
static void produce(struct fake_ring *fake, size_t size, uint16_t claimed, struct text *written)
{
	unsigned char record[RING_BYTES];
	struct perf_event_header header = { .type = PERF_RECORD_COMM, .size = claimed };

	for (size_t i = 0; i < size; i++)
		record[i] = (unsigned char)((fake->control.data_head + i) * 7 / 3);
	memcpy(record, &header, sizeof(header));
	for (size_t i = 0; i < size; i++)
		fake->data[fake->control.data_head++ % RING_BYTES] = record[i];
	if (written)
		text_append(written, record, size);
}

static void collect(void *text, const void *record, size_t size)
{
	text_append(text, record, size);
}

static void assert_same_bytes(const struct text *got, const struct text *expected)
{
	assert_int_equal(got->count, expected->count);
	assert_memory_equal(text_string(got), text_string(expected), got->count);
}

TEST(records_come_out_whole_wherever_they_wrap)
{
	struct fake_ring fake = { .control = { .data_head = -4096, .data_tail = -4096 } };
	struct ring ring = ring_of(&fake);
	AUTO_TEXT struct text written = {};
	AUTO_TEXT struct text read = {};
	uint64_t seed = 1;

	for (int round = 0; round < 1000; round++) {
		size_t size = 8 + 8 * random_below(&seed, RING_BYTES / 8);

		if (fake.control.data_head - fake.control.data_tail + size > RING_BYTES)
			assert_true(ring_drain(&ring, collect, &read));
		produce(&fake, size, size, &written);
	}
	assert_true(ring_drain(&ring, collect, &read));
	assert_same_bytes(&read, &written);
	assert_int_equal(fake.control.data_tail, fake.control.data_head);
}

TEST(an_impossible_size_is_reported_and_reading_resumes)
{
	static const uint16_t impossible[] = { 0, 4, 20, 200, UINT16_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(impossible); i++) {
		struct fake_ring fake = {};
		struct ring ring = ring_of(&fake);
		AUTO_TEXT struct text good = {};
		AUTO_TEXT struct text read = {};

		produce(&fake, 32, 32, &good);
		produce(&fake, 24, impossible[i], NULL);
		produce(&fake, 16, 16, NULL);
		assert_false(ring_drain(&ring, collect, &read));
		produce(&fake, 40, 40, &good);
		assert_true(ring_drain(&ring, collect, &read));
		assert_same_bytes(&read, &good);
	}
}

TEST(a_head_that_went_backwards_does_not_hang_the_reader)
{
	struct fake_ring fake = {};
	struct ring ring = ring_of(&fake);
	AUTO_TEXT struct text read = {};

	produce(&fake, 64, 64, NULL);
	produce(&fake, 64, 64, NULL);
	fake.control.data_tail = 64;
	fake.control.data_head = 32;
	assert_false(ring_drain(&ring, collect, &read));
	assert_int_equal(read.count, 0);
	assert_int_equal(fake.control.data_tail, 32);
}

TEST(offline_cpus_are_not_in_the_list)
{
	for (int cpu = 0; cpu < 600; cpu++)
		assert_int_equal(cpu_list_contains("0-2,5,510-511\n", cpu),
				 cpu <= 2 || cpu == 5 || cpu == 510 || cpu == 511);
	assert_false(cpu_list_contains("\n", 0));
}

static void ignore_record(void *context, const void *record, size_t size)
{
	(void)context, (void)record, (void)size;
}

TEST(only_a_ring_that_ended_full_may_have_untold_losses)
{
	static const uint64_t words[512] = { [0] = 3840ull << 48, [480] = 256ull << 48 };
	struct perf_event_mmap_page control = { .data_head = 3840 };
	struct ring ring = { &control, (const unsigned char *)words, sizeof(words) };

	assert_true(ring_drain(&ring, ignore_record, NULL) && ring.was_full);
	assert_true(ring_drain(&ring, ignore_record, NULL) && ring.was_full);
	control.data_head += 256;
	assert_true(ring_drain(&ring, ignore_record, NULL) && !ring.was_full);
}

RUN_TESTS(cmocka_unit_test(only_a_ring_that_ended_full_may_have_untold_losses),
	  cmocka_unit_test(records_come_out_whole_wherever_they_wrap),
	  cmocka_unit_test(an_impossible_size_is_reported_and_reading_resumes),
	  cmocka_unit_test(a_head_that_went_backwards_does_not_hang_the_reader),
	  cmocka_unit_test(offline_cpus_are_not_in_the_list))
