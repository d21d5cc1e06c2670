/*
 * Telling a signal that was sent to the stand-in alone from one sent to its whole process group.
 * The kernel does not say which, so an idle process listens in the group, and is asked whether it
 * got the signal too.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct listener {
	pid_t pid; /* 0 if there is none */
	int socket;
};

/* Call it with the signals blocked, before any thread exists. A plain wait never reports it. */
void listener_init(struct listener *listener);
void listener_deinit(struct listener *listener);

/* Whether it has received the signal since it was last asked. Without a listener, false. */
bool listener_heard(struct listener *listener, int signal);
