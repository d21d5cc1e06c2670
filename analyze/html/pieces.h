/*
 * When each box used its CPU time and its memory, so that the page can add them up for any span as
 * `timeline` and `memory` do.
 */
#pragma once

#include "analyze/html/boxes.h"
#include "analyze/load/cpu_load.h"
#include "analyze/load/memory_load.h"

struct piece {
	uint32_t box;
	int64_t start_ns, end_ns;
	int64_t amount; /* CPU time that is spread over it, or bytes that are held throughout */
};

/* A box that is not listed has one piece: its whole life, with its own CPU time or peak. */
struct pieces {
	VEC(struct piece) all; /* by box, and then in time order */
	int64_t grain_ns; /* neighbours were joined up to this length, to keep the list short */
};

struct pieces pieces_of_cpu(const struct cpu_load *load, const struct boxes *boxes,
			    const struct forest *forest);
struct pieces pieces_of_memory(const struct memory_load *load, const struct boxes *boxes,
			       const struct forest *forest);
