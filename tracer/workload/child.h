/* The child that becomes the command, from the fork to its exec. */
#pragma once

#include <signal.h>

#include "base/error.h"
#include "base/vec.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct child {
	pid_t pid;
	const char *program;
	int gate; /* a socket to the child until it execs, and then -1 */
	VEC(int) inherited_pipes; /* which the recorder closes once the command has them */
};

/* Puts /dev/null in the place of each closed standard descriptor, until the next exec. */
void fill_standard_descriptors(void);

/* Forks a child that waits, and that will exec with `signal_mask`. */
struct error *child_fork(struct child *child, char *const *argv, const sigset_t *signal_mask);

/* Lets the child exec, and waits until it has or has failed to. */
struct error *child_release(struct child *child);

/* Ends and reaps the child, if it was never released. */
void child_deinit(struct child *child);
