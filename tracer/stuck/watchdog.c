/* The thread behind stackpulse-run --stuck-after. */
#include "tracer/stuck/watchdog.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/clock.h"
#include "tracer/stuck/report.h"

/* Enough looks within the time to tell a growing stack from a steady one. */
#define LOOKS_PER_PERIOD 4
#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_INTERVAL_NS (10 * NS_PER_S)

struct watchdog {
	struct watchdog_config config;
	pthread_t thread;
	sem_t stop;
};

static void report_stall(const struct watchdog_config *config, const struct watch *watch)
{
	AUTO(backtraces_deinit) backtraces traces = {};
	AUTO_TEXT struct text report = {};

	backtraces_take(&traces, &watch->diagnosis, config->symbols, config->tracing);
	text_printf(&report, "no progress for %s: ", format_duration(watch_stalled_ns(watch)).text);
	report_text(&report, &(struct terminal){}, watch, &traces);
	text_truncate(&report, report.count - 1);

	/* Stored first: standard error may be the very pipe that nobody reads. */
	inbox_post_note(config->inbox, NOTE_STUCK, "%s", report.items);
	inbox_wake(config->inbox);
	dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, report.items);
}

/* With --wait-all, what outlives the command becomes the stand-in's children. */
static bool look(const struct watchdog_config *config, struct watch *watch)
{
	AUTO_VEC pid_vec roots = {};

	vec_push(&roots, workload_pid(config->workload));
	if (watch_look(watch, &roots))
		return true;
	workload_list_orphans(config->workload, &roots);
	return watch_look(watch, &roots);
}

static bool sleep_unless_stopped(struct watchdog *watchdog, int64_t duration_ns)
{
	struct timespec deadline = timespec_from_ns(clock_now_ns() + duration_ns);

	while (sem_clockwait(&watchdog->stop, CLOCK_MONOTONIC, &deadline))
		if (errno != EINTR)
			return true;
	return false;
}

static void *keep_watch(void *argument)
{
	struct watchdog *watchdog = argument;
	const struct watchdog_config *config = &watchdog->config;
	int64_t share_ns = howmany(config->after_ns, LOOKS_PER_PERIOD);
	int64_t interval_ns = MIN(MAX(share_ns, MIN_INTERVAL_NS), MAX_INTERVAL_NS);
	AUTO(watch_deinit) struct watch watch = {};
	bool reported = false;

	do {
		if (!look(config, &watch))
			continue;

		/* Intervals, not time: while the whole job is suspended, so is this thread. */
		bool stalled = watch.stalled_intervals * interval_ns >= MAX(config->after_ns, 1);

		if (stalled && !reported)
			report_stall(config, &watch);
		reported = stalled;
	} while (sleep_unless_stopped(watchdog, interval_ns));
	return NULL;
}

struct error *watchdog_create(const struct watchdog_config *config, struct watchdog **out)
{
	AUTO_FREE struct watchdog *watchdog = NEW(struct watchdog);

	watchdog->config = *config;
	sem_init(&watchdog->stop, 0, 0);

	int errnum = pthread_create(&watchdog->thread, NULL, keep_watch, watchdog);

	if (errnum)
		return error_from_code(errnum, "cannot start the thread for --stuck-after");
	*out = TAKE_PTR(watchdog);
	return NULL;
}

void watchdog_destroy(struct watchdog *watchdog)
{
	sem_post(&watchdog->stop);
	pthread_join(watchdog->thread, NULL);
	sem_destroy(&watchdog->stop);
	free(watchdog);
}
