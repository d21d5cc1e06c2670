/*
 * How fast the machine was in one run against another, from the compiles that did the same work in
 * both. Other programs do not count: the same command line and I/O say little about their work.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "tree/forest.h"

#define YARDSTICK_FOREST_PARTS \
	(FOREST_COMMANDS | FOREST_PATHS | FOREST_EXECS | FOREST_USAGE | FOREST_MEMORY)

/* The compiles of one run. A zeroed one is empty. */
struct yardstick {
	VEC(struct compile) compiles;
	struct map numbers; /* from a compile's fingerprint to its place, from 1 */
	int64_t cpu_ns; /* of the whole run */
};

void yardstick_init(struct yardstick *yardstick, const struct forest *forest);
void yardstick_deinit(struct yardstick *yardstick);
#define AUTO_YARDSTICK AUTO(yardstick_deinit)

/* The time that the same work took in `new`, as a multiple of that in `old`; 0 if not known. */
double yardstick_slowness(const struct yardstick *old, const struct yardstick *new);
