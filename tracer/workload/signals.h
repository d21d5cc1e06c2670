/* The recorder's signals, by which it stands in for the command towards the shell. */
#pragma once

#include "tracer/workload/waiter.h"
#include "tracer/workload/witness.h"

/* Blocks all that the functions below wait for, and stores the mask that the recorder was given. */
void signals_block(sigset_t *inherited_mask);

/*
 * Passes signals on to the command until the waiter is done, and returns the last of them that
 * asked for an end, or 0. It returns earlier at a second Ctrl-C, and once the command has ended
 * after such a request.
 */
int signals_relay(struct waiter *waiter, struct witness *witness, pid_t command);

/* Waits for a request to end, for up to `timeout_ns`. Returns its signal, or 0. */
int signals_await_end(int64_t timeout_ns);

/* From now on the second Ctrl-C, counting one that was already seen, kills the recorder. */
void signals_allow_interrupt(bool seen_one);
