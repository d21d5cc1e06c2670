/* What changed since the baselines, for `html --baseline`. */
#pragma once

#include "analyze/diff/verdict.h"

struct comparison {
	struct diff diff;
	struct verdict verdict;
	struct digest digest;
};

/* The request needs a baseline. Call comparison_deinit even after an error. */
struct error *comparison_make(struct comparison *comparison, const struct diff_request *request,
			      const struct options *options, struct db *db);
void comparison_deinit(struct comparison *comparison);

/* Writes the Comparison of page/recording.js. */
void comparison_write_json(const struct comparison *comparison, struct json *json);
