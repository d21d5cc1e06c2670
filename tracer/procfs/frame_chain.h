/* Following the frame pointers of a stopped thread, as the kernel does for a perf sample. */
#pragma once

#include "tracer/events/event.h"

#define MAX_CHAIN_FRAMES 127

/*
 * Fills `pcs` for sample.frame_pointer_pcs, and returns how many there are. The sample must have
 * its registers. Use it only for programs that keep frame pointers, since it reads wherever they
 * lead.
 */
size_t frame_chain_read(pid_t tid, const struct event_sample *sample,
			uint64_t pcs[MAX_CHAIN_FRAMES]);
