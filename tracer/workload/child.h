/* The child that becomes the command, from the fork to its exec. */
#pragma once

#include <signal.h>

#include "base/error.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* The state of signals that stackpulse-run was given, and has had to change for itself. */
struct inherited_signals {
	sigset_t mask;
	bool ignores_children; /* SIGCHLD was set to SIG_IGN */
};

struct child {
	pid_t pid;
	const char *program;
	int gate; /* a socket to the child until it execs, and then -1 */
};

/* Forks a child that allows `recorder` to trace it, and then waits. */
struct error *child_fork(struct child *child, char *const *argv,
			 const struct inherited_signals *signals, pid_t recorder);

/* Lets the child exec, and waits until it has or has failed to. */
struct error *child_release(struct child *child);

/* Ends and reaps a child that was never released. */
void child_cancel(struct child *child);
