/* Making a signal do to a tracee what it would do to any other task. */
#include "tracer/capture/ptrace/delivery.h"

#include "tracer/capture/ptrace/calls/repair.h"
#include "tracer/capture/ptrace/program/step_aside.h"
#include "tracer/capture/ptrace/sample/sampler.h"
#include "tracer/capture/ptrace/sample/timers.h"
#include "tracer/capture/ptrace/tracee/sleeps.h"

static bool read_signal(pid_t tid, siginfo_t *info)
{
	return !ptrace_call(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)info);
}

static bool is_fault(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

/*
 * The init of a pid namespace is immune to a SIGSTOP from inside it, but not to its own faults.
 * For a tracee the kernel has both the other way round.
 */
static int filter_for_init(struct tracer *tracer, struct tracee *tracee, int signal)
{
	struct proc_status status;
	siginfo_t info;

	if (!procfs_status(tracee->tid, &status) || status.inner_pid != 1 ||
	    !read_signal(tracee->tid, &info))
		return signal;
	/* A sender outside the namespace has no pid in it. */
	if (signal == SIGSTOP)
		return info.si_code <= 0 && info.si_pid ? 0 : signal;
	if (info.si_code <= 0 || status.signals_caught & signal_bit(signal))
		return signal;
	/* Untraced, it faults again at once. */
	step_aside_here(tracer, tracee, PROGRAM_MINDS_PTRACE, false);
	return 0;
}

int delivery_handle(struct tracer *tracer, struct tracee *tracee, int signal)
{
	struct stopped_thread thread;
	siginfo_t info;

	if (signal == TIMER_SIGNAL && read_signal(tracee->tid, &info) &&
	    timer_claim(tracer, tracee, &info))
		signal = 0;
	else if (signal == SIGSTOP || is_fault(signal))
		signal = filter_for_init(tracer, tracee, signal);
	if (!signal)
		sampler_take(tracer, tracee);
	if (arch_read_thread(tracee->tid, &thread))
		repair_call(tracer, tracee, &thread, signal);
	return signal;
}

static bool can_interrupt(const struct tracee *tracee)
{
	return tracee && !tracee->interrupted && !tracee->exiting;
}

/* A thread whose calls are watched may already have stopped, at the end of the call that was cut.
 */
static void interrupt_if_awake(struct tracee *tracee)
{
	struct proc_stat stat;

	if (can_interrupt(tracee) && procfs_stat(tracee->process->pid, tracee->tid, &stat) &&
	    (stat.state == 'R' || (stat.state == 't' && tracee->calls_watched)))
		tracee_interrupt(tracee);
}

/*
 * SIGCHLD wakes one thread, but another on its way out of a stop may take the signal first. The
 * woken thread would then make no stop, and keep its cut call.
 */
static bool threads_contest_signal(const struct tracee *parent, struct proc_status *status)
{
	return parent->process->threaded && !parent->exiting &&
	       procfs_status(parent->tid, status) &&
	       !((status->signals_caught | status->signals_ignored | status->signals_blocked) &
		 signal_bit(SIGCHLD));
}

/* A thread that is interrupted stops again before it looks for signals. */
static void hold_resumed(struct tracer *tracer, struct traced_process *process)
{
	map_for_each(slot, &process->resumed)
		interrupt_if_awake(tracee_find(tracer, (pid_t)slot->key));
	map_deinit(&process->resumed);
}

void delivery_reap(struct tracer *tracer, pid_t tid, pid_t forked_by)
{
	struct tracee *parent = tracee_find(tracer, forked_by);
	struct proc_status status;
	bool contested = parent && threads_contest_signal(parent, &status);
	AUTO_VEC pid_vec may_wake = {};

	/* The kernel wakes the thread that forked, or any other if that one has stopped. */
	if (contested && status.state != 'S')
		procfs_threads(parent->process->pid, &may_wake);
	else if (parent)
		vec_push(&may_wake, forked_by);
	vec_for_each(thread, &may_wake) {
		struct tracee *tracee = tracee_find(tracer, *thread);

		if (tracee)
			sleep_note_before_waking(tracee);
	}
	if (contested)
		hold_resumed(tracer, parent->process);
	report_reap(&tracer->trials, tid);
	if (contested)
		vec_for_each(thread, &may_wake)
			interrupt_if_awake(tracee_find(tracer, *thread));
}
