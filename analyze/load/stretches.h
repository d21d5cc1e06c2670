/* The run as a sequence of idle, serial and parallel stretches, and what ran in each. */
#pragma once

#include "analyze/load/ready.h"

/* A load with this many slices places the ends of stretches well enough. */
#define STRETCH_SLICES 400

/* By the threads that were ready to run, so that other work on the machine changes nothing. */
enum stretch_kind { STRETCH_IDLE, STRETCH_SERIAL, STRETCH_PARALLEL };

struct stretch {
	enum stretch_kind kind;
	int64_t start_ns, end_ns;
	double busy, queued, held, ready; /* threads, on average */
	/* The step or driver that holds most of its CPU time; if idle, the one waited for. Or 0. */
	uint32_t process_id;
	uint32_t processes; /* that used a CPU in it */
	uint32_t tool_id; /* that used the most */
};

typedef VEC(struct stretch) stretch_vec;

/* The stretches cover the load's span, in time order. The caller frees the array. */
stretch_vec stretches_find(const struct steps *steps, const struct cpu_load *load);
