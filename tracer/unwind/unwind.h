/* From a sample's registers and stack bytes to its user frames. */
#pragma once

#include "base/vec.h"
#include "tracer/events/event.h"
#include "tracer/module/address_space.h"
#include "tracer/module/modules.h"

struct unwound_frame {
	struct module *module; /* NULL for code in no ELF file, such as a JIT compiler's */
	/*
	 * An ELF address, or without a module the process's. A caller's is one less than the return
	 * address, so that it lies in the call instruction.
	 */
	uint64_t address;
	uint32_t note; /* see unwind_set_note */
};

typedef VEC(struct unwound_frame) unwound_frames;

/*
 * Replaces `frames` by the sample's, from the leaf outwards, and returns why they end. Their
 * modules are valid until the next call.
 */
enum stack_end unwind(struct modules *modules, const struct address_space *space,
		      const struct event_sample *sample, unwound_frames *frames);

/*
 * Keeps a number beside the cached rule of a frame that has a module, which spares the caller a
 * lookup of its own. Later frames at that address carry it, or 0 if it has been dropped.
 */
void unwind_set_note(const struct unwound_frame *frame, uint32_t note);
