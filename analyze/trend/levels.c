/*
 * Each time starts as a level of its own, and the two neighbours that are most alike are merged
 * until all the rest differ. It works on logarithms, since noise grows with the time.
 */
#include "analyze/trend/levels.h"

#include <math.h>

#include "analyze/diff/noise.h"
#include "base/units.h"

/* A long series offers many places for a change, so each must stand out well. */
#define MIN_DEVIATIONS 5
#define MIN_CHANGE_NS (10 * NS_PER_MS)
/* The median distance between two normal figures, in standard deviations. */
#define MEDIAN_DISTANCE 0.954

int64_t level_time_ns(const struct level *level)
{
	return llround(fmin(exp(level->log_sum / level->count), (double)(INT64_MAX / 2)));
}

/* From the distances between neighbours, few of which span a change. */
static double estimate_deviation(const double *logs, size_t count)
{
	AUTO_VEC VEC(double) distances = {};

	for (size_t i = 1; i < count; i++)
		vec_push(&distances, fabs(logs[i] - logs[i - 1]));
	return count > 2 ? lower_median(distances.items, distances.count) / MEDIAN_DISTANCE : 0;
}

/* The median of three removes a spike, and leaves a step where it is. The first run may be cold. */
static double without_spike(const double *logs, size_t count, size_t index)
{
	if (index == count - 1 || (!index && count < 5))
		return logs[index];

	const double *three = logs + MAX(index, (size_t)1) - 1;

	return lower_median((double[]){ three[0], three[1], three[2] }, 3);
}

static double gap_after(const struct level *level)
{
	return fabs(level[1].log_sum / level[1].count - level->log_sum / level->count);
}

/* The gap to the next level, against the error that their means have for a deviation of 1. */
static double contrast_after(const struct level *level)
{
	return gap_after(level) / sqrt(1.0 / level->count + 1.0 / level[1].count);
}

static bool differs_from_next(const struct level *level, double deviation, double min_percent)
{
	return gap_after(level) > log1p(min_percent / 100) &&
	       contrast_after(level) > MIN_DEVIATIONS * deviation &&
	       llabs(level_time_ns(level + 1) - level_time_ns(level)) > MIN_CHANGE_NS;
}

/* Returns false if all neighbours differ. */
static bool merge_most_alike(level_vec *levels, double deviation, double min_percent)
{
	struct level *best = NULL;
	double least = INFINITY;

	for (struct level *level = levels->items; level < &vec_last(levels); level++) {
		double contrast = contrast_after(level);

		if (contrast < least && !differs_from_next(level, deviation, min_percent)) {
			least = contrast;
			best = level;
		}
	}
	if (!best)
		return false;
	best->count += best[1].count;
	best->log_sum += best[1].log_sum;
	vec_splice(levels, best + 1 - levels->items, 1, 0);
	return true;
}

level_vec levels_find(const int64_t *times_ns, size_t count, double min_percent)
{
	AUTO_FREE double *logs = xcalloc(count + 1, sizeof(*logs));
	level_vec levels = {};

	for (size_t i = 0; i < count; i++)
		logs[i] = log((double)MAX(times_ns[i], 1));
	for (size_t i = 0; i < count; i++)
		vec_push(&levels, (struct level){ i, 1, without_spike(logs, count, i) });

	double deviation = estimate_deviation(logs, count);

	while (levels.count > 1 && merge_most_alike(&levels, deviation, min_percent))
		;
	return levels;
}
