/* What differs between two recordings, by tool, source, phase, function or code. */
#pragma once

#include "analyze/diff/moves.h"

enum diff_by {
	DIFF_BY_TOOL,
	DIFF_BY_PHASE,
	DIFF_BY_SOURCE,
	DIFF_BY_FUNCTION,
	DIFF_BY_CODE, /* the headers, templates and functions that a compiler worked on */
	DIFF_BY_TOTAL,
};

/* The names of enum diff_by. */
extern const char *const diff_by_names[DIFF_BY_TOTAL + 1];

enum change_status { CHANGE_SAME, CHANGE_NOISE, CHANGE_CHANGED, CHANGE_ADDED, CHANGE_REMOVED };

/* Strings are NULL where they do not apply. */
struct change {
	const char *tool, *phase, *function, *module, *source, *output;
	const char *flags_removed, *flags_added;
	/* By code: what matches the row on both sides, what it is, and what happened to it. */
	const char *code_key, *kind, *name, *summary;
	int64_t cost[SIDES];
	int64_t count[SIDES]; /* of processes or samples; 0 if that side lacks the row */
	int64_t noise; /* a difference up to this says nothing */
	enum change_status status;
	uint32_t order; /* for ties */
};

struct diff {
	struct diff_side sides[SIDES];
	const struct filter *filter;
	const char *counter, *rules_path; /* either may be NULL */
	double noise_percent; /* how far times vary from run to run */
	struct moves moves; /* filled once, by source; it holds the paths of changes */
	struct dict strings; /* their other strings */
};

struct changes {
	enum diff_by by;
	bool in_ns; /* or else in events */
	VEC(struct change) rows; /* the greatest difference first, up or down */
};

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

/* The same for the readings of code. */
struct error *diff_check_code(const struct diff *diff);

/* Set changes->by, with the rest zeroed. The caller frees the rows, even after an error. */
struct error *changes_collect(struct diff *diff, struct changes *changes);
