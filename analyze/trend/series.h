/* Many runs in the order of their starts, and those at which the time changed. */
#pragma once

#include "analyze/diff/conditions.h"
#include "tree/filter.h"

/* Its text lasts as long as the series. What the run lacks is NULL or UNKNOWN. */
struct series_run {
	const char *path, *run_id, *started_at, *state;
	const char *commit, *branch, *job;
	const char *other_labels; /* as NAME=VALUE, with spaces between them */
	int64_t exit_code, signal, processes;
	int64_t times_ns[METRIC_COUNTER]; /* by metric */
	bool mostly_waited; /* rather than ran, or queued for a CPU */
	struct conditions conditions;
	uint32_t order; /* on the command line */

	/* Set by series_find_changes. */
	bool changed;
	int64_t level_ns, earlier_level_ns; /* the usual time from this run on, and before it */
	const char *note; /* why it is not judged, or what else changed with the time */
};

/* A zeroed one is empty. */
struct series {
	VEC(struct series_run) runs;
	struct dict strings;
};

/* Reads one recording, and closes it again. */
struct error *series_add(struct series *series, const char *path, const struct filter *filter);

/* CPU time, unless most runs mostly waited. */
enum metric series_telling_metric(const struct series *series);

/* Sorts the runs. Those that failed or did not finish are passed over. */
void series_find_changes(struct series *series, enum metric metric, double min_percent);

void series_deinit(struct series *series);
#define AUTO_SERIES AUTO(series_deinit)
