/* The tracer's loop, and what other threads ask of it. */
#include "tracer/capture/ptrace/tracing.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/signal.h"
#include "base/thread.h"

#define INSPECTION_TIMEOUT_NS NS_PER_S

/* How often another thread looks for the answer to what it has asked. */
#define POLL_NS (200 * NS_PER_US)

/*
 * In a search for any report, the kernel walks every tracee. With very many, the thread goes by
 * SIGCHLD alone for a while after a search in vain.
 */
#define MANY_TRACEES 256
#define REST_FOR_EACH_NS 500

/* A wait for a CPU that is this short is not worth measuring at every wake-up. */
#define SHORT_DELAY_NS (100 * NS_PER_US)
#define WAKE_UPS_TO_SKIP 7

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

	atomic_int checks_since_tick;
	struct error *seize_error;
	struct inspection inspection;

	/* These belong to the thread while it runs. */
	struct trials trials;
	struct tracer *tracer;
	int own_schedule; /* the thread's schedstat, kept open */
	int64_t queued_ns, busy_since_ns;
	int wake_ups_to_skip;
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

	tracing->busy_since_ns = clock_now_ns();
	if (tracing->busy_since_ns - slept_at_ns < SHORT_DELAY_NS ||
	    tracing->wake_ups_to_skip-- > 0)
		return;
	procfs_schedule_again(tracing->own_schedule, &schedule);

	int64_t delay_ns = schedule.queued_ns - TAKE(tracing->queued_ns, schedule.queued_ns);

	tracing->busy_since_ns = MAX(tracing->busy_since_ns - delay_ns, slept_at_ns);
	tracing->wake_ups_to_skip = delay_ns < SHORT_DELAY_NS ? WAKE_UPS_TO_SKIP : 0;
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
	bool ready = report_next(&tracing->trials, tid, &report);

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

/*
 * Each report raises SIGCHLD, and so does whoever wants the thread's attention. Returns the task
 * that raised it, or 0. Others may have reports too, since the signal does not queue.
 */
static pid_t await_sigchld(int64_t timeout_ns)
{
	sigset_t wanted = signal_only(SIGCHLD);
	struct timespec timeout = timespec_from_ns(timeout_ns);
	siginfo_t info;

	return sigtimedwait(&wanted, &info, &timeout) > 0 && info.si_code > 0 ? info.si_pid : 0;
}

static void sleep_and_handle(struct tracing *tracing, int64_t timeout_ns)
{
	int64_t slept_at_ns = clock_now_ns();
	pid_t tid = await_sigchld(timeout_ns);

	note_wake_up(tracing, slept_at_ns);
	if (tid)
		handle_ready(tracing, tid);
}

static void serve(struct tracing *tracing)
{
	int64_t next_tick_ns = 0, next_search_ns = 0;
	size_t since_turns = 0;

	while (tracing->phase == PHASE_RUNNING) {
		int64_t now_ns = clock_now_ns();

		if (now_ns >= next_tick_ns) {
			next_tick_ns = now_ns + TRACER_TICK_NS;
			tracing->checks_since_tick = 0;
			tracer_tick(tracing->tracer);
		}
		inspection_serve(&tracing->inspection, tracing->tracer, 0);
		tracer_end_errands(tracing->tracer);
		if (now_ns < next_search_ns) {
			sleep_and_handle(tracing, next_search_ns - now_ns);
		} else if (!handle_ready(tracing, 0)) {
			int64_t count = (int64_t)tracer_count(tracing->tracer);

			next_search_ns = count > MANY_TRACEES ?
						 clock_now_ns() + count * REST_FOR_EACH_NS :
						 0;
			since_turns = 0;
			sleep_and_handle(tracing, next_tick_ns - now_ns);
		} else if (++since_turns > REPORTS_BETWEEN_TURNS) {
			since_turns = 0;
			give_everyone_a_turn(tracing);
		}
	}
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

/* Gives the thread a moment. Returns false if it has no more to do. */
static bool wake_and_pause(struct tracing *tracing)
{
	pthread_mutex_lock(&tracing->lock);

	bool running = tracing->phase != PHASE_OVER;

	if (running)
		pthread_kill(tracing->thread.id, SIGCHLD);
	pthread_mutex_unlock(&tracing->lock);
	return running && !nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
}

bool tracing_check(struct tracing *tracing)
{
	return tracing->checks_since_tick++ < STUCK_AFTER_NS / TRACING_CHECK_NS;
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
	for (int64_t left = STUCK_AFTER_NS / POLL_NS; tracing->phase != PHASE_OVER; left--) {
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
