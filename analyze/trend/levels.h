/* Dividing a series of times into stretches of one level each. */
#pragma once

#include "base/vec.h"

struct level {
	size_t first, count; /* of the series */
	double log_sum; /* of its times */
};

typedef VEC(struct level) level_vec;

/*
 * Neighbouring levels differ by more than `min_percent`, and by more than the series' own noise
 * explains. One odd time is no level, unless it is the last. The caller frees the array.
 */
level_vec levels_find(const int64_t *times_ns, size_t count, double min_percent);

/* The geometric mean. */
int64_t level_time_ns(const struct level *level);
