/*
 * Watching the first system calls of a program that has not run before. They show which libraries
 * it loads, before any of their code runs, and whether it calls ptrace by its number.
 */
#pragma once

#include "tracer/capture/ptrace/program/initial_stack.h"
#include "tracer/capture/ptrace/tracee/file_facts.h"
#include "tracer/capture/ptrace/tracee/tracee.h"

/* At an exec: has the thread's calls watched, unless the program has passed before. */
void vetting_begin(struct tracer *tracer, struct tracee *tracee, const struct file_facts *program,
		   const struct initial_stack *stack);

/* At the start of tracee->call, and at its end. The first may start an errand, or step aside. */
void vetting_see_call(struct tracer *tracer, struct tracee *tracee);
void vetting_see_result(struct tracer *tracer, struct tracee *tracee, bool failed);

/* For a thread that ends, or runs another program, with nothing found against it. */
void vetting_pass(struct tracer *tracer, struct tracee *tracee);
