/* Counters that are given to a task at its birth, as on kernels that lose inherited counts. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/unit/test.h"
#include "tracer/capture/perf/perf.h"

#define PAGES 2000

static _Noreturn void touch_pages_when_continued(void)
{
	size_t size = (size_t)PAGES * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	raise(SIGSTOP);
	for (size_t at = 0; at < size; at += getpagesize())
		((volatile char *)memory)[at] = 1;
	_exit(0);
}

static void add_count(void *total, struct event *event)
{
	*(int64_t *)total += event->counter.value;
}

TEST(a_newborn_is_counted_once_and_in_full)
{
	const struct perf_kind *kind = perf_kind_named("page-faults");
	struct perf_rights rights;
	AUTO_ERROR struct error *denied = perf_rights_find(&rights);
	struct perf *perf = NULL;
	int64_t total = 0;

	if (denied) {
		print_message("needs perf: %s\n", denied->message);
		error_destroy(TAKE_PTR(denied));
		skip();
	}

	pid_t child = fork();

	if (!child)
		touch_pages_when_continued();
	waitpid(child, NULL, WUNTRACED);
	assert_ok(perf_create(&(struct perf_request){ .counters = &kind, .counter_count = 1 },
			      rights, &perf));
	assert_true(perf_count_newborn(perf, child, child));
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
	perf_count_ended(perf, child, child, add_count, &total);
	perf_finish(perf, add_count, &total);
	perf_destroy(perf);
	assert_in_range(total, PAGES, PAGES * 5 / 4);
}

RUN_TESTS(cmocka_unit_test(a_newborn_is_counted_once_and_in_full))
