/* The checks that rest on what the probes read, and on what the samples show that flags cost. */
#pragma once

#include "analyze/advice/checks.h"
#include "analyze/code/costs.h"

/* Less CPU time than this is too few readings to go by. */
#define MIN_CODE_CPU_NS (250 * NS_PER_MS)

static inline bool code_gain_matters(const struct review *review, int64_t cpu_ns, double share)
{
	return cpu_ns >= MIN_CODE_CPU_NS &&
	       review_matters(review, review_wall_ns(review, cpu_ns), share);
}

/* Loads the readings, and runs each of the checks below under its own kind. */
struct error *check_code(struct review *review);

struct error *check_headers(struct review *review, const struct code_costs *costs);
struct error *check_templates(struct review *review, const struct code_costs *costs);
struct error *check_functions(struct review *review, const struct code_costs *costs);
struct error *check_flags(struct review *review, const struct code_costs *costs);
