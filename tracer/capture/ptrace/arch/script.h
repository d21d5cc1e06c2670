/*
 * A few system calls for a tracee to make. The script lies on the tracee's stack, under its saved
 * registers, and a stub of code in the tracee makes the calls and then restores the registers. So
 * the tracee needs nothing more of the tracer, which may be killed at any moment.
 */
#pragma once

#include "base/macros.h"

#define SCRIPT_CALLS 4

struct system_call {
	int64_t number;
	uint64_t arguments[6];
};

/* No call returns this, so a call that expects it is the last. */
#define SCRIPT_END INT64_MIN

struct script_call {
	struct system_call call;
	int64_t expected; /* the script goes on only after this result */
};

struct script {
	/* What the result register holds afterwards. The result of each call is added to it. */
	int64_t result;
	int64_t error_mask; /* -1 to add a failure too, or 0 to leave it out */
	bool finishes_call; /* it does the rest of a call that was cut short */
	int64_t deadline_ns; /* of that call, if it has a timeout */
	uint64_t first_argument; /* that call's, which aarch64 keeps nowhere else */
	uint64_t call_count;
	struct script_call calls[SCRIPT_CALLS];
	uint64_t data[16]; /* what the arguments point to */
};

/* For the stubs, which are in assembly. */
#define SCRIPT_CALLS_AT 48
#define SCRIPT_BYTES 432
_Static_assert(offsetof(struct script, calls) == SCRIPT_CALLS_AT, "the stubs know this offset");
_Static_assert(sizeof(struct script) == SCRIPT_BYTES, "the stubs know this size");
_Static_assert(sizeof(struct script_call) == 64, "the stubs know this size");

#define QUOTE(text) #text
#define ASM_NUMBER(macro) QUOTE(macro)
