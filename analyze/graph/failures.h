/* The commands that made a build fail, as opposed to configure checks and ignored errors. */
#pragma once

#include "analyze/graph/steps.h"

#define FAILURES_FOREST_PARTS (STEPS_FOREST_PARTS | FOREST_STATUS)

struct failure {
	/* What a person would run to see it again: gcc, rather than cc1 or the loop around it. */
	uint32_t process_id;
	uint32_t cause_id; /* where it began: that process, or one of its descendants */
	int64_t end_ns; /* of the cause */
};

struct failures {
	VEC(struct failure) list; /* the earliest first; empty unless the recorded command failed */
	uint32_t tolerated; /* processes that failed, but not the build with them */
};

/* Call failures_deinit even after an error. */
struct error *failures_find(const struct steps *steps, struct failures *out);

static inline void failures_deinit(struct failures *failures)
{
	vec_deinit(&failures->list);
}
#define AUTO_FAILURES AUTO(failures_deinit)
