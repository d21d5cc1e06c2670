/* Stopping one thread of another process for a moment, with ptrace. */
#pragma once

#include "tracer/capture/ptrace/inspection.h"

/*
 * Stops the thread, calls `inspect`, and lets it go on as before. Returns 0, or an errno if
 * `inspect` was not called: ETIMEDOUT if the thread would not stop. It makes no wait call, so it
 * takes no child's status from another thread of the caller.
 */
int pause_thread(pid_t tid, inspector *inspect, void *context);
