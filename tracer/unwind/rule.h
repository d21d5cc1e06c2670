/* How to get from a frame to its caller's, in a form that takes a few loads to apply. */
#pragma once

#include "tracer/events/registers.h"

enum rule_kind {
	RULE_NONE, /* nothing describes this code */
	RULE_OFFSETS, /* the fields of the rule say how */
	RULE_GENERAL, /* it takes DWARF expressions */
	RULE_SIGNAL, /* a signal handler returns here, and the frame below was interrupted */
	RULE_OTHER_STACK, /* the callers are on a stack that was not copied */
	RULE_OUTERMOST, /* the thread started here */
};

/* aarch64 has eleven callee-saved registers besides the link register, x86-64 six. */
#define MAX_SAVED_REGISTERS 11
#define RETURN_ON_STACK UINT8_MAX

/* The CFA is the caller's stack pointer, and the other offsets are from it. It has no padding. */
struct rule {
	uint8_t kind; /* enum rule_kind */
	uint8_t cfa_register;
	uint8_t return_register; /* holds the return address, or is RETURN_ON_STACK */
	uint8_t saved_count;
	int32_t cfa_offset, return_offset;
	struct {
		uint16_t number;
		int16_t offset;
	} saved[MAX_SAVED_REGISTERS];
};
