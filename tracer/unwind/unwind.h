/* From a sample's registers and stack bytes to its user frames. */
#pragma once

#include "base/vec.h"
#include "tracer/events/event.h"
#include "tracer/module/address_space.h"
#include "tracer/module/modules.h"
#include "tracer/unwind/last_stack.h"

enum unwind_end {
	UNWIND_COMPLETE, /* at the start of the thread or the fiber */
	UNWIND_TRUNCATED, /* the rest was not in the copy */
	UNWIND_FAILED, /* a frame had no usable rule */
	UNWIND_NO_STACK, /* the sample has no user registers */
};

struct unwound_frame {
	struct module *module; /* NULL for code in no ELF file, such as a JIT compiler's */
	/*
	 * An ELF address, or without a module the process's. A caller's is one less than the return
	 * address, so that it lies in the call instruction.
	 */
	uint64_t address;
	uint32_t frame_id; /* what unwind_cache_frame_id was given for this address, or 0 */
};

typedef VEC(struct unwound_frame) unwound_frames;

/* The result, and scratch space that is reused from sample to sample. A zeroed one is empty. */
struct unwound_stack {
	unwound_frames frames; /* from the leaf outwards */
	VEC(struct kept_frame) described; /* private: the same frames, for the last stack */
};

void unwound_stack_deinit(struct unwound_stack *stack);

/*
 * Replaces the frames by the sample's, and returns why they end. Their modules are valid until
 * modules_trim. `last` may be NULL. If it is not, the outermost last->shared frames are left out,
 * since they are those of the last sample that it was used with.
 */
enum unwind_end unwind(struct modules *modules, const struct address_space *space,
		       const struct event_sample *sample, struct last_stack *last,
		       struct unwound_stack *out);

/*
 * Keeps the caller's own number for a frame that has a module beside the frame's cached rule, which
 * spares the caller a lookup. Later frames at that address carry it, until the cache drops it.
 */
void unwind_cache_frame_id(const struct unwound_frame *frame, uint32_t frame_id);
