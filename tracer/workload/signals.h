/* The signals of stackpulse-run: what each asks for, and passing them on to the command. */
#pragma once

#include "tracer/workload/child.h"
#include "tracer/workload/listener.h"

/* Blocks every signal, so that none kills, and has the kernel report children that end. */
struct inherited_signals signals_take_over(void);

/* For the recorder, whose handlers and sanitizers must still see its own faults. */
void signals_allow_faults(void);

/* Takes a pending signal, or returns 0 after the timeout, which is UNKNOWN for none. */
int signals_next(int64_t timeout_ns, siginfo_t *info);

/* The stand-in's account of the signals that it has passed on. */
struct relay {
	struct listener listener;
	pid_t command; /* 0 once it has been reaped, since the pid may then be a stranger's */
	int end_signal; /* the last that asked for an end, or 0 */
	int64_t first_interrupt_ns; /* of the first Ctrl-C, or 0 */
	bool impatient; /* there was a second */
	int stop_signal; /* a request to stop, which is obeyed once the command has; or 0 */
	int64_t stop_expires_ns;
};

/* Gives the signal to the command, unless that got it too, and notes what it asks for. */
void relay_signal(struct relay *relay, const siginfo_t *info);

/* If the job was asked to stop and the command now has, stops the caller until it is continued. */
void relay_follow_stop(struct relay *relay);

/* While the recording is being finished: whether this signal is a Ctrl-C too many. */
bool relay_is_repeated_interrupt(struct relay *relay, const siginfo_t *info);

/* For a recorder that has attached: waits for a request to end. Returns its signal, or 0. */
int signals_await_end(int64_t timeout_ns);

/* For the same: from now on the second Ctrl-C, counting one that was already seen, kills it. */
void signals_allow_interrupt(bool seen_one);
