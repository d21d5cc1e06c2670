/* Blocking one signal at a time. */
#pragma once

#include <signal.h>

#include "base/macros.h"

static inline sigset_t signal_only(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

/* For the calling thread. */
static inline void signal_set_blocked(int signal, bool blocked)
{
	sigset_t set = signal_only(signal);

	pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

static inline bool signal_is_ignored(int signal)
{
	struct sigaction action;

	return !sigaction(signal, NULL, &action) && action.sa_handler == SIG_IGN;
}
