/* The diagnoses that a recording holds: those of --stuck-after, and the last look at SIGTERM. */
#pragma once

#include "base/vec.h"
#include "tree/forest.h"

/* Its text holds the workload's own words, and must be escaped. */
struct stall {
	int64_t time_ns; /* when it was diagnosed */
	char *headline; /* one line, such as "no progress for 5 min: blocked: cat (41) waits ..." */
	const char *details; /* lines for a fixed-width font: processes and stacks. May be "". */
	uint32_t process_id; /* of the first culprit, or 0 */
};

typedef VEC(struct stall) stall_vec;

/* Adds them in time order. Call stalls_deinit even after an error. */
struct error *stalls_load(const struct forest *forest, stall_vec *stalls);
void stalls_deinit(stall_vec *stalls);
#define AUTO_STALLS AUTO(stalls_deinit)
