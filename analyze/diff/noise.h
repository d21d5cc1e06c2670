/* How far a figure strays from run to run, to judge by the runs that were seen. */
#pragma once

#include "base/macros.h"

/* A zeroed one has seen no figure. */
struct spread {
	uint32_t count;
	double mean;
	double squares; /* the sum of the squared distances from the mean */
};

void spread_add(struct spread *spread, double figure);

/* Only 1 more run in 100 exceeds the mean by more than this. It needs two figures. */
double spread_noise(const struct spread *spread);

/* Sorts the figures, of which there must be some. Of two middle ones it returns the lower. */
double lower_median(double *figures, size_t count);
