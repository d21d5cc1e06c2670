/*
 * The thread that traces. Its exit is the cleanest way to detach: the kernel lets go of every
 * tracee at once, and wakes none that sleeps.
 *
 * The calls come in this order, from the main thread: tracing_create, tracing_begin, tracing_check
 * until the end, tracing_stop and tracing_destroy. SIGCHLD must be blocked in every thread.
 */
#pragma once

#include "tracer/capture/ptrace/inspection.h"

#define TRACING_CHECK_NS NS_PER_S

struct tracing;

/*
 * Seizes the command, or every thread of the running process and of its descendants. After an error
 * nothing is traced.
 *
 * Until tracing_begin, nothing is posted and a task that forks, execs or exits is held. The caller
 * posts the root's EVENT_FORK, or describes what already runs, in that time.
 */
struct error *tracing_create(const struct ptrace_config *config, struct tracing **out);
void tracing_begin(struct tracing *tracing);

/*
 * Call it every TRACING_CHECK_NS. Returns false if the thread has been stuck for seconds. Only the
 * end of the recorder's process then frees the tracees, and nothing that the thread uses may be
 * destroyed.
 */
bool tracing_check(struct tracing *tracing);

/*
 * Stops a traced thread, calls `inspect` on the tracer's thread, and lets it go on. Returns false,
 * without the call, if the thread is not traced or does not stop within a second. Any thread may
 * call this.
 */
bool tracing_inspect(struct tracing *tracing, pid_t tid, inspector *inspect, void *context);

/* Lets go of every tracee. Returns false if the thread is stuck, as above. */
bool tracing_stop(struct tracing *tracing);
void tracing_destroy(struct tracing *tracing);
