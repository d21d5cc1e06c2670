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

void delivery_before_child_signal(struct tracer *tracer, pid_t forked_by)
{
	struct tracee *parent = tracee_find(tracer, forked_by);

	if (parent)
		sleep_note_before_waking(parent);
}

/*
 * The signal wakes one thread, but another that stops meanwhile may take it. The first would then
 * find no signal, make no stop, and keep its cut call.
 */
void delivery_after_child_signal(struct tracer *tracer, pid_t forked_by)
{
	struct tracee *parent = tracee_find(tracer, forked_by);
	struct proc_status status;

	if (parent && parent->process->threaded && !parent->interrupted && !parent->exiting &&
	    procfs_status(forked_by, &status) && status.state == 'R' &&
	    !((status.signals_caught | status.signals_ignored | status.signals_blocked) &
	      signal_bit(SIGCHLD)))
		tracee_interrupt(parent);
}
