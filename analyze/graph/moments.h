/* The starts and ends of processes, as a list that can be put in time order. */
#pragma once

#include "analyze/graph/steps.h"

struct moment {
	int64_t time_ns;
	uint32_t id;
	bool start; /* or else an end */
};

typedef VEC(struct moment) moment_vec;

static inline void moments_add(moment_vec *moments, const struct steps *steps, uint32_t id)
{
	vec_push(moments, (struct moment){ steps_start_ns(steps, id), id, true });
	vec_push(moments, (struct moment){ steps_end_ns(steps, id), id, false });
}

/* A sort callback. At equal times, ends come before starts. */
static inline int moments_compare(const void *a, const void *b)
{
	const struct moment *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return COMPARE(left->time_ns, right->time_ns);
	return COMPARE(left->start, right->start) ?: COMPARE(left->id, right->id);
}
