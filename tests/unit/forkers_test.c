/* The samples of a process that forks often, with events as kernels before 6.12 allow them. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "tests/unit/test.h"
#include "tracer/capture/perf/perf.h"

#define FORKS 1000
#define SPIN_NS (300 * NS_PER_US)

struct tally {
	pid_t root;
	pid_t forker;
	int64_t sampled_ns;
};

static void spin_and_fork(void)
{
	for (int i = 0; i < FORKS; i++) {
		int64_t until_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;

		while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
			for (volatile int j = 0; j < 20000; j++)
				continue;
		if (!fork())
			_exit(0);
		wait(NULL);
	}
}

/* The forker is a child, whose events are copies. On one CPU it switches straight to its own. */
static void run_root(void)
{
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	raise(SIGSTOP);
	if (!fork())
		spin_and_fork();
	wait(NULL);
	_exit(0);
}

static void count(void *context, struct event *event)
{
	struct tally *tally = context;

	if (event->type == EVENT_FORK && event->fork.parent_pid == tally->root)
		tally->forker = event->pid;
	if (event->type == EVENT_SAMPLE && event->pid == tally->forker)
		tally->sampled_ns += event->sample.weight;
}

TEST(a_process_that_forks_often_keeps_its_timer)
{
	struct perf_request request = { perf_kind_named("cpu-clock"), 999, .stack_bytes = 64 };
	struct perf_rights rights;
	AUTO_ERROR struct error *denied = perf_rights_find(&rights);
	struct perf *perf = NULL;

	if (denied) {
		print_message("needs perf: %s\n", denied->message);
		error_destroy(TAKE_PTR(denied));
		skip();
	}
	rights.inherited_reads = rights.kernel = false;

	struct tally tally = { fork() };

	if (!tally.root)
		run_root();
	waitpid(tally.root, NULL, WUNTRACED);
	assert_ok(perf_create(&request, rights, &perf));
	assert_ok(perf_watch(perf, tally.root, tally.root));
	kill(tally.root, SIGCONT);
	while (!waitpid(tally.root, NULL, WNOHANG)) {
		perf_drain_tasks(perf, count, &tally);
		usleep(2000);
	}
	perf_drain_stacks(perf, count, &tally);
	perf_destroy(perf);
	assert_in_range(tally.sampled_ns, FORKS * SPIN_NS * 8 / 10, INT64_MAX);
}

RUN_TESTS(cmocka_unit_test(a_process_that_forks_often_keeps_its_timer))
