/* Following the frame pointers of a stopped thread, as the kernel does for a perf sample. */
#pragma once

#include "tracer/events/event.h"

#define MAX_CHAIN_FRAMES 127

/*
 * Fills `pcs` for sample.frame_pointer_pcs, returns how many there are, and may set
 * sample.frame_pointer_start. The sample must have its registers and its stack. Use it only for Go
 * programs, which keep frame pointers, since it reads wherever they lead.
 */
size_t frame_chain_read(pid_t tid, struct event_sample *sample, uint64_t pcs[MAX_CHAIN_FRAMES]);
