/* The samples in a scope, added up by tool and phase, and perhaps by source. */
#pragma once

#include "analyze/graph/sources.h"
#include "analyze/phases/phases.h"

struct phase_total {
	uint32_t source; /* a number of the index, or 0 */
	uint32_t tool_id;
	unsigned phase;
	int64_t samples, weight;
	int64_t group_weight; /* of all the phases of this source and tool */
};

/* A tool in which no rule marked any frame is left out. */
struct phase_totals {
	/* Set these, with the rest zeroed. */
	const struct forest *forest;
	struct phases *phases;
	const struct source_index *sources; /* may be NULL */

	VEC(struct phase_total) rows; /* the heaviest group first, and in it the heaviest phase */
	struct map groups; /* from source and tool to the end of its rows, one for each phase */
};

struct error *phase_totals_collect(struct scope *scope, struct phase_totals *totals);
void phase_totals_deinit(struct phase_totals *totals);

/* The two halves of phase_totals_collect, for a caller that visits the samples anyway. */
sample_visitor phase_totals_add;
void phase_totals_finish(struct phase_totals *totals);
