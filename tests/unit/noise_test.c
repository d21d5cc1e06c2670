/* The statistics of the gate and of trend, on simulated runs. */
#include "tests/unit/test.h"

#include <math.h>

#include "analyze/diff/noise.h"
#include "analyze/trend/levels.h"

#define RUNS 40

/* A time with a deviation of 3%. A sum of twelve uniform numbers is close to normal. */
static double noisy(uint64_t *seed, double time)
{
	double sum = -6;

	for (int i = 0; i < 12; i++)
		sum += (double)random_below(seed, 1 << 20) / (1 << 20);
	return time * (1 + 0.03 * sum);
}

TEST(one_like_run_in_a_hundred_exceeds_the_noise)
{
	static const uint32_t counts[] = { 3, 5, 7, 8, 10, 30 };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		int exceeded = 0;

		for (int trial = 0; trial < 10000; trial++) {
			struct spread spread = {};

			while (spread.count < counts[i])
				spread_add(&spread, noisy(&seed, 1e9));
			exceeded += noisy(&seed, 1e9) > spread.mean + spread_noise(&spread);
		}
		assert_in_range(exceeded, 70, 130);
	}
}

/* A run is 30% slower from `from` until just before `to`. */
static level_vec find_in_series(uint64_t *seed, size_t from, size_t to)
{
	int64_t times[RUNS];

	for (size_t i = 0; i < RUNS; i++)
		times[i] = llround(noisy(seed, i >= from && i < to ? 1.3e9 : 1e9));
	return levels_find(times, RUNS, 10);
}

TEST(noise_and_a_lone_spike_are_no_change)
{
	uint64_t seed = 2;
	int changes = 0;

	for (int trial = 0; trial < 500; trial++) {
		size_t spike = random_below(&seed, RUNS - 2);
		AUTO_VEC level_vec levels = find_in_series(&seed, spike, spike + 1);

		changes += levels.count > 1;
	}
	assert_in_range(changes, 0, 5);
}

TEST(a_change_and_its_reversal_are_found_where_they_were)
{
	uint64_t seed = 3;
	int exact = 0;

	for (int trial = 0; trial < 500; trial++) {
		size_t from = 3 + random_below(&seed, 15), to = from + 3 + random_below(&seed, 15);
		AUTO_VEC level_vec levels = find_in_series(&seed, from, to);

		exact += levels.count == 3 && levels.items[1].first == from &&
			 levels.items[2].first == to;
	}
	assert_in_range(exact, 490, 500);
}

RUN_TESTS(cmocka_unit_test(one_like_run_in_a_hundred_exceeds_the_noise),
	  cmocka_unit_test(noise_and_a_lone_spike_are_no_change),
	  cmocka_unit_test(a_change_and_its_reversal_are_found_where_they_were))
