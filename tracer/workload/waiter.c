/* Waiting for children and tracees, on a thread that does nothing else. */
#include "tracer/workload/waiter.h"

#include <sys/wait.h>

#include "base/clock.h"
#include "base/signal.h"
#include "base/thread.h"
#include "tracer/workload/visit.h"

#define VISIT_TIMEOUT_NS NS_PER_S

/* Breaks the thread's wait. It may come just before the wait, so it is sent until it works. */
#define WAKE_SIGNAL (WAITER_DONE_SIGNAL + 1)
#define WAKE_INTERVAL_NS (200 * NS_PER_US)

#define REPORTS_BETWEEN_TURNS 1024

/* At the end, tasks that are busy could keep reporting for ever. */
#define MAX_LAST_REPORTS 1000

/* A tracee in an uninterruptible sleep may never reach the stop that it was asked for. */
#define LEAVING_PATIENCE_NS (250 * NS_PER_MS)

enum phase { PHASE_IDLE, PHASE_SEIZING, PHASE_HOLDING, PHASE_RUNNING, PHASE_STOPPING };

struct waiter {
	const struct waiter_target *target;
	pthread_t owner;
	struct thread_handle thread;

	/* The lock covers changes to these. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	_Atomic enum phase phase;
	atomic_bool root_ended, done;
	bool returned; /* the thread needs no more waking */

	struct error *seize_error;
	struct visit visit;

	/* These belong to the thread while it runs. */
	struct tracer *tracer; /* NULL if nothing is traced */
	struct workload_outcome outcome;
	pid_t awaited; /* a child whose end may be the last, or 0 */
};

struct waiter *waiter_create(const struct waiter_target *target)
{
	struct waiter *waiter = NEW(struct waiter);

	waiter->target = target;
	waiter->owner = pthread_self();
	pthread_mutex_init(&waiter->lock, NULL);
	pthread_cond_init(&waiter->changed, NULL);
	waiter->visit = VISIT_INITIALIZER;
	waiter->outcome.root_end_ns = UNKNOWN;
	waiter->outcome.root = PROCESS_EXIT_UNKNOWN;
	waiter->awaited = target->attached ? 0 : target->pid;
	return waiter;
}

void waiter_destroy(struct waiter *waiter)
{
	waiter_stop(waiter);
	pthread_cond_destroy(&waiter->changed);
	pthread_mutex_destroy(&waiter->lock);
	free(waiter);
}

static void set_phase(struct waiter *waiter, enum phase phase)
{
	pthread_mutex_lock(&waiter->lock);
	waiter->phase = phase;
	pthread_cond_broadcast(&waiter->changed);
	pthread_mutex_unlock(&waiter->lock);
}

static void wait_while(struct waiter *waiter, enum phase phase)
{
	pthread_mutex_lock(&waiter->lock);
	while (waiter->phase == phase)
		pthread_cond_wait(&waiter->changed, &waiter->lock);
	pthread_mutex_unlock(&waiter->lock);
}

static pid_t find_child_to_wait_for(const struct waiter_target *target)
{
	AUTO_VEC pid_vec children = {};

	procfs_children(getpid(), &children);
	vec_for_each(child, &children) {
		bool stranger = false;

		vec_for_each(other, &target->strangers)
			stranger |= *other == *child;
		if (!stranger)
			return *child;
	}
	return 0;
}

static int wait_status_of(const siginfo_t *report)
{
	if (report->si_code == CLD_EXITED)
		return W_EXITCODE(report->si_status, 0);
	return report->si_status | (report->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}

static void reap(struct waiter *waiter, const siginfo_t *report)
{
	pid_t pid = report->si_pid;
	int wait_status = wait_status_of(report);

	if (waiter->tracer)
		tracer_handle_death(waiter->tracer, pid, wait_status);
	if (pid == waiter->awaited && !waiter->root_ended) {
		waiter->outcome.root_end_ns = clock_now_ns();
		waiter->outcome.root = process_usage(pid);
		waiter->outcome.root.wait_status = wait_status;
		/* From here on the pid may be a stranger's, and must get no signal. */
		pthread_mutex_lock(&waiter->lock);
		waiter->root_ended = true;
		pthread_mutex_unlock(&waiter->lock);
	}
	waitpid(pid, NULL, WNOHANG);
	if (pid != waiter->awaited)
		return;
	waiter->awaited = waiter->target->wait_all ? find_child_to_wait_for(waiter->target) : 0;
	if (!waiter->awaited) {
		waiter->done = true;
		pthread_kill(waiter->owner, WAITER_DONE_SIGNAL);
	}
}

/*
 * Handles one report, of `tid` or of anyone if that is 0. It only peeks: a zombie can be read
 * until it is reaped, and a stopped tracee keeps its signal even if the recorder is killed.
 * Returns false if there is none, with errno EINTR if a wait was broken.
 */
static bool handle_report(struct waiter *waiter, pid_t tid, bool wait)
{
	siginfo_t report = {};

	errno = 0;
	if (waitid(tid ? P_PID : P_ALL, tid, &report, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)) ||
	    !report.si_pid)
		return false;
	if (report.si_code != CLD_TRAPPED) {
		reap(waiter, &report);
		return true;
	}
	visit_serve(&waiter->visit, waiter->tracer, report.si_pid);
	if (waiter->tracer)
		tracer_handle_stop(waiter->tracer, report.si_pid, report.si_status);
	else
		dismiss_stop(report.si_pid);
	return true;
}

/* The kernel reports the newest tracee first, so busy ones would starve the rest. */
static void give_everyone_a_turn(struct waiter *waiter)
{
	AUTO_VEC pid_vec tids = {};

	tracer_list(waiter->tracer, &tids);
	vec_for_each(tid, &tids)
		handle_report(waiter, *tid, false);
}

static void sleep_until_report(int64_t deadline_ns)
{
	sigset_t wanted = signal_only(SIGCHLD);
	struct timespec timeout =
		timespec_from_ns(MAX(known_or(deadline_ns, 0) - clock_now_ns(), 0));

	sigtimedwait(&wanted, NULL, known(deadline_ns) ? &timeout : NULL);
}

static void leave_gently(struct waiter *waiter)
{
	int64_t deadline_ns = clock_now_ns() + LEAVING_PATIENCE_NS;

	while (!tracer_prepare_to_leave(waiter->tracer) && clock_now_ns() < deadline_ns)
		if (!handle_report(waiter, 0, false))
			sleep_until_report(clock_now_ns() + NS_PER_MS);
}

static void serve(struct waiter *waiter)
{
	struct tracer *tracer = waiter->tracer;
	size_t since_turns = 0;

	signal_set_blocked(WAKE_SIGNAL, false);
	while (waiter->phase == PHASE_RUNNING) {
		int64_t deadline_ns = tracer ? tracer_tick(tracer) : UNKNOWN;

		visit_serve(&waiter->visit, tracer, 0);
		/* To block in waitid saves two calls at every stop, but it has no timeout. */
		if (!handle_report(waiter, 0, !known(deadline_ns))) {
			if (errno != EINTR)
				sleep_until_report(deadline_ns);
		} else if (tracer && ++since_turns > REPORTS_BETWEEN_TURNS) {
			since_turns = 0;
			give_everyone_a_turn(waiter);
		}
	}
	signal_set_blocked(WAKE_SIGNAL, true);
	if (tracer)
		leave_gently(waiter);
	for (int left = MAX_LAST_REPORTS; left && handle_report(waiter, 0, false);)
		left--;
}

static void *run(void *argument)
{
	struct waiter *waiter = argument;
	const struct waiter_target *target = waiter->target;

	if (waiter->tracer) {
		/* The workload stands still for as long as this thread waits for a CPU. */
		thread_prefer_latency();
		waiter->seize_error = target->attached ?
					      tracer_seize_tree(waiter->tracer, target->pid) :
					      tracer_seize_child(waiter->tracer, target->pid);
		set_phase(waiter, PHASE_HOLDING);
		wait_while(waiter, PHASE_HOLDING);
		if (waiter->phase == PHASE_RUNNING)
			tracer_begin(waiter->tracer);
	}
	if (waiter->phase == PHASE_RUNNING)
		serve(waiter);
	pthread_mutex_lock(&waiter->lock);
	waiter->returned = true;
	pthread_mutex_unlock(&waiter->lock);
	return NULL;
}

static struct error *start_thread(struct waiter *waiter, enum phase phase)
{
	signal_catch(WAKE_SIGNAL);
	waiter->returned = false;
	set_phase(waiter, phase);

	struct error *error = thread_start(&waiter->thread, waiter->tracer ? "trace" : "wait", run,
					   waiter);

	if (error)
		set_phase(waiter, PHASE_IDLE);
	return error;
}

struct error *waiter_trace(struct waiter *waiter, const struct ptrace_config *config)
{
	waiter->tracer = tracer_create(config);

	struct error *error = start_thread(waiter, PHASE_SEIZING);

	wait_while(waiter, PHASE_SEIZING);
	error = error ?: TAKE_PTR(waiter->seize_error);
	if (error)
		waiter_stop(waiter);
	return error;
}

struct error *waiter_begin(struct waiter *waiter)
{
	if (waiter->phase == PHASE_IDLE)
		return start_thread(waiter, PHASE_RUNNING);
	set_phase(waiter, PHASE_RUNNING);
	return NULL;
}

bool waiter_done(struct waiter *waiter)
{
	return waiter->done;
}

bool waiter_root_ended(struct waiter *waiter)
{
	return waiter->root_ended;
}

void waiter_signal_root(struct waiter *waiter, int signal, bool group)
{
	pthread_mutex_lock(&waiter->lock);
	if (!waiter->root_ended)
		kill(group ? -waiter->target->pid : waiter->target->pid, signal);
	pthread_mutex_unlock(&waiter->lock);
}

/* Wakes the thread and gives it a moment. Returns false if it has no more to do. */
static bool nudge(struct waiter *waiter)
{
	pthread_mutex_lock(&waiter->lock);

	bool running = waiter->phase != PHASE_IDLE && !waiter->returned;

	if (running)
		pthread_kill(waiter->thread.id, WAKE_SIGNAL);
	pthread_mutex_unlock(&waiter->lock);
	if (running)
		nanosleep(&(struct timespec){ .tv_nsec = WAKE_INTERVAL_NS }, NULL);
	return running;
}

bool waiter_visit(struct waiter *waiter, pid_t tid, void (*visit)(void *context, pid_t tid),
		  void *context)
{
	int64_t deadline_ns = clock_now_ns() + VISIT_TIMEOUT_NS;

	if (!visit_ask(&waiter->visit, tid, visit, context))
		return false;
	while (!visit_answered(&waiter->visit) && clock_now_ns() < deadline_ns && nudge(waiter))
		continue;
	return visit_close(&waiter->visit);
}

struct workload_outcome waiter_stop(struct waiter *waiter)
{
	if (waiter->phase != PHASE_IDLE) {
		set_phase(waiter, PHASE_STOPPING);
		while (nudge(waiter))
			continue;
		thread_join(&waiter->thread);
		set_phase(waiter, PHASE_IDLE);
	}
	if (waiter->tracer)
		tracer_destroy(TAKE_PTR(waiter->tracer));
	return waiter->outcome;
}
