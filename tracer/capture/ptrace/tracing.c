/* The tracer's loop, and what other threads ask of it. */
#include "tracer/capture/ptrace/tracing.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/signal.h"
#include "base/thread.h"

#define INSPECTION_TIMEOUT_NS NS_PER_S

/* Breaks the thread's wait. It may come just before the wait, so it is sent until it works. */
#define WAKE_SIGNAL SIGRTMIN
#define WAKE_INTERVAL_NS (200 * NS_PER_US)

#define STUCK_AFTER_NS (3 * NS_PER_S)

#define REPORTS_BETWEEN_TURNS 1024

/* At the end, tasks that are busy could keep reporting for ever. */
#define MAX_LAST_REPORTS 1000

/* A tracee in an uninterruptible sleep may never reach the stop that it was asked for. */
#define ENDING_PATIENCE_NS (250 * NS_PER_MS)

enum phase { PHASE_SEIZING, PHASE_HOLDING, PHASE_RUNNING, PHASE_STOPPING, PHASE_OVER };

struct tracing {
	struct thread_handle thread;

	/* The lock covers changes to the phase. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	_Atomic enum phase phase;

	atomic_int unanswered_ticks;
	struct error *seize_error;
	struct inspection inspection;

	/* These belong to the thread while it runs. */
	struct trials trials;
	struct tracer *tracer;
	int own_schedule; /* the thread's schedstat, kept open */
	int64_t queued_ns, busy_since_ns;
};

static void set_phase(struct tracing *tracing, enum phase phase)
{
	pthread_mutex_lock(&tracing->lock);
	tracing->phase = MAX(tracing->phase, phase);
	pthread_cond_broadcast(&tracing->changed);
	pthread_mutex_unlock(&tracing->lock);
}

static void wait_while(struct tracing *tracing, enum phase phase)
{
	pthread_mutex_lock(&tracing->lock);
	while (tracing->phase == phase)
		pthread_cond_wait(&tracing->changed, &tracing->lock);
	pthread_mutex_unlock(&tracing->lock);
}

/* On a busy machine, most of what a tracee waits is this thread's own wait for a CPU. */
static void note_wake_up(struct tracing *tracing, int64_t slept_at_ns)
{
	struct proc_schedule schedule = { .queued_ns = tracing->queued_ns };

	procfs_schedule_again(tracing->own_schedule, &schedule);

	int64_t delay_ns = schedule.queued_ns - TAKE(tracing->queued_ns, schedule.queued_ns);

	tracing->busy_since_ns = MAX(clock_now_ns() - delay_ns, slept_at_ns);
}

static void handle(struct tracing *tracing, const struct report *report)
{
	if (!report->dead)
		inspection_serve(&tracing->inspection, tracing->tracer, report->tid);
	tracer_handle(tracing->tracer, report, tracing->busy_since_ns);
}

static bool handle_ready(struct tracing *tracing, pid_t tid)
{
	struct report report;
	bool ready = report_next(&tracing->trials, tid, false, &report);

	if (ready)
		handle(tracing, &report);
	return ready;
}

/* The kernel reports the newest tracee first, so busy ones would starve the rest. */
static void give_everyone_a_turn(struct tracing *tracing)
{
	AUTO_VEC pid_vec tids = {};

	tracer_list(tracing->tracer, &tids);
	vec_for_each(tid, &tids)
		handle_ready(tracing, *tid);
}

/* Each report and the end of each errand raise it. */
static void await_sigchld(int64_t timeout_ns)
{
	sigset_t wanted = signal_only(SIGCHLD);
	struct timespec timeout = timespec_from_ns(timeout_ns);

	sigtimedwait(&wanted, NULL, &timeout);
}

/* To block in the wait itself saves two calls at every stop, but an errand could not end it. */
static void sleep_and_handle(struct tracing *tracing, bool errands_under_way)
{
	int64_t slept_at_ns = clock_now_ns();
	struct report report;
	bool reported = !errands_under_way && report_next(&tracing->trials, 0, true, &report);

	if (!reported && (errands_under_way || errno != EINTR))
		await_sigchld(TRACER_TICK_NS);
	note_wake_up(tracing, slept_at_ns);
	if (reported)
		handle(tracing, &report);
}

static void serve(struct tracing *tracing)
{
	size_t since_turns = 0;

	signal_set_blocked(WAKE_SIGNAL, false);
	while (tracing->phase == PHASE_RUNNING) {
		if (tracing->unanswered_ticks) {
			tracing->unanswered_ticks = 0;
			tracer_tick(tracing->tracer);
		}
		inspection_serve(&tracing->inspection, tracing->tracer, 0);

		bool errands_under_way = tracer_end_errands(tracing->tracer);

		if (!handle_ready(tracing, 0)) {
			since_turns = 0;
			sleep_and_handle(tracing, errands_under_way);
		} else if (++since_turns > REPORTS_BETWEEN_TURNS) {
			since_turns = 0;
			give_everyone_a_turn(tracing);
		}
	}
	signal_set_blocked(WAKE_SIGNAL, true);
}

static void end_gently(struct tracing *tracing)
{
	int64_t deadline_ns = clock_now_ns() + ENDING_PATIENCE_NS;

	while (!tracer_prepare_to_end(tracing->tracer) && clock_now_ns() < deadline_ns) {
		if (!handle_ready(tracing, 0))
			await_sigchld(NS_PER_MS);
		tracer_end_errands(tracing->tracer);
	}
	for (int left = MAX_LAST_REPORTS; left && handle_ready(tracing, 0);)
		left--;
}

static void *run(void *argument)
{
	struct tracing *tracing = argument;
	AUTO_CLOSE int own_schedule = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);

	tracing->own_schedule = own_schedule;
	/* The workload stands still for as long as this thread waits for a CPU. */
	thread_prefer_latency();
	tracing->seize_error = tracer_seize(tracing->tracer);
	set_phase(tracing, PHASE_HOLDING);
	wait_while(tracing, PHASE_HOLDING);
	if (tracing->phase == PHASE_RUNNING) {
		tracer_begin(tracing->tracer);
		serve(tracing);
		end_gently(tracing);
	}
	set_phase(tracing, PHASE_OVER);
	return NULL;
}

struct error *tracing_create(const struct ptrace_config *config, struct tracing **out)
{
	struct tracing *tracing = NEW(struct tracing);

	pthread_mutex_init(&tracing->lock, NULL);
	pthread_cond_init(&tracing->changed, NULL);
	tracing->inspection = INSPECTION_INITIALIZER;
	tracing->trials = trials_run(config->sample_hz);
	tracing->tracer = tracer_create(config, &tracing->trials);
	signal_catch(WAKE_SIGNAL);

	struct error *error = thread_start(&tracing->thread, "trace", run, tracing);

	if (error)
		set_phase(tracing, PHASE_OVER);
	wait_while(tracing, PHASE_SEIZING);
	error = error ?: TAKE_PTR(tracing->seize_error);
	if (error)
		tracing_destroy(tracing);
	else
		*out = tracing;
	return error;
}

void tracing_begin(struct tracing *tracing)
{
	set_phase(tracing, PHASE_RUNNING);
}

/* Returns false if the thread has no more to do. */
static bool wake(struct tracing *tracing)
{
	pthread_mutex_lock(&tracing->lock);

	bool running = tracing->phase != PHASE_OVER;

	if (running)
		pthread_kill(tracing->thread.id, WAKE_SIGNAL);
	pthread_mutex_unlock(&tracing->lock);
	return running;
}

static bool wake_and_pause(struct tracing *tracing)
{
	return wake(tracing) && !nanosleep(&(struct timespec){ .tv_nsec = WAKE_INTERVAL_NS }, NULL);
}

bool tracing_tick(struct tracing *tracing)
{
	bool alive = ++tracing->unanswered_ticks < STUCK_AFTER_NS / TRACER_TICK_NS;

	wake(tracing);
	return alive;
}

bool tracing_inspect(struct tracing *tracing, pid_t tid, inspector *inspect, void *context)
{
	int64_t deadline_ns = clock_now_ns() + INSPECTION_TIMEOUT_NS;

	if (!inspection_ask(&tracing->inspection, tid, inspect, context))
		return false;
	while (!inspection_answered(&tracing->inspection) && clock_now_ns() < deadline_ns &&
	       wake_and_pause(tracing))
		continue;
	return inspection_close(&tracing->inspection);
}

bool tracing_stop(struct tracing *tracing)
{
	set_phase(tracing, PHASE_STOPPING);
	for (int64_t left = STUCK_AFTER_NS / WAKE_INTERVAL_NS; tracing->phase != PHASE_OVER;
	     left--) {
		if (!left)
			return false;
		wake_and_pause(tracing);
	}
	thread_join(&tracing->thread);
	if (tracing->tracer)
		tracer_destroy(TAKE_PTR(tracing->tracer));
	return true;
}

void tracing_destroy(struct tracing *tracing)
{
	if (!tracing_stop(tracing))
		return;
	pthread_cond_destroy(&tracing->changed);
	pthread_mutex_destroy(&tracing->lock);
	free(tracing);
}
