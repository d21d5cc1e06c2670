/* The rows for code in ELF files: modules, functions and frames. Each address is named once. */
#pragma once

#include "schema/write/writer.h"
#include "tracer/unwind/unwind.h"

struct native_frames;

struct native_frames *native_frames_create(struct writer *writer);

/* Destroy the modules first. */
void native_frames_destroy(struct native_frames *frames);

/* Appends the ids for a frame that has a module: its function's, then each inlined call's. */
void native_frames_add(struct native_frames *frames, const struct unwound_frame *frame,
		       u32_vec *frame_ids);

/*
 * Renames the frames of the modules whose debug files have been downloaded. It waits for them until
 * a time on CLOCK_MONOTONIC, or not at all for 0. Returns how many downloads have yet to end.
 */
size_t native_frames_finish_downloads(struct native_frames *frames, int64_t deadline_ns);
