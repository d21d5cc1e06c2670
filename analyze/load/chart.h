/* A figure over time, as a chart of columns on standard output. */
#pragma once

#include "analyze/load/slices.h"
#include "base/units.h"

struct chart {
	const struct slices *slices;
	const double *values; /* by slice */
	const double *above; /* by slice, or NULL: drawn in a lighter shade on top of the values */
	double top; /* of the axis */
	struct figure (*label)(double value); /* for the axis */
};

/* The number of slices that fit on a line. */
size_t chart_width(void);

void chart_print(const struct chart *chart);

/* The mark for what is `above`, for a legend. */
const char *chart_shade(void);
