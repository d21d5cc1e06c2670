/*
 * Dropping what lies above the frames in a copy of a main thread's stack: the strings of the
 * arguments and the environment, and random padding. They are often larger than all the frames.
 */
#pragma once

#include "tracer/events/event.h"

#define STACK_TRIM_SLOTS 256

/* Remembers where the frames end in the stacks that were sampled last. A zeroed one is ready. */
struct stack_trim {
	struct stack_top {
		uint64_t end; /* of the stack's memory */
		uint64_t marker; /* the address of a part of the auxiliary vector, or 0 for none */
	} by_pid[STACK_TRIM_SLOTS];
};

/* Lowers the stack_size of an event that has a stack. */
void stack_trim(struct stack_trim *trim, struct event *event);
