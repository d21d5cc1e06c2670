/* The rows for the kernel's part of a stack. */
#pragma once

#include "base/vec.h"
#include "schema/write/writer.h"
#include "tracer/events/event.h"

struct kernel_frames;

struct kernel_frames *kernel_frames_create(struct writer *writer);
void kernel_frames_destroy(struct kernel_frames *frames);

/*
 * Appends the ids of the sample's kernel frames, from the outermost inwards. Returns whether it may
 * have been taken in the middle of an exec or an exit.
 */
bool kernel_frames_add(struct kernel_frames *frames, const struct event_sample *sample,
		       u32_vec *frame_ids);
