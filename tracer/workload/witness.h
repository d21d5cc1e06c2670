/*
 * Telling a signal that was sent to the recorder alone from one sent to its whole process group.
 * The kernel does not say which, so an idle process stands in the group and is asked if it got the
 * signal too.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
	pid_t pid; /* 0 if there is none */
	int socket;
};

/* Call it with the signals blocked, before any thread exists. A plain wait never reports it. */
void witness_init(struct witness *witness);
void witness_deinit(struct witness *witness);

/* Whether it has received the signal since it was last asked. Without a witness, false. */
bool witness_saw(struct witness *witness, int signal);
