/*
 * The thread that waits for children and tracees.
 *
 * One thread does both because any thread of a parent may take the stops of a child that another
 * traces. It is not the main thread because its exit is the cleanest way to detach: the kernel
 * lets go of every tracee at once, and wakes none that sleeps.
 */
#pragma once

#include <signal.h>

#include "tracer/procfs/procfs.h"
#include "tracer/workload/workload.h"

/* Sent to the thread that created the waiter when there is nothing more to wait for. */
#define WAITER_DONE_SIGNAL SIGRTMIN

struct waiter_target {
	pid_t pid;
	bool attached; /* it is no child, and the waiter goes on until it is stopped */
	bool wait_all; /* wait for every child but the strangers */
	pid_vec strangers;
};

struct waiter;

/* SIGCHLD and WAITER_DONE_SIGNAL must be blocked in every thread. The target must outlive it. */
struct waiter *waiter_create(const struct waiter_target *target);
void waiter_destroy(struct waiter *waiter);

/* As workload_trace. */
struct error *waiter_trace(struct waiter *waiter, const struct ptrace_config *config);

struct error *waiter_begin(struct waiter *waiter);
bool waiter_done(struct waiter *waiter);
bool waiter_root_ended(struct waiter *waiter);

/* Sends a signal to the command, or to the group that it leads, unless it has been reaped. */
void waiter_signal_root(struct waiter *waiter, int signal, bool group);

/* As workload_visit_stopped. */
bool waiter_visit(struct waiter *waiter, pid_t tid, void (*visit)(void *context, pid_t tid),
		  void *context);

/* Ends the thread, and with it all tracing. Returns the parts of the outcome about the root. */
struct workload_outcome waiter_stop(struct waiter *waiter);
