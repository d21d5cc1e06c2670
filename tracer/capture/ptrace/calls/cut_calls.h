/* The system calls that a signal cuts short, and how to do the rest of each. */
#pragma once

#include "tracer/capture/ptrace/arch/arch.h"

/* Whether the call is a transfer that may have returned less than it was asked to. */
bool transfer_was_cut(const struct stopped_thread *thread);

/* Fills in a script for the rest of it. Returns false unless the call would have waited for more.
 */
bool transfer_plan_rest(const struct stopped_thread *thread, struct script *script);

/* Whether it is a call that waits, perhaps with a timeout. */
bool call_is_wait(const struct system_call *call);

/*
 * When the wait should end, if it began at `start_ns`; or UNKNOWN if making it again as it was will
 * do.
 */
int64_t wait_deadline_ns(pid_t pid, const struct stopped_thread *thread, int64_t start_ns);

/*
 * A socket's timeout is no argument, so no script can shorten it, and the tracer has to end the
 * call itself. Returns the result for that, or 0 for a call that is not on a socket.
 */
int64_t socket_expiry_result(const struct system_call *call);

/* Fills in a script that waits until script->deadline_ns, or that repeats the call if that is
 * unknown. */
void wait_plan_rest(const struct stopped_thread *thread, struct script *script);
