/* How to get from a frame to its caller's, in a form that takes a few loads to apply. */
#pragma once

#include "tracer/events/registers.h"

enum rule_kind {
	RULE_NONE, /* nothing describes this code */
	RULE_OFFSETS, /* the fields of the rule say how */
	RULE_INFERRED, /* the same, but read from the function's first instructions, so unsure */
	RULE_FRAME_POINTER, /* nothing describes this code, but its function sets a frame pointer */
	RULE_GENERAL, /* it takes DWARF expressions */
	RULE_SIGNAL, /* a signal handler returns here, and the frame below was interrupted */
	RULE_OTHER_STACK, /* the callers are on a stack that was not copied */
	RULE_LINKED_STACK, /* the same, but the frame pointer still leads to them */
	RULE_OUTERMOST, /* the thread started here */
};

/* aarch64 has eleven callee-saved registers besides the link register, x86-64 six. */
#define MAX_SAVED_REGISTERS 11
#define RETURN_ON_STACK UINT8_MAX

/*
 * The CFA is the caller's stack pointer, and the other offsets are from it. Rules are compared as
 * bytes, so this has no hidden padding.
 */
struct rule {
	uint8_t kind; /* enum rule_kind */
	uint8_t cfa_register;
	uint8_t return_register; /* holds the return address, or is RETURN_ON_STACK */
	uint8_t saved_count;
	/* No call ends with this byte, so a return address just after it was made up for a fiber.
	 */
	bool ends_no_call;
	uint8_t unused[3];
	int32_t cfa_offset, return_offset;
	struct {
		uint16_t number;
		int16_t offset;
	} saved[MAX_SAVED_REGISTERS];
};

/* Returns false if the rule has no room for it. */
static inline bool rule_add_saved(struct rule *rule, int number, int64_t offset)
{
	if (offset != (int16_t)offset || number == REGISTER_SP ||
	    rule->saved_count == MAX_SAVED_REGISTERS)
		return false;
	rule->saved[rule->saved_count].number = number;
	rule->saved[rule->saved_count++].offset = (int16_t)offset;
	return true;
}

/* Finds where the frame keeps its caller's frame pointer. */
static inline bool rule_saves_frame_pointer(const struct rule *rule, int64_t *offset)
{
	for (int i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].number == REGISTER_FP) {
			*offset = rule->saved[i].offset;
			return true;
		}
	return false;
}
