/* The model, driven by plain lists of events. */
#include "base/units.h"
#include "tests/unit/test.h"
#include "tracer/model/model.h"

#define FORK(parent, child)                                          \
	{                                                            \
		EVENT_FORK, child, child, .fork = { parent, parent } \
	}
#define THREAD(pid, tid)                                   \
	{                                                  \
		EVENT_FORK, pid, tid, .fork = { pid, pid } \
	}
#define BEGIN(pid, short_name)                                   \
	{                                                        \
		EVENT_EXEC_BEGIN, pid, pid, .name = (short_name) \
	}
#define EXEC(pid, argv, used_ns)                                                          \
	{                                                                                 \
		EVENT_EXEC, pid, pid, .exec = { argv, sizeof(argv), .cpu_ns = (used_ns) } \
	}
#define MAP(pid, address)                                                   \
	{                                                                   \
		EVENT_MAP, pid, pid, .map = { address, 0x1000, .path = "" } \
	}
#define EXIT(pid, tid)                                                          \
	{                                                                       \
		EVENT_THREAD_EXIT, pid, tid, .thread_exit = THREAD_EXIT_UNKNOWN \
	}
#define REAP(pid, used_ns)                                                         \
	{                                                                          \
		EVENT_PROCESS_EXIT, pid, pid, .process_exit = { 0, used_ns, 3, 1 } \
	}
#define COUNT(pid, ...)                                                       \
	{                                                                     \
		EVENT_COUNTER, pid, pid, .counter = { "cycles", __VA_ARGS__ } \
	}

/* Declares `model`, and plays the events into it at the times 1, 2, 3... */
#define PLAY(...)                                   \
	AUTO(model_deinit) struct model model = {}; \
	struct event events[] = { __VA_ARGS__ };    \
	play(&model, events, ARRAY_SIZE(events))

#define PROCESS(id) model.processes.items[(id)-1]

static void play(struct model *model, struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		events[i].time_ns = (int64_t)i + 1;
		model_apply(model, &events[i]);
	}
}

TEST(mappings_are_copied_at_fork_and_cleared_at_exec)
{
	PLAY(FORK(0, 1), MAP(1, 0x1000), FORK(1, 2), FORK(1, 3), MAP(1, 0x5000), BEGIN(3, "b"));

	assert_non_null(address_space_find(PROCESS(2)->space, 0x1000));
	assert_null(address_space_find(PROCESS(2)->space, 0x5000));
	assert_null(address_space_find(PROCESS(3)->space, 0x1000));
}

TEST(two_sources_tell_of_one_fork_exec_and_exit)
{
	PLAY(FORK(0, 1), FORK(1, 2), FORK(1, 2), BEGIN(2, "cc1"), MAP(2, 0x1000),
	     EXEC(2, "cc1\0-O2", 0), EXIT(2, 2), EXIT(2, 2), REAP(2, 50));

	assert_int_equal(model.processes.count, 2);
	assert_int_equal(PROCESS(2)->execs.count, 1);
	assert_int_equal(PROCESS(2)->execs.items[0]->start_ns, 4);
	assert_int_equal(PROCESS(2)->end_ns, 9);
	assert_false(PROCESS(2)->partial);
}

TEST(cpu_time_is_charged_exec_by_exec)
{
	PLAY(FORK(0, 1), EXEC(1, "make", 0), FORK(1, 2), EXEC(2, "sh", 100), EXEC(2, "gcc", 300),
	     REAP(2, 1000));
	static const int64_t expected_ns[] = { 100, 200, 700 };

	assert_string_equal(PROCESS(2)->inherited->tool, "make");
	for (size_t part = 0; part < 3; part++) {
		struct cpu_time time = process_cpu_part(PROCESS(2), 1000, part);

		assert_int_equal(time.cpu_ns, expected_ns[part]);
		assert_int_equal(time.user_ns, expected_ns[part] * 3 / 4);
	}
}

TEST(a_process_ends_with_its_last_thread)
{
	PLAY(FORK(0, 1), THREAD(1, 2), EXIT(1, 1));

	assert_false(known(PROCESS(1)->end_ns));
	model_apply(&model, &(struct event)EXIT(1, 2));
	assert_true(known(PROCESS(1)->end_ns));
	assert_int_equal(model.processes.count, 1);
}

TEST(an_unknown_parent_gets_a_placeholder)
{
	PLAY(FORK(0, 1), FORK(7, 8));

	assert_int_equal(PROCESS(2)->pid, 7);
	assert_true(PROCESS(2)->partial);
	assert_false(known(PROCESS(2)->start_ns));
	assert_int_equal(PROCESS(3)->parent_id, 2);
}

TEST(a_reused_pid_ends_the_holder_whose_exit_was_lost)
{
	PLAY(FORK(0, 1), FORK(1, 2), EXEC(2, "a", 0), FORK(1, 2));

	assert_int_equal(model.processes.count, 3);
	assert_true(PROCESS(2)->partial && known(PROCESS(2)->end_ns));
	assert_false(PROCESS(3)->partial);
}

TEST(a_late_second_report_of_a_fork_makes_no_process)
{
	PLAY(FORK(0, 1), FORK(1, 2), BEGIN(2, "a"), EXIT(2, 2));

	model_apply(&model, &events[1]);
	assert_int_equal(model.processes.count, 2);
}

TEST(a_process_that_perf_had_to_leave_is_partial_and_not_finished)
{
	PLAY(FORK(0, 1), BEGIN(1, "sudo"), EXIT(1, 1), EXEC(1, "sudo", 0));

	assert_true(PROCESS(1)->partial);
	assert_false(known(PROCESS(1)->end_ns));
}

TEST(an_exec_that_was_found_before_it_was_reported_counts_once)
{
	const struct event found = { EVENT_EXEC, 1, 1,
				     .exec = { "cc", 3, .found_running = true, .read_ns = 1 } };
	struct event reports[][4] = { { FORK(0, 1), found, MAP(1, 0x1000), EXEC(1, "cc", 0) },
				      { FORK(0, 1), found, BEGIN(1, "cc"), EXEC(1, "cc", 0) } };

	for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
		AUTO(model_deinit) struct model model = {};

		play(&model, reports[i], ARRAY_SIZE(reports[i]));
		assert_int_equal(PROCESS(1)->execs.count, 1);
		assert_int_equal(address_space_find(PROCESS(1)->space, 0x1000) != NULL, i == 0);
	}
}

TEST(a_found_program_that_runs_itself_again_later_makes_a_second_exec)
{
	PLAY(FORK(0, 1),
	     { EVENT_EXEC, 1, 1, .exec = { "cc", 3, .found_running = true, .read_ns = 2 } });
	struct event again = EXEC(1, "cc", 0);

	again.time_ns = 1000000000;
	assert_false(process_awaits_exec_report(PROCESS(1), again.time_ns));
	model_apply(&model, &again);
	assert_int_equal(PROCESS(1)->execs.count, 2);
}

TEST(an_exec_that_began_before_it_was_found_counts_once_with_no_other_report)
{
	PLAY(FORK(0, 1),
	     { EVENT_EXEC, 1, 1, .exec = { "cc", 3, .found_running = true, .read_ns = INT64_MAX } },
	     BEGIN(1, "cc"));

	assert_int_equal(PROCESS(1)->execs.count, 1);
	assert_true(PROCESS(1)->execs.items[0]->described);
}

static void ignore_thread(void *context, const struct thread *thread)
{
	(void)context, (void)thread;
}

static void ignore_process(void *context, const struct process *process, bool execs_final)
{
	(void)context, (void)process, (void)execs_final;
}

static void keep_counter(void *totals, const struct process *process)
{
	((struct counter_total *)totals)[process->id - 1] = process->counters.items[0];
}

TEST(counts_add_up_over_cpus_and_are_scaled_when_multiplexed)
{
	PLAY(FORK(0, 1), FORK(1, 2), FORK(1, 3), COUNT(1, 30, 1000, 300), COUNT(1, 70, 1000, 700),
	     COUNT(2, 10, 1000, 100), COUNT(2, 40, 1000, 150), COUNT(3, 0, 1000, 0));
	struct counter_total totals[3] = {};

	model_flush(&model, MODEL_END,
		    &(struct model_sink){ totals, ignore_thread, ignore_process, keep_counter });
	assert_true(totals[0].value == 100 && !totals[0].scaled);
	assert_true(totals[1].value == 200 && totals[1].scaled);
	assert_false(known(totals[2].value));
}

#define RUN(pid, program)                                                                      \
	{                                                                                      \
		EVENT_EXEC, pid, pid, .exec = { program, sizeof(program), .exe = "/" program } \
	}
#define JOB(make, pid, name, number)                \
	{                                           \
		EVENT_ORIGIN, pid, pid, .origin = { \
			make,                       \
			.file = "/m",               \
			.line = (number),           \
			.rule = (name)              \
		}                                   \
	}

static void count_with_rule(void *count, const struct process *process, bool execs_final)
{
	(void)execs_final;
	*(int *)count += process->job && process->job->rule;
}

static void ignore_retired(void *context, const struct process *process)
{
	(void)context, (void)process;
}

TEST(a_helper_that_has_ended_is_kept_until_its_job_is_reported)
{
	PLAY(FORK(0, 1), RUN(1, "make"), FORK(1, 2), RUN(2, "gcc"), FORK(2, 3), REAP(3, 1));
	int changed = 0;
	struct model_sink sink = { &changed, ignore_thread, count_with_rule, ignore_retired };

	model_flush(&model, NS_PER_S, &sink);
	model_apply(&model, &(struct event)JOB(1, 2, "a.o", 7));
	assert_int_equal(PROCESS(3)->origin->line, 7);
	assert_null(process_rule(PROCESS(3)));
	model_flush(&model, NS_PER_S, &sink);
	assert_int_equal(changed, 2);
	assert_int_equal(model.processes.count, 2);
}

TEST(a_job_takes_its_first_report_from_its_own_make_and_nothing_from_an_outer_one)
{
	PLAY(FORK(0, 1), RUN(1, "make"), FORK(1, 2), JOB(9, 2, "stale", 1), JOB(1, 2, "sub", 2),
	     JOB(1, 2, "again", 3), RUN(2, "make"), FORK(2, 3));

	assert_string_equal(process_rule(PROCESS(2)), "sub");
	assert_int_equal(PROCESS(2)->origin->line, 2);
	assert_null(PROCESS(3)->origin->file);
	assert_null(PROCESS(3)->job->rule);
}

RUN_TESTS(cmocka_unit_test(a_helper_that_has_ended_is_kept_until_its_job_is_reported),
	  cmocka_unit_test(
		  a_job_takes_its_first_report_from_its_own_make_and_nothing_from_an_outer_one),
	  cmocka_unit_test(mappings_are_copied_at_fork_and_cleared_at_exec),
	  cmocka_unit_test(two_sources_tell_of_one_fork_exec_and_exit),
	  cmocka_unit_test(cpu_time_is_charged_exec_by_exec),
	  cmocka_unit_test(a_process_ends_with_its_last_thread),
	  cmocka_unit_test(an_unknown_parent_gets_a_placeholder),
	  cmocka_unit_test(a_reused_pid_ends_the_holder_whose_exit_was_lost),
	  cmocka_unit_test(a_late_second_report_of_a_fork_makes_no_process),
	  cmocka_unit_test(a_process_that_perf_had_to_leave_is_partial_and_not_finished),
	  cmocka_unit_test(an_exec_that_was_found_before_it_was_reported_counts_once),
	  cmocka_unit_test(a_found_program_that_runs_itself_again_later_makes_a_second_exec),
	  cmocka_unit_test(an_exec_that_began_before_it_was_found_counts_once_with_no_other_report),
	  cmocka_unit_test(counts_add_up_over_cpus_and_are_scaled_when_multiplexed))
