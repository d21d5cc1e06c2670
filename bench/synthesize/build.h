/* A simulated recursive make, written out as the recorder would have seen it. */
#pragma once

#include "schema/write/writer.h"

#define MIN_PROCESSES 100

struct build_size {
	int64_t processes, samples; /* both are met exactly */
	bool files; /* as if recorded with --files */
};

void build_simulate(struct writer *writer, const struct build_size *size);
