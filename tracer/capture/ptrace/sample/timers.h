/*
 * A timer on the CPU clock of each thread, which the thread is made to create for itself. The
 * kernel raises its signal on the way back to user mode, so that it cuts no call short and finds
 * the thread where it ran.
 */
#pragma once

#include <signal.h>

#include "tracer/capture/ptrace/tracee/tracee.h"

/* Each does nothing unless it applies. The thread is on its way back to user mode. */
void timer_start(struct tracer *tracer, struct tracee *tracee);
void timer_stop(struct tracer *tracer, struct tracee *tracee);

/*
 * For a thread that is to be detached: leaves its timer to the first thread of the process that can
 * run a script, which on aarch64 this one may never do.
 */
void timer_give_up(struct tracee *tracee);

/* For the stop at an exec, which has deleted every timer of the process. */
void timer_forget(struct tracee *tracee);
void timer_start_after_exec(struct tracer *tracer, struct tracee *tracee);

/* Whether the signal is from our timer. If so, the CPU time that it stands for becomes owed. */
bool timer_claim(const struct tracer *tracer, struct tracee *tracee, const siginfo_t *info);

/* For a thread that ends: counts it if its timer missed its work. `cpu_ns` may be UNKNOWN. */
void timer_retire(struct tracer *tracer, struct tracee *tracee, int64_t cpu_ns);

/* Tells the user of the threads that were counted. */
void timers_post_note(struct tracer *tracer);
