/* Ordering events from several sources by time. */
#include "base/units.h"
#include "base/vec.h"
#include "tests/unit/test.h"
#include "tracer/events/inbox.h"

struct taken {
	i64_vec times, pids;
	int64_t lost;
};

static void taken_deinit(struct taken *taken)
{
	vec_deinit(&taken->times);
	vec_deinit(&taken->pids);
}

static void take(void *context, const struct event *event)
{
	struct taken *taken = context;

	if (event->type == EVENT_LOST) {
		taken->lost += event->lost;
		return;
	}
	vec_push(&taken->times, event->time_ns);
	vec_push(&taken->pids, event->pid);
}

TEST(events_come_by_time_and_then_by_arrival)
{
	struct inbox *inbox = inbox_create();
	AUTO(taken_deinit) struct taken taken = {};
	uint64_t seed = 2;

	for (pid_t arrival = 0; arrival < 5000; arrival++)
		inbox_post(inbox, &(struct event){ EVENT_FORK, arrival,
						   .time_ns = (int64_t)random_below(&seed, 300) });
	inbox_take_rest(inbox, take, &taken);
	assert_int_equal(taken.times.count, 5000);
	for (size_t i = 1; i < taken.times.count; i++)
		assert_true((COMPARE(taken.times.items[i - 1], taken.times.items[i]) ?:
				     COMPARE(taken.pids.items[i - 1], taken.pids.items[i])) < 0);
	inbox_destroy(inbox);
}

TEST(the_slowest_lane_holds_events_back)
{
	struct inbox *inbox = inbox_create();
	AUTO(taken_deinit) struct taken taken = {};
	int fast = inbox_add_lane(inbox), slow = inbox_add_lane(inbox);

	inbox_post(inbox, &(struct event){ EVENT_FORK, .time_ns = 30 });
	inbox_advance_lane(inbox, fast, 100);
	inbox_advance_lane(inbox, slow, 10);
	assert_int_equal(inbox_take(inbox, take, &taken), 10);
	assert_int_equal(taken.times.count, 0);

	inbox_post(inbox, &(struct event){ EVENT_FORK, .time_ns = 20 });
	inbox_advance_lane(inbox, slow, 100);
	inbox_take(inbox, take, &taken);
	assert_int_equal(taken.times.count, 2);
	assert_memory_equal(taken.times.items, ((int64_t[]){ 20, 30 }), 2 * sizeof(int64_t));
	inbox_destroy(inbox);
}

TEST(a_fork_is_pressing_until_it_is_taken_and_a_sample_is_not)
{
	struct inbox *inbox = inbox_create();
	AUTO(taken_deinit) struct taken taken = {};
	int lane = inbox_add_lane(inbox);

	inbox_post(inbox, &(struct event){ EVENT_SAMPLE, .time_ns = 5 });
	assert_false(inbox_wait(inbox, 0));
	inbox_post(inbox, &(struct event){ EVENT_FORK, .time_ns = 30 });
	for (int64_t read_ns = 20; read_ns <= 30; read_ns += 10) {
		assert_true(inbox_wait(inbox, 0));
		inbox_advance_lane(inbox, lane, read_ns);
		inbox_take(inbox, take, &taken);
	}
	assert_false(inbox_wait(inbox, 0));
	inbox_destroy(inbox);
}

TEST(a_full_inbox_counts_lost_samples_and_keeps_the_tree)
{
	static const char stack[MAX_STACK_BYTES];
	struct inbox *inbox = inbox_create();
	AUTO(taken_deinit) struct taken taken = {};
	const int64_t samples = 128 * MIB / MAX_STACK_BYTES;

	for (int64_t i = 0; i < samples; i++)
		inbox_post(inbox, &(struct event){ EVENT_SAMPLE, .sample.stack = stack,
						   .sample.stack_size = sizeof(stack) });
	inbox_post(inbox, &(struct event){ EVENT_FORK, 42, .time_ns = 1 });
	inbox_take_rest(inbox, take, &taken);
	assert_true(taken.lost > 0);
	assert_int_equal(taken.lost + taken.pids.count, samples + 1);
	assert_int_equal(vec_last(&taken.pids), 42);
	inbox_destroy(inbox);
}

RUN_TESTS(cmocka_unit_test(events_come_by_time_and_then_by_arrival),
	  cmocka_unit_test(the_slowest_lane_holds_events_back),
	  cmocka_unit_test(a_fork_is_pressing_until_it_is_taken_and_a_sample_is_not),
	  cmocka_unit_test(a_full_inbox_counts_lost_samples_and_keeps_the_tree))
