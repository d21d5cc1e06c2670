/*
 * How fast the machine was in one run against another, from work that was the same in both. Only
 * compilers count: of another program, the same command line and I/O say little about its work.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "tree/forest.h"

#define YARDSTICK_FOREST_PARTS \
	(FOREST_COMMANDS | FOREST_PATHS | FOREST_EXECS | FOREST_USAGE | FOREST_MEMORY)

enum yardstick_kind {
	YARDSTICK_NONE,
	YARDSTICK_COMPILES, /* those that did not change */
	/* gcc without its cc1, whose work no edit changes. It is short, and so much rougher. */
	YARDSTICK_DRIVERS,
	YARDSTICK_KINDS
};

/* The same work, as often as one run did it. */
struct fixed_work {
	int64_t count, max_rss_bytes;
	double log_ns_sum; /* of the logarithms of its CPU times */
};

/* A zeroed one is empty. */
struct yardstick {
	VEC(struct fixed_work) works;
	struct map numbers[YARDSTICK_KINDS]; /* from a fingerprint to a place in `works`, from 1 */
	int64_t cpu_ns; /* of the whole run */
};

void yardstick_init(struct yardstick *yardstick, const struct forest *forest);
void yardstick_deinit(struct yardstick *yardstick);
#define AUTO_YARDSTICK AUTO(yardstick_deinit)

/* One baseline against the new run. */
struct yardstick_reading {
	/* The time that the same work took in the new run, as a multiple; 0 if not known. */
	double slowness[YARDSTICK_KINDS];
	int64_t cpu_ns; /* of the baseline */
};

struct yardstick_reading yardstick_read(const struct yardstick *old, const struct yardstick *new);

/* The kind to correct all these baselines by. With YARDSTICK_NONE, each slowness is 1. */
enum yardstick_kind yardstick_choose(const struct yardstick_reading *readings, size_t count);
