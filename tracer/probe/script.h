/* What the probes of interpreters share. */
#pragma once

#include "tracer/probe/probe.h"

/* The name of a frame for code that is in no function. */
#define SCRIPT_TOP_LEVEL "(top level)"

/* A deeper stack keeps its innermost frames, under one that is named TRUNCATED_MARKER. */
#define MAX_SCRIPT_FRAMES 256

#define MAX_SCRIPT_NAME_BYTES 1024

/*
 * The path of a script that an interpreter knows by this name, to be freed. A relative name is left
 * as it is if the process has changed its directory, since it could then start from either.
 */
RETURNS_NONNULL char *script_path(const struct probed_process *process, const char *name);

/*
 * Adds a frame outside those that the reading has, and counts it in `depth`. Returns whether the
 * walk is to go on, which it is not once the stack is too deep.
 */
bool script_add_frame(struct text *reading, size_t *depth, struct reading_frame frame);

static inline bool script_add_caller(struct text *reading, size_t *depth, const char *function,
				     const char *file, uint32_t line)
{
	return script_add_frame(reading, depth,
				(struct reading_frame){ FRAME_SCRIPT, function, file, line });
}

/* Whether the program has the interpreter's name, alone or with a release: perl, or perl5.36.0. */
bool script_program_is(const char *program, const char *interpreter);

/* For `read_origin`: the place of the reading's innermost frame that is not in a library. */
bool script_find_origin(const struct text *reading, bool (*is_library)(const char *file),
			struct text *file, uint32_t *line);
