/* Forwarding signals to the command, and following it into a stop. */
#include "tracer/workload/signals.h"

#include <sys/wait.h>

#include "base/clock.h"
#include "base/signal.h"

/* Programs such as timeout send one signal twice, to their child and to its group. */
#define SAME_INTERRUPT_NS (50 * NS_PER_MS)
/* Longer where a mistake would cost the end of the recording: the sender may be preempted. */
#define LATE_TWIN_NS (2 * NS_PER_S)

/* A command that has not stopped by then is taken to have declined. */
#define STOP_PATIENCE_NS (5 * NS_PER_S)

static bool asks_for_end(int signal)
{
	return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

static bool asks_for_stop(int signal)
{
	return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

struct inherited_signals signals_take_over(void)
{
	/* While SIGCHLD is ignored, the kernel does not send it and reaps children by itself. */
	struct inherited_signals inherited = { .ignores_children = signal_is_ignored(SIGCHLD) };
	sigset_t all;

	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &inherited.mask);
	return inherited;
}

void signals_allow_faults(void)
{
	signal_set_blocked(SIGBUS, false);
	signal_set_blocked(SIGSEGV, false);
}

static int next_in(const sigset_t *set, int64_t timeout_ns, siginfo_t *info)
{
	struct timespec timeout = timespec_from_ns(known_or(timeout_ns, 0));
	int signal = sigtimedwait(set, info, known(timeout_ns) ? &timeout : NULL);

	return MAX(signal, 0);
}

int signals_next(int64_t timeout_ns, siginfo_t *info)
{
	sigset_t all;

	sigfillset(&all);
	return next_in(&all, timeout_ns, info);
}

static void forward(struct relay *relay, const siginfo_t *info)
{
	int signal = info->si_signo;
	bool from_keyboard = info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
	bool to_group = listener_heard(&relay->listener, signal) || from_keyboard;

	if (!relay->command)
		return;

	pid_t group = getpgid(relay->command);

	if (!to_group && info->si_code == SI_QUEUE)
		sigqueue(relay->command, signal, info->si_value);
	else if (!to_group)
		kill(relay->command, signal);
	/* A command that made a group of its own would have led ours without the stand-in. */
	else if (group != getpgrp())
		kill(group == relay->command ? -group : relay->command, signal);
}

void relay_signal(struct relay *relay, const siginfo_t *info)
{
	int signal = info->si_signo;
	int64_t now_ns = clock_now_ns();

	/* A failed write raises SIGPIPE or SIGXFSZ in the writer's own name. */
	if (signal == SIGCHLD || (info->si_code == SI_USER && info->si_pid == getpid()))
		return;
	forward(relay, info);
	if (signal == SIGCONT)
		relay->stop_signal = 0;
	/* A blocked signal is queued even if it is ignored, as SIGHUP is under nohup. */
	if (signal_is_ignored(signal))
		return;
	if (asks_for_stop(signal)) {
		relay->stop_signal = signal;
		relay->stop_expires_ns = now_ns + STOP_PATIENCE_NS;
	}
	if (asks_for_end(signal))
		relay->end_signal = signal;
	if (signal == SIGINT) {
		relay->first_interrupt_ns = relay->first_interrupt_ns ?: now_ns;
		relay->impatient = now_ns - relay->first_interrupt_ns > SAME_INTERRUPT_NS;
	}
}

static bool is_stopped(pid_t child)
{
	siginfo_t report = {};

	return !waitid(P_PID, child, &report, WSTOPPED | WNOHANG | WNOWAIT) && report.si_pid;
}

void relay_follow_stop(struct relay *relay)
{
	if (!relay->stop_signal || (relay->command && !is_stopped(relay->command)))
		return;

	int signal = TAKE(relay->stop_signal, 0);

	if (clock_now_ns() > relay->stop_expires_ns)
		return;
	raise(signal);
	signal_set_blocked(signal, false);
	signal_set_blocked(signal, true);
}

static bool repeats_interrupt(int64_t first_ns, const siginfo_t *info)
{
	return first_ns && (info->si_code == SI_KERNEL || clock_now_ns() - first_ns > LATE_TWIN_NS);
}

bool relay_is_repeated_interrupt(struct relay *relay, const siginfo_t *info)
{
	if (info->si_signo != SIGINT || signal_is_ignored(SIGINT))
		return false;

	bool repeated = repeats_interrupt(relay->first_interrupt_ns, info);

	relay->first_interrupt_ns = relay->first_interrupt_ns ?: clock_now_ns();
	return repeated;
}

/* Stop signals stay blocked: a stopped tracer would hold up a process that is not its own. */
int signals_await_end(int64_t timeout_ns)
{
	sigset_t set;

	/* A script's background jobs ignore SIGINT, yet it would end this one by `kill -INT`. */
	sigemptyset(&set);
	for (int signal = 1; signal <= SIGTERM; signal++)
		if (asks_for_end(signal) && (signal != SIGHUP || !signal_is_ignored(signal)))
			sigaddset(&set, signal);
	return next_in(&set, timeout_ns, NULL);
}

/* When the recorder, which is finishing, first knew of a Ctrl-C; or 0. */
static _Atomic int64_t first_interrupt_ns;

static void die_if_repeated(int signal, siginfo_t *info, void *context)
{
	(void)context;
	if (repeats_interrupt(first_interrupt_ns, info)) {
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		raise(signal);
	}
	first_interrupt_ns = first_interrupt_ns ?: clock_now_ns();
}

void signals_allow_interrupt(bool seen_one)
{
	struct sigaction action = { .sa_sigaction = die_if_repeated,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	if (signal_is_ignored(SIGINT))
		return;
	first_interrupt_ns = seen_one ? clock_now_ns() : 0;
	sigaction(SIGINT, &action, NULL);
	signal_set_blocked(SIGINT, false);
}
