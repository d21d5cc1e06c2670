/* One of the two recordings in a diff, and what each of its processes cost. */
#pragma once

#include "analyze/code/compare.h"
#include "analyze/diff/request.h"
#include "analyze/options.h"
#include "analyze/phases/totals.h"
#include "schema/read/counters.h"

enum side { OLD_SIDE, NEW_SIDE, SIDES };

#define for_each_side(side) for (enum side side = OLD_SIDE; side < SIDES; side++)

/*
 * Calls `work` for both sides at once, so it must touch only what belongs to its side. Returns the
 * old side's error, if both fail.
 */
struct error *on_both_sides(struct error *(*work)(void *context, enum side side), void *context);

/* The samples of one tool in one leaf function. */
struct leaf_total {
	uint32_t tool_id, function_id;
	int64_t samples, weight;
};

struct diff_side {
	struct db *db;
	struct scope *scope;
	struct counters counters;
	const struct counter *counter; /* what is compared; NULL for a time */
	int64_t *costs; /* by process id; UNKNOWN if not known or not in scope */
	int64_t total; /* of those; may be UNKNOWN */

	/* From diff_side_load_samples. */
	struct phases *phases;
	struct phase_totals phase_totals;
	VEC(struct leaf_total) leaves;
	struct map leaf_numbers; /* from tool and function to a place in `leaves`, from 1 */

	struct code_side code; /* only for a diff by code */
	bool has_code;
};

/* Needs `db`, and the rest zeroed. `parts` is what more the caller needs of the forest. */
struct error *diff_side_load(struct diff_side *side, const struct filter *filter,
			     const struct diff_request *request, unsigned parts);

/* Does nothing the second time. */
struct error *diff_side_load_samples(struct diff_side *side, const char *rules_path);

/* Releases whatever the side has but its db, and zeroes it. */
void diff_side_close(struct diff_side *side);

/* The sum over the processes in scope: of a counter, or of CPU time for NULL. May be UNKNOWN. */
int64_t diff_side_sum(const struct diff_side *side, const struct counter *counter);
