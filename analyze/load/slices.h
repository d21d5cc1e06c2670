/* The span of a report, cut into equal slices of time. */
#pragma once

#include "tree/scope.h"

/* The most that a user may ask for. */
#define MAX_SLICES 100000

struct slices {
	int64_t from_ns, to_ns;
	int64_t slice_ns; /* the last slice may be shorter */
	size_t count; /* at least 1 */
};

/* Cuts the selected part of the recording into at most `count` slices. */
struct slices slices_of(const struct scope *scope, size_t count);

/* Adds a level that held from one time to another to an array of averages, one for each slice. */
void slices_add(const struct slices *slices, double *averages, int64_t start_ns, int64_t end_ns,
		double level);

/* `index` may be the count, which gives the end of the span. */
static inline int64_t slice_start_ns(const struct slices *slices, size_t index)
{
	return MIN(slices->from_ns + (int64_t)index * slices->slice_ns, slices->to_ns);
}

static inline int64_t slice_length_ns(const struct slices *slices, size_t index)
{
	return slice_start_ns(slices, index + 1) - slice_start_ns(slices, index);
}

/* The slice that holds a time, or the nearest one. */
static inline size_t slice_at(const struct slices *slices, int64_t time_ns)
{
	int64_t inside_ns = MAX(MIN(time_ns, slices->to_ns - 1), slices->from_ns);

	return (inside_ns - slices->from_ns) / slices->slice_ns;
}

/* The time that two spans have in common. */
static inline int64_t overlap_ns(int64_t start_ns, int64_t end_ns, int64_t from_ns, int64_t to_ns)
{
	int64_t first_ns = MAX(start_ns, from_ns), last_ns = MIN(end_ns, to_ns);

	return last_ns > first_ns ? last_ns - first_ns : 0;
}
