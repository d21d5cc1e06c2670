/* Random process histories, told out of order by two sources, must give back their own tree. */
#include "base/units.h"
#include "tests/unit/test.h"
#include "tracer/events/inbox.h"
#include "tracer/model/model.h"

#define PIDS 24 /* few, so that they are soon reused */
#define CPUS 4
#define STEPS 400
#define STEP_NS (20 * NS_PER_MS)

/* What is compared: a line for each process, in the order of their births. */
struct facts {
	int64_t pid, parent_id, threads, execs, last_exec, samples, wait_status;
};

typedef VEC(struct facts) facts_vec;

struct history {
	uint64_t seed;
	unsigned int drop_percent;
	int64_t now_ns, dropped, samples;
	facts_vec truth;
	uint32_t owner[PIDS]; /* the id of the process whose live thread has each number */
	uint32_t holder[PIDS]; /* likewise, but a pid stays taken until the whole process ends */
	VEC(struct event *) rings[CPUS];
};

static void emit(struct history *history, struct event event)
{
	size_t cpu = random_below(&history->seed, CPUS);

	event.time_ns = ++history->now_ns;
	if (random_below(&history->seed, 100) < history->drop_percent) {
		history->dropped++;
		event = (struct event){ EVENT_LOST, .time_ns = event.time_ns, .lost = 1 };
	}
	history->samples += event.type == EVENT_SAMPLE;
	vec_push(&history->rings[cpu], event_copy(&event));
}

static void emit_from_either_or_both(struct history *history, struct event event)
{
	for (uint64_t reports = 1 + random_below(&history->seed, 2); reports--;)
		emit(history, event);
}

static struct facts *facts_of(struct history *history, pid_t tid)
{
	return &history->truth.items[history->owner[tid] - 1];
}

/* `parent` is 0 for the first process. */
static void start_task(struct history *history, pid_t parent, pid_t tid, bool is_thread)
{
	pid_t parent_pid = parent ? (pid_t)facts_of(history, parent)->pid : 0;

	if (!is_thread)
		vec_push(&history->truth,
			 (struct facts){ tid, history->owner[parent], .wait_status = UNKNOWN });
	history->owner[tid] = history->holder[tid] = is_thread ? history->owner[parent] :
								 history->truth.count;
	facts_of(history, tid)->threads++;
	emit_from_either_or_both(history, (struct event){ EVENT_FORK, is_thread ? parent_pid : tid,
							  tid, .fork = { parent_pid, parent } });
}

static void end_thread(struct history *history, pid_t tid)
{
	struct facts *facts = facts_of(history, tid);
	uint32_t id = TAKE(history->owner[tid], 0);
	pid_t pid = (pid_t)facts->pid;

	emit_from_either_or_both(history, (struct event){ EVENT_THREAD_EXIT, pid, tid,
							  .thread_exit = THREAD_EXIT_UNKNOWN });
	if (tid != pid)
		history->holder[tid] = 0;
	for (pid_t other = 1; other < PIDS; other++)
		if (history->owner[other] == id)
			return;
	history->holder[pid] = 0;
	facts->wait_status = (int64_t)random_below(&history->seed, 256) << 8;
	emit(history, (struct event){ EVENT_PROCESS_EXIT, pid, pid,
				      .process_exit = { facts->wait_status, 1, 1, 0 } });
}

static void exec_from(struct history *history, pid_t tid)
{
	struct facts *facts = facts_of(history, tid);
	uint32_t id = history->owner[tid];
	pid_t pid = (pid_t)facts->pid;
	AUTO_FREE char *name = xasprintf("p%lld", (long long)history->now_ns);

	facts->execs++;
	facts->last_exec = history->now_ns;
	for (pid_t other = 1; other < PIDS; other++)
		if (other != tid && history->owner[other] == id)
			end_thread(history, other);
	history->owner[tid] = history->holder[tid] = 0;
	history->owner[pid] = history->holder[pid] = id;
	if (random_below(&history->seed, 2))
		emit(history, (struct event){ EVENT_EXEC_BEGIN, pid, pid, .name = name });
	emit(history, (struct event){ EVENT_EXEC, pid, pid, .exec = { name, strlen(name) + 1 } });
}

static void step(struct history *history)
{
	pid_t tid = 1 + (pid_t)random_below(&history->seed, PIDS - 1);
	pid_t spare = 1 + (pid_t)random_below(&history->seed, PIDS - 1);
	uint64_t action = random_below(&history->seed, 10);

	while (!history->owner[tid])
		tid = (tid + 1) % PIDS;
	history->now_ns += STEP_NS;
	if (action < 5 && !history->holder[spare]) {
		start_task(history, tid, spare, action < 2);
	} else if (action == 5) {
		exec_from(history, tid);
	} else if (action >= 8 && history->owner[tid] != 1) {
		end_thread(history, tid);
	} else {
		facts_of(history, tid)->samples++;
		emit(history,
		     (struct event){ EVENT_SAMPLE, (pid_t)facts_of(history, tid)->pid, tid });
	}
}

struct replay {
	struct model model;
	facts_vec found;
	int64_t lost;
};

static void apply(void *context, const struct event *event)
{
	struct replay *replay = context;

	replay->lost += event->type == EVENT_LOST ? event->lost : 0;
	model_apply(&replay->model, event);
}

static void check_thread(void *context, const struct thread *thread)
{
	(void)context;
	assert_true(!known(thread->end_ns) || thread->start_ns <= thread->end_ns);
}

static void keep_facts(void *context, const struct process *process)
{
	facts_vec *found = &((struct replay *)context)->found;
	size_t execs = process->execs.count;

	vec_resize(found, MAX(found->count, process->id));
	found->items[process->id - 1] = (struct facts){
		process->pid,
		process->parent_id,
		process->all_threads,
		(int64_t)execs,
		execs ? strtoll(vec_last(&process->execs)->tool + 1, NULL, 10) : 0,
		process->samples,
		process->usage.wait_status,
	};
}

static void keep_changed_facts(void *context, const struct process *process, bool execs_final)
{
	assert_true(execs_final);
	keep_facts(context, process);
}

/* Reads the rings in bursts of any length and in any order, flushing the model as it goes. */
static void replay_history(struct history *history, struct replay *replay)
{
	struct model_sink sink = { replay, check_thread, keep_changed_facts, keep_facts };
	struct inbox *inbox = inbox_create();
	size_t next[CPUS] = {};

	for (int cpu = 0; cpu < CPUS; cpu++)
		inbox_add_lane(inbox);
	for (int64_t horizon_ns = 0; horizon_ns < history->now_ns;) {
		int cpu = (int)random_below(&history->seed, CPUS);
		size_t count = history->rings[cpu].count;
		struct event **ring = history->rings[cpu].items;

		for (uint64_t burst = random_below(&history->seed, 30);
		     burst-- && next[cpu] < count;)
			inbox_post(inbox, ring[next[cpu]++]);
		inbox_advance_lane(inbox, cpu,
				   next[cpu] < count ? ring[next[cpu]]->time_ns - 1 :
						       history->now_ns);
		inbox_wake(inbox);
		horizon_ns = inbox_take(inbox, apply, replay);
		model_flush(&replay->model, horizon_ns, &sink);
	}
	model_flush(&replay->model, MODEL_END, &sink);
	inbox_destroy(inbox);
}

typedef void verdict(const struct history *history, const struct replay *replay);

static void for_many_histories(unsigned int drop_percent, verdict *check)
{
	for (uint64_t seed = 1; seed <= 200; seed++) {
		struct history history = { seed, drop_percent };
		struct replay replay = {};

		start_task(&history, 0, 1, false);
		for (int i = 0; i < STEPS; i++)
			step(&history);
		replay_history(&history, &replay);
		check(&history, &replay);
		for (int cpu = 0; cpu < CPUS; cpu++) {
			vec_for_each(event, &history.rings[cpu])
				free(*event);
			vec_deinit(&history.rings[cpu]);
		}
		vec_deinit(&history.truth);
		vec_deinit(&replay.found);
		model_deinit(&replay.model);
	}
}

static void is_the_same_tree(const struct history *history, const struct replay *replay)
{
	assert_true(history->truth.count > PIDS);
	assert_int_equal(replay->found.count, history->truth.count);
	assert_memory_equal(replay->found.items, history->truth.items,
			    history->truth.count * sizeof(struct facts));
}

static void is_a_forest_with_the_loss_counted(const struct history *history,
					      const struct replay *replay)
{
	int64_t samples = 0;

	assert_true(history->dropped > 0);
	assert_int_equal(replay->lost, history->dropped);
	for (size_t i = 0; i < replay->found.count; i++) {
		assert_true(replay->found.items[i].pid > 0);
		assert_true(replay->found.items[i].parent_id <= (int64_t)i);
		samples += replay->found.items[i].samples;
	}
	assert_int_equal(samples, history->samples);
}

TEST(shuffled_records_give_the_tree_that_made_them)
{
	for_many_histories(0, is_the_same_tree);
}

TEST(dropped_records_are_counted_and_leave_no_cycle)
{
	for_many_histories(10, is_a_forest_with_the_loss_counted);
}

RUN_TESTS(cmocka_unit_test(shuffled_records_give_the_tree_that_made_them),
	  cmocka_unit_test(dropped_records_are_counted_and_leave_no_cycle))
