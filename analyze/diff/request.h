/* The options that say what a run is compared with, and by what. */
#pragma once

#include <argp.h>

#include "analyze/diff/conditions.h"

struct diff_request {
	VEC(const char *) baselines; /* their paths */
	enum metric metric;
	const char *counter; /* its name, for METRIC_COUNTER */
	double noise_percent; /* how far times vary at least; NAN if not given */
	double limit_percent; /* NAN if there is no gate */
};

/* No baseline, CPU time and no gate. */
struct diff_request diff_request_default(void);

static inline void diff_request_deinit(struct diff_request *request)
{
	vec_deinit(&request->baselines);
}
#define AUTO_DIFF_REQUEST AUTO(diff_request_deinit)

/* --baseline, --metric, --counter, --noise and --fail-above. Its input is a diff_request. */
extern const struct argp diff_request_argp;
