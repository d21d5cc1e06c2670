/* A prediction interval, from Student's t distribution. */
#include "analyze/diff/noise.h"

#include <math.h>
#include <stdlib.h>

void spread_add(struct spread *spread, double figure)
{
	double distance = figure - spread->mean;

	spread->mean += distance / ++spread->count;
	spread->squares += distance * (figure - spread->mean);
}

/*
 * The 99th percentile of t. For one degree of freedom it is really 31.8, with which two baselines
 * would excuse nearly anything; they get the value of three baselines, and so more false alarms.
 */
static double t_99(uint32_t freedom)
{
	static const double exact[] = { [1] = 6.965, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998 };
	double inverse = 1.0 / freedom;

	if (freedom < ARRAY_SIZE(exact))
		return exact[freedom];
	return 2.326 + 3.729 * inverse + 6.6 * inverse * inverse;
}

double spread_noise(const struct spread *spread)
{
	double variance = spread->squares / (spread->count - 1);

	return t_99(spread->count - 1) * sqrt(variance * (1 + 1.0 / spread->count));
}

static int compare_figures(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double lower_median(double *figures, size_t count)
{
	qsort(figures, count, sizeof(*figures), compare_figures);
	return figures[(count - 1) / 2];
}
