/* What differs between two recordings, by tool, phase, target, source, function or code. */
#pragma once

#include "analyze/diff/history.h"
#include "analyze/diff/moves.h"
#include "analyze/diff/yardstick.h"

enum diff_by {
	DIFF_BY_TOOL,
	DIFF_BY_PHASE,
	DIFF_BY_TARGET,
	DIFF_BY_SOURCE,
	DIFF_BY_FUNCTION,
	DIFF_BY_CODE, /* the headers, templates and functions that a compiler worked on */
	DIFF_BY_TOTAL,
};

/* The names of enum diff_by. */
extern const char *const diff_by_names[DIFF_BY_TOTAL + 1];

enum change_status { CHANGE_SAME, CHANGE_NOISE, CHANGE_CHANGED, CHANGE_ADDED, CHANGE_REMOVED };

extern const char *const change_status_names[CHANGE_REMOVED + 1];

/* Strings are NULL where they do not apply. */
struct change {
	const char *tool, *phase, *function, *module, *target, *source, *output;
	const char *flags_removed, *flags_added;
	const char *environment; /* how that of a step changed */
	/* By code: what matches the row on both sides, what it is, and what happened to it. */
	const char *code_key, *kind, *name, *summary;
	int64_t cost[SIDES]; /* the old one is the mean of the baselines */
	int64_t count[SIDES]; /* of processes or samples; 0 if that side lacks the row */
	int64_t expected; /* the old cost, at the speed that the machine had in the new run */
	int64_t noise; /* a new cost within this of the expected one says nothing */
	enum change_status status;
	uint32_t order; /* for ties */
	uint32_t process_id; /* by source: the step in the new run, or 0 */
	bool target_is_file; /* by target: it only names the output of one compile or link */
};

/* See baselines.h. */
struct diff {
	const struct diff_request *request;
	const struct options *options;
	unsigned kinds; /* a bit for each diff_by that will be collected; the total needs none */

	struct diff_side sides[SIDES]; /* the old side is the latest baseline that is used */
	struct conditions conditions[SIDES];
	const char *old_path;
	size_t comparable_baselines;
	VEC(const char *) remarks; /* on those that are not */

	enum yardstick_kind yardstick; /* what tells the speed of the machine */
	double slowness; /* of the machine in the new run against the old side; 1 if not known */
	struct history history;
	uint32_t remembered[DIFF_BY_TOTAL + 1]; /* how many baselines the history holds */

	struct moves moves; /* it holds the paths of the changes last collected by source */
	struct dict strings; /* the other strings of changes */
};

struct changes {
	enum diff_by by;
	bool in_ns; /* or else in events */
	VEC(struct change) rows; /* the greatest difference first, up or down */
};

static inline void changes_deinit(struct changes *changes)
{
	vec_deinit(&changes->rows);
}
#define AUTO_CHANGES AUTO(changes_deinit)

static inline bool diff_has_several_baselines(const struct diff *diff)
{
	return diff->request->baselines.count > 1;
}

/* "CPU time", "wall time" or the name of a counter. */
static inline const char *diff_metric_name(const struct diff *diff)
{
	return diff->request->counter ?:
		       (diff->request->metric == METRIC_WALL ? "wall time" : "CPU time");
}

/* The part of the difference that the machine's speed does not explain. */
static inline int64_t change_excess(const struct change *change)
{
	return change->cost[NEW_SIDE] - change->expected;
}

static inline int64_t change_delta(const struct change *change)
{
	return change->cost[NEW_SIDE] - change->cost[OLD_SIDE];
}

static inline bool diff_by_is_sampled(enum diff_by by)
{
	return by == DIFF_BY_PHASE || by == DIFF_BY_FUNCTION || by == DIFF_BY_CODE;
}

/* Says why the samples of the two sides cannot be compared, if they cannot. */
struct error *diff_check_samples(const struct diff *diff);

/* Whether both sides have such rows, in the unit of the total. */
bool changes_fit_overview(const struct diff *diff, enum diff_by by);

/* Set changes->by, with the rest zeroed. Call changes_deinit even after an error. */
struct error *changes_collect(struct diff *diff, struct changes *changes);

/* Adds the old side to the history, before another baseline takes its place. */
struct error *changes_remember(struct diff *diff);

/* One of a run's own figures. */
struct run_total {
	const char *name;
	int64_t figures[SIDES]; /* may be UNKNOWN; the old one is the mean of the baselines */
	bool in_ns;
};

typedef VEC(struct run_total) run_total_vec;

/* CPU time, wall time, processes and each counter. The caller frees the array. */
run_total_vec changes_totals(const struct diff *diff);
