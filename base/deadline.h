/* Calls that may never return, such as those into a FUSE file system whose server has stopped. */
#pragma once

#include "base/macros.h"

struct deadline_call {
	void (*run)(void *context);
	/* Frees the context of a call that was given up. It may run much later, on any thread. */
	void (*discard)(void *context);
	void *context;
	/* What the call touches. While a call that was given up still hangs, its like are refused.
	 */
	uint64_t subject;
};

/*
 * Makes the call on a thread of its own, and returns true if it ends within a second. Otherwise the
 * caller must not touch the context again. So the context must own all that the call uses.
 */
MUST_USE bool call_with_deadline(const struct deadline_call *call);
