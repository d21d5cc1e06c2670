/* The thread behind stackpulse-run --stuck-after. */
#include "tracer/stuck/watchdog.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/clock.h"
#include "tracer/stuck/loop.h"
#include "tracer/stuck/report.h"

/* Enough looks within the time to tell a growing stack from a steady one. */
#define LOOKS_PER_PERIOD 4
#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_INTERVAL_NS (10 * NS_PER_S)

struct watchdog {
	struct watchdog_config config;
	pthread_t thread;
	sem_t stop;
	struct watch watch;
	struct loop *loop;
	bool stall_reported, loop_reported;
};

void diagnosis_print(const char *text, const struct redaction *redaction)
{
	AUTO_SECRETS struct secrets *secrets = redaction_secrets(redaction ?:
									     &(struct redaction){});
	AUTO_TEXT struct text masked = {};

	dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name,
		secrets_mask_text(secrets, text, &masked) ? masked.items : text);
}

static void report_stall(struct watchdog *watchdog, int64_t stalled_ns)
{
	const struct watchdog_config *config = &watchdog->config;
	const struct watch *watch = &watchdog->watch;
	AUTO(backtraces_deinit) backtraces traces = {};
	AUTO_TEXT struct text report = {};

	backtraces_take(&traces, &watch->diagnosis, config->symbols, config->tracing,
			!config->no_probes);
	text_printf(&report, "no progress for %s: ", format_duration(stalled_ns).text);
	report_text(&report, &(struct terminal){}, watch, &traces);
	text_truncate(&report, report.count - 1);

	/* Stored first: standard error may be the very pipe that nobody reads. */
	inbox_post_note(config->inbox, NOTE_STUCK, "%s", report.items);
	inbox_wake(config->inbox);
	loop_pause(watchdog->loop, watch->diagnosis.snapshot);
	diagnosis_print(report.items, config->redaction);
	loop_resume(watchdog->loop, watch->diagnosis.snapshot);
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

/* Reports each stall and each loop once, when it has lasted for `patience` intervals. */
static void judge(struct watchdog *watchdog, int64_t patience)
{
	struct watch *watch = &watchdog->watch;
	struct loop_state loop = loop_look(watchdog->loop, &watch->diagnosis);

	if (!loop.intervals)
		watchdog->loop_reported = false;

	/* The usual pause of a loop that is known is no news. */
	int64_t usual = watchdog->loop_reported ? 2 * (loop.longest_pause + 1) : 0;
	bool stalled = watch->stalled_intervals >= MAX(patience, usual);

	if (stalled && !watchdog->stall_reported) {
		report_stall(watchdog, watch_stalled_ns(watch));
	} else if (loop.turning && loop.intervals >= patience && !watchdog->loop_reported) {
		loop_take_over(watchdog->loop, &watch->diagnosis);
		report_stall(watchdog, watch->diagnosis.snapshot->time_ns - loop.since_ns);
		watchdog->loop_reported = true;
	}
	watchdog->stall_reported = stalled;
}

static void *keep_watch(void *argument)
{
	struct watchdog *watchdog = argument;
	const struct watchdog_config *config = &watchdog->config;
	int64_t share_ns = howmany(config->after_ns, LOOKS_PER_PERIOD);
	int64_t interval_ns = MIN(MAX(share_ns, MIN_INTERVAL_NS), MAX_INTERVAL_NS);
	/* Intervals, not time: while the whole job is suspended, so is this thread. */
	int64_t patience = MAX(howmany(config->after_ns, interval_ns), 1);

	do {
		if (look(config, &watchdog->watch) && watchdog->watch.diagnosis.snapshot)
			judge(watchdog, patience);
	} while (sleep_unless_stopped(watchdog, interval_ns));
	return NULL;
}

struct error *watchdog_create(const struct watchdog_config *config, struct watchdog **out)
{
	AUTO_FREE struct watchdog *watchdog = NEW(struct watchdog);

	watchdog->config = *config;
	watchdog->loop = loop_create(config->inbox, workload_pid(config->workload));
	sem_init(&watchdog->stop, 0, 0);

	int errnum = pthread_create(&watchdog->thread, NULL, keep_watch, watchdog);

	if (errnum) {
		loop_destroy(watchdog->loop);
		return error_from_code(errnum, "cannot start the thread for --stuck-after");
	}
	*out = TAKE_PTR(watchdog);
	return NULL;
}

void watchdog_destroy(struct watchdog *watchdog)
{
	sem_post(&watchdog->stop);
	pthread_join(watchdog->thread, NULL);
	sem_destroy(&watchdog->stop);
	loop_destroy(watchdog->loop);
	watch_deinit(&watchdog->watch);
	free(watchdog);
}
