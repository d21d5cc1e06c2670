/*
 * Following a tree of processes with ptrace. The kernel ties tracees to a thread, so all but
 * tracer_destroy are called on one. Tracing ends when that thread does.
 */
#pragma once

#include "base/error.h"
#include "tracer/capture/ptrace/tracee/config.h"
#include "tracer/capture/ptrace/tracee/reports.h"
#include "tracer/procfs/procfs.h"

struct tracer;

struct tracer *tracer_create(const struct ptrace_config *config, const struct trials *trials);
void tracer_destroy(struct tracer *tracer);

/* Seizes the held command; or every thread of a running tree, without stopping any. */
struct error *tracer_seize(struct tracer *tracer);

/* Posts what the seizing left out, and starts what is asked for in the threads that run. */
void tracer_begin(struct tracer *tracer);

/* Deals with a report. Its task has waited for the tracer since `busy_since_ns` at most. */
void tracer_handle(struct tracer *tracer, const struct report *report, int64_t busy_since_ns);

/* Call it every TRACER_TICK_NS. */
void tracer_tick(struct tracer *tracer);

/* Resumes the tracees whose errands are over. */
void tracer_end_errands(struct tracer *tracer);

/* Makes a tracee stop soon, and unharmed. Returns false if it is not one. */
bool tracer_interrupt(struct tracer *tracer, pid_t tid);

size_t tracer_count(const struct tracer *tracer);
void tracer_list(const struct tracer *tracer, pid_vec *tids);

/*
 * Detaches from the tracees that the end of the thread would leave with a timer, or with a call cut
 * short. Returns false while such stops are still to be handled.
 */
bool tracer_prepare_to_end(struct tracer *tracer);
