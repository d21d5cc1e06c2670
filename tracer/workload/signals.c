/* Forwarding signals to the command, and following it into a stop. */
#include "tracer/workload/signals.h"

#include "base/clock.h"
#include "base/signal.h"

/* Programs such as timeout send one signal twice, to their child and to its group. */
#define SAME_INTERRUPT_NS (50 * NS_PER_MS)
/* Longer where a mistake would cost the end of the recording: the sender may be preempted. */
#define LATE_TWIN_NS (2 * NS_PER_S)

/* The command counts as stopped once it has stood still for some checks in a row. */
#define CHECK_INTERVAL_NS (10 * NS_PER_MS)
#define STILL_CHECKS 5
#define STOP_PATIENCE_NS (5 * NS_PER_S)

enum meaning { MEANS_NOTHING, MEANS_END, MEANS_STOP, MEANS_CONTINUE, MEANS_MESSAGE };

static const enum meaning meanings[NSIG] = {
	[SIGHUP] = MEANS_END,	   [SIGINT] = MEANS_END,       [SIGQUIT] = MEANS_END,
	[SIGTERM] = MEANS_END,	   [SIGTSTP] = MEANS_STOP,     [SIGTTIN] = MEANS_STOP,
	[SIGTTOU] = MEANS_STOP,	   [SIGCONT] = MEANS_CONTINUE, [SIGUSR1] = MEANS_MESSAGE,
	[SIGUSR2] = MEANS_MESSAGE, [SIGALRM] = MEANS_MESSAGE,  [SIGWINCH] = MEANS_MESSAGE,
};

/* A request to stop, which the recorder obeys only once the command has. */
struct stop_request {
	int signal; /* 0 if there is none */
	int64_t expires_ns;
	int64_t cpu_ns;
	int still_checks;
};

struct relay {
	struct waiter *waiter;
	struct witness *witness;
	pid_t command;
	int end_signal;
	int64_t interrupt_ns; /* of the first Ctrl-C, or UNKNOWN */
	bool impatient;
	struct stop_request stop;
};

static sigset_t handled_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (int signal = 1; signal < NSIG; signal++)
		if (meanings[signal])
			sigaddset(&set, signal);
	sigaddset(&set, WAITER_DONE_SIGNAL);
	return set;
}

void signals_block(sigset_t *inherited_mask)
{
	sigset_t set = handled_signals();

	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, inherited_mask);
}

/* Returns 0 after the timeout, which is UNKNOWN for none. */
static int next_signal(int64_t timeout_ns, siginfo_t *info)
{
	struct timespec timeout = timespec_from_ns(known_or(timeout_ns, 0));
	sigset_t set = handled_signals();
	int signal = sigtimedwait(&set, info, known(timeout_ns) ? &timeout : NULL);

	return MAX(signal, 0);
}

static void forward(struct relay *relay, const siginfo_t *info)
{
	int signal = info->si_signo;
	bool from_keyboard = info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
	bool to_group = witness_saw(relay->witness, signal) || from_keyboard;
	pid_t group = getpgid(relay->command);

	/* A command that made a group of its own would have led ours without the recorder. */
	if (!to_group || group != getpgrp())
		waiter_signal_root(relay->waiter, signal, to_group && group == relay->command);
}

static void handle(struct relay *relay, const siginfo_t *info)
{
	int signal = info->si_signo;
	int64_t now_ns = clock_now_ns();

	if (!meanings[signal])
		return;
	forward(relay, info);
	if (meanings[signal] == MEANS_CONTINUE)
		relay->stop.signal = 0;
	/* A blocked signal is queued even if it is ignored, as SIGHUP is under nohup. */
	if (signal_is_ignored(signal))
		return;
	if (meanings[signal] == MEANS_STOP)
		relay->stop = (struct stop_request){ signal, now_ns + STOP_PATIENCE_NS };
	if (meanings[signal] == MEANS_END)
		relay->end_signal = signal;
	if (signal == SIGINT) {
		relay->interrupt_ns = known_or(relay->interrupt_ns, now_ns);
		relay->impatient = now_ns - relay->interrupt_ns > SAME_INTERRUPT_NS;
	}
}

/*
 * To stop at once would leave tracees waiting for their own signals, and their handlers not run.
 * And if the command does not stop, the shell must not think that it has.
 */
static void follow_into_stop(struct relay *relay)
{
	struct stop_request *stop = &relay->stop;
	int64_t cpu_ns = process_cpu_ns(relay->command);
	struct proc_stat stat;
	bool still = waiter_root_ended(relay->waiter) ||
		     (procfs_stat(relay->command, relay->command, &stat) &&
		      strchr("Tt", stat.state) && cpu_ns == stop->cpu_ns);

	stop->cpu_ns = cpu_ns;
	stop->still_checks = still ? stop->still_checks + 1 : 0;
	if (stop->still_checks == STILL_CHECKS) {
		int signal = TAKE(stop->signal, 0);

		raise(signal);
		signal_set_blocked(signal, false);
		signal_set_blocked(signal, true);
	} else if (clock_now_ns() > stop->expires_ns) {
		stop->signal = 0;
	}
}

int signals_relay(struct waiter *waiter, struct witness *witness, pid_t command)
{
	struct relay relay = { waiter, witness, command, .interrupt_ns = UNKNOWN };
	siginfo_t info;

	while (!waiter_done(waiter) && !relay.impatient &&
	       !(relay.end_signal && waiter_root_ended(waiter))) {
		bool checking = relay.stop.signal || relay.end_signal;

		if (next_signal(checking ? CHECK_INTERVAL_NS : UNKNOWN, &info))
			handle(&relay, &info);
		else if (relay.stop.signal)
			follow_into_stop(&relay);
	}
	/* The command may have died of a signal to the group before the recorder took its own. */
	while (next_signal(0, &info))
		handle(&relay, &info);
	return relay.impatient ? SIGINT : relay.end_signal;
}

/* Stop signals are dropped: a stopped tracer would hold up a process that is not its own. */
int signals_await_end(int64_t timeout_ns)
{
	int signal = next_signal(timeout_ns, NULL);

	/* A script's background jobs ignore SIGINT, yet it would end this one by `kill -INT`. */
	if (meanings[signal] == MEANS_END && (signal != SIGHUP || !signal_is_ignored(signal)))
		return signal;
	return 0;
}

/* When the recorder, which is finishing, first knew of a Ctrl-C; or 0. */
static _Atomic int64_t first_interrupt_ns;

static void die_if_repeated(int signal, siginfo_t *info, void *context)
{
	int64_t now_ns = clock_now_ns();

	(void)context;
	if (!first_interrupt_ns) {
		first_interrupt_ns = now_ns;
	} else if (info->si_code == SI_KERNEL || now_ns - first_interrupt_ns > LATE_TWIN_NS) {
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		raise(signal);
	}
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
