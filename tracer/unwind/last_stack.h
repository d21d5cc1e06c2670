/*
 * The outer frames of a thread's last stack. The next sample mostly has the same ones, and to check
 * that takes one load for each, where unwinding it would take a lookup and a chain of loads.
 */
#pragma once

#include "base/vec.h"
#include "tracer/events/registers.h"
#include "tracer/unwind/rule.h"
#include "tracer/unwind/stack.h"

/* A word of the stack, on which the way to the outer frames depended. */
struct stack_word {
	uint64_t address; /* 0 for none */
	uint64_t value;
};

struct kept_frame {
	uint64_t sp, pc, fp;
	struct stack_word return_address, saved_fp;
	bool needs_fp; /* it, or a caller, is found by the value that `fp` has here */
	bool reusable; /* no other register, and no other word, decided who its caller is */
};

/* A zeroed one is empty. It is safe to use with any thread's samples, but then saves nothing. */
struct last_stack {
	uint64_t space_version;
	VEC(struct kept_frame) frames; /* from the outermost inwards */
	size_t shared; /* how many of them the latest sample shared with the one before */
};

void last_stack_deinit(struct last_stack *last);

/* Starts on a new sample: forgets the frames whose words differ in its copy of the stack. */
void last_stack_begin(struct last_stack *last, uint64_t space_version,
		      const struct stack_copy *stack);

/* Call it for each caller, from the leaf outwards. Returns true if it and the rest are as before.
 */
static inline bool last_stack_join(struct last_stack *last, const struct registers *registers)
{
	while (last->frames.count && vec_last(&last->frames).sp < registers_sp(registers))
		last->frames.count--;
	if (!last->frames.count)
		return false;

	const struct kept_frame *frame = &vec_last(&last->frames);

	if (frame->sp != registers_sp(registers) || frame->pc != registers->pc ||
	    (frame->needs_fp && frame->fp != registers->dwarf[REGISTER_FP]))
		return false;
	last->shared = last->frames.count;
	return true;
}

/* Describes the frame that has these registers, before its rule is applied to them. */
struct kept_frame last_stack_describe(const struct registers *registers, const struct rule *rule,
				      const struct stack_copy *stack);

/* Ends a sample, given its unshared frames from the leaf outwards; or none, if it is not whole. */
void last_stack_keep(struct last_stack *last, const struct kept_frame *frames, size_t count);
