/* Cutting the span of a report into slices. */
#include "analyze/load/slices.h"

struct slices slices_of(const struct scope *scope, size_t count)
{
	struct slices slices = { .from_ns = MAX(scope->selection.from_ns, 0) };

	slices.from_ns = MIN(slices.from_ns, scope->forest->end_ns);
	slices.to_ns = MAX(MIN(scope->selection.to_ns, scope->forest->end_ns), slices.from_ns + 1);

	int64_t length_ns = slices.to_ns - slices.from_ns;

	slices.slice_ns = (length_ns - 1) / (int64_t)count + 1;
	slices.count = (length_ns - 1) / slices.slice_ns + 1;
	return slices;
}

void slices_add(const struct slices *slices, double *averages, int64_t start_ns, int64_t end_ns,
		double level)
{
	size_t last = slice_at(slices, end_ns);

	for (size_t i = slice_at(slices, start_ns); i <= last; i++)
		averages[i] += level *
			       overlap_ns(start_ns, end_ns, slice_start_ns(slices, i),
					  slice_start_ns(slices, i + 1)) /
			       slice_length_ns(slices, i);
}
