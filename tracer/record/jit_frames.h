/* The rows for code that is in no file, named from the perf maps of the processes that run it. */
#pragma once

#include <sys/types.h>

#include "schema/write/writer.h"

/* The function of a frame about which nothing is known. */
#define UNKNOWN_FUNCTION "[unknown]"

struct jit_frames;

struct jit_frames *jit_frames_create(struct writer *writer);

/* First names the frames whose map came late, as Java's does, when it exits. */
void jit_frames_destroy(struct jit_frames *frames);

/* Does the same for the processes that have ended, and forgets them. */
void jit_frames_tidy(struct jit_frames *frames);

/* Where a sample was taken. Times are on CLOCK_MONOTONIC. */
struct jit_origin {
	pid_t pid;
	int64_t process_start_ns, time_ns;
};

uint32_t jit_frames_id(struct jit_frames *frames, const struct jit_origin *origin,
		       uint64_t address);
