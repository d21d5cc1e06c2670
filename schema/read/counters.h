/* The event counts of each process, in memory. */
#pragma once

#include "base/dict.h"
#include "schema/read/db.h"

struct counter {
	const char *name;
	int64_t *values; /* by process id; UNKNOWN or not negative, and safe to add up */
	bool scaled; /* some values are estimates, since the counter was multiplexed */
};

/* A zeroed one is empty. */
struct counters {
	VEC(struct counter) all; /* in the order in which they were recorded */
	struct dict names;
};

/* Rows of processes beyond `process_count` are left out. */
struct error *counters_load(struct db *db, uint32_t process_count, struct counters *counters);
void counters_deinit(struct counters *counters);

/* NULL if it was not recorded. */
const struct counter *counters_find(const struct counters *counters, const char *name);
