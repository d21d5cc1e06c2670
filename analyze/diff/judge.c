/* The noise of a row: what the baselines show, and the least that is assumed. */
#include "analyze/diff/judge.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_NOISE_PERCENT 10
/* A short step varies by about this much, with the state of caches and of the scheduler. */
#define MIN_NOISE_NS (10 * NS_PER_MS)
/* And its page faults by this many, with the layout of its address space. */
#define MIN_NOISE_EVENTS 100

/* The counters that follow from the code that ran, whatever else the machine did. */
static const char *const exact_counters[] = { "instructions", "branches" };

static void make_key(struct text *key, enum diff_by by, const struct change *row)
{
	const char *const names[] = {
		diff_by_names[by], row->tool,	row->phase,
		row->function,	   row->module, row->code_key,
		row->source,	   row->output, by == DIFF_BY_TARGET ? row->target : NULL
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		text_add(key, names[i] ?: "");
		text_add_char(key, '\0');
	}
}

/* Processes are all seen, so one that is missing did not run. A missing sample is a cost of 0. */
static bool has_old_cost(enum diff_by by, const struct change *row)
{
	return row->count[OLD_SIDE] || diff_by_is_sampled(by);
}

void judge_remember(struct diff *diff, enum diff_by by, const struct change *row)
{
	AUTO_TEXT struct text key = {};

	make_key(&key, by, row);
	if (has_old_cost(by, row))
		past_costs_add(history_at(&diff->history, key.items, key.count),
			       row->cost[OLD_SIDE], diff->slowness);
}

static struct past_costs recall(const struct diff *diff, enum diff_by by, const struct change *row)
{
	AUTO_TEXT struct text key = {};
	struct past_costs past = {};

	if (diff->remembered[by]) {
		make_key(&key, by, row);
		past = history_find(&diff->history, key.items, key.count);
	}
	while (diff_by_is_sampled(by) && past.recorded.count < diff->remembered[by])
		past_costs_add(&past, 0, 1);
	if (has_old_cost(by, row))
		past_costs_add(&past, row->cost[OLD_SIDE], diff->slowness);
	return past;
}

/* Two standard deviations of the difference, taking each count of samples as Poisson. */
static double sampling_noise(const struct change *row)
{
	double variance = 0;

	for_each_side(side)
		variance += pow(row->cost[side], 2) / MAX(row->count[side], 1);
	return 2 * sqrt(variance);
}

static double assumed_noise(const struct diff *diff, const struct changes *changes,
			    const struct change *row, bool measured)
{
	const char *event = diff->request->counter ?: diff->sides[NEW_SIDE].scope->run->event;
	double percent = diff->request->noise_percent;
	double larger = MAX(row->cost[OLD_SIDE], row->cost[NEW_SIDE]);

	if (!percent || (!changes->in_ns && string_index(event ?: "", exact_counters,
							 ARRAY_SIZE(exact_counters)) >= 0))
		return 0;
	/* Of hundreds of rows, some always exceed what a few baselines showed. A total is one. */
	if (isnan(percent))
		percent = measured && changes->by == DIFF_BY_TOTAL ? 0 : DEFAULT_NOISE_PERCENT;
	return fmax(larger * percent / 100, changes->in_ns ? MIN_NOISE_NS : MIN_NOISE_EVENTS);
}

static int64_t to_figure(double value)
{
	return llround(fmin(value, (double)(INT64_MAX / 2)));
}

static enum change_status status_of(enum diff_by by, const struct change *row)
{
	if (!diff_by_is_sampled(by) && !(row->count[OLD_SIDE] && row->count[NEW_SIDE]))
		return row->count[NEW_SIDE] ? CHANGE_ADDED : CHANGE_REMOVED;
	if (!change_delta(row))
		return CHANGE_SAME;
	/* Both the recorded and the corrected figure must point the same way. */
	if (COMPARE(change_delta(row), 0) != COMPARE(change_excess(row), 0))
		return CHANGE_NOISE;
	return imaxabs(change_excess(row)) > row->noise ? CHANGE_CHANGED : CHANGE_NOISE;
}

void judge_change(const struct diff *diff, const struct changes *changes, struct change *row)
{
	struct past_costs past = recall(diff, changes->by, row);
	bool measured = past.recorded.count > 1;
	double noise = diff_by_is_sampled(changes->by) ? sampling_noise(row) : 0;

	if (diff->remembered[changes->by] && past.recorded.count) {
		row->cost[OLD_SIDE] = to_figure(past.recorded.mean);
		row->count[OLD_SIDE] = MAX(row->count[OLD_SIDE], 1);
	}
	row->expected = diff->yardstick ? to_figure(past.corrected.mean) : row->cost[OLD_SIDE];
	if (measured)
		noise = fmax(noise, spread_noise(&past.corrected));
	row->noise = to_figure(floor(fmax(noise, assumed_noise(diff, changes, row, measured))));
	row->status = status_of(changes->by, row);
}
