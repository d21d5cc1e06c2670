/* Keeping, for each frame, the words of the stack that led to its caller. */
#include "tracer/unwind/last_stack.h"

/* Bounds the memory for each thread. Frames further in are unwound each time. */
#define MAX_KEPT_FRAMES 1024

void last_stack_deinit(struct last_stack *last)
{
	vec_deinit(&last->frames);
}

static bool is_unchanged(const struct stack_word *word, const struct stack_copy *stack)
{
	uint64_t value;

	return !word->address || (stack_read(stack, word->address, &value) && value == word->value);
}

void last_stack_begin(struct last_stack *last, uint64_t space_version,
		      const struct stack_copy *stack)
{
	const struct kept_frame *frames = last->frames.items;
	size_t count = last->space_version == space_version ? last->frames.count : 0, intact = 0;

	while (intact < count && is_unchanged(&frames[intact].return_address, stack) &&
	       is_unchanged(&frames[intact].saved_fp, stack))
		intact++;
	last->space_version = space_version;
	last->frames.count = intact;
	last->shared = 0;
}

static bool read_word(struct stack_word *word, const struct stack_copy *stack, uint64_t address)
{
	word->address = address;
	return stack_read(stack, address, &word->value);
}

struct kept_frame last_stack_describe(const struct registers *registers, const struct rule *rule,
				      const struct stack_copy *stack)
{
	struct kept_frame frame = { registers_sp(registers), registers->pc,
				    registers->dwarf[REGISTER_FP],
				    .needs_fp = rule->cfa_register == REGISTER_FP,
				    .reusable = rule->kind == RULE_OUTERMOST };
	uint64_t cfa = (frame.needs_fp ? frame.fp : frame.sp) + rule->cfa_offset;
	int64_t offset;

	if (rule->kind == RULE_OFFSETS && rule->return_register == RETURN_ON_STACK &&
	    (frame.needs_fp || rule->cfa_register == REGISTER_SP))
		frame.reusable = read_word(&frame.return_address, stack,
					   cfa + rule->return_offset) &&
				 (!rule_saves_frame_pointer(rule, &offset) ||
				  read_word(&frame.saved_fp, stack, cfa + offset));
	return frame;
}

void last_stack_keep(struct last_stack *last, const struct kept_frame *frames, size_t count)
{
	last->frames.count = last->shared;
	while (count-- && frames[count].reusable && last->frames.count < MAX_KEPT_FRAMES) {
		struct kept_frame frame = frames[count];
		bool caller_needs_fp = last->frames.count && vec_last(&last->frames).needs_fp;

		/* Most code has no frame pointer, and the register then holds anything. */
		if (!caller_needs_fp)
			frame.saved_fp.address = 0;
		else if (!frame.saved_fp.address)
			frame.needs_fp = true;
		vec_push(&last->frames, frame);
	}
}
