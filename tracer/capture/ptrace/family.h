/* Keeping track of who is whose child, and of the thread that an exec leaves. */
#pragma once

#include "tracer/capture/ptrace/tracee/tracee.h"

/*
 * At a parent's stop for a fork: adds the child, and returns its first stop if that has come
 * already, or else one with a status of 0.
 */
struct early_stop family_add_child(struct tracer *tracer, struct tracee *parent, bool is_vfork);

/* Keeps the stop of a task that is not yet known. */
void family_keep_early_stop(struct tracer *tracer, pid_t tid, int status);
void family_forget_early_stop(struct tracer *tracer, pid_t tid);

/* Adds a task whose parent has failed to report it, and gives its stop. False if there is none. */
bool family_adopt_next(struct tracer *tracer, struct early_stop *stop);

/* At the stop for an exec, which is reported for the first thread: returns the one that made it. */
struct tracee *family_find_exec_caller(struct tracer *tracer, struct tracee *leader);
