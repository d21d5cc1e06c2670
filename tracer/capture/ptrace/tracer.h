/*
 * Following a tree of processes with ptrace. The kernel ties tracees to a thread, so all but
 * tracer_create and tracer_destroy are called on one. Tracing ends when that thread does.
 */
#pragma once

#include "base/error.h"
#include "tracer/capture/ptrace/config.h"
#include "tracer/procfs/procfs.h"

struct tracer;

struct tracer *tracer_create(const struct ptrace_config *config);
void tracer_destroy(struct tracer *tracer);

/* Seizes a child that has one thread and has not yet run its command. */
struct error *tracer_seize_child(struct tracer *tracer, pid_t pid);

/* Seizes every thread of a running process and of its descendants, without stopping any. */
struct error *tracer_seize_tree(struct tracer *tracer, pid_t root);

/* Posts what the seizing left out, and starts to watch system calls if that is asked for. */
void tracer_begin(struct tracer *tracer);

/* Each takes a report that waitid has only peeked at. The caller reaps the dead. */
void tracer_handle_stop(struct tracer *tracer, pid_t tid, int status);
void tracer_handle_death(struct tracer *tracer, pid_t tid, int wait_status);

/* Does what is due, and returns when it must next be called, or UNKNOWN. */
int64_t tracer_tick(struct tracer *tracer);

/* Makes a tracee stop soon, and unharmed. Returns false if it is not one. */
bool tracer_interrupt(struct tracer *tracer, pid_t tid);

void tracer_list(const struct tracer *tracer, pid_vec *tids);

/* Leaves a task in its ptrace stop, but has waitid report it no more. Returns its status, or 0. */
int dismiss_stop(pid_t tid);

/*
 * A tracee that is let go with an interrupt pending, or at the start of a system call, has that
 * call cut short. This stops watching calls, and returns false while such stops are still to be
 * handled.
 */
bool tracer_prepare_to_leave(struct tracer *tracer);
