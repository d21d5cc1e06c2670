/*
 * What each part of a run cost. Processes and tools are weighed by the kernel's accounting, so the
 * samples, which take longest to read, wait until somebody asks for functions.
 */
#pragma once

#include "analyze/graph/sources.h"
#include "base/units.h"
#include "tree/weights.h"

enum part_kind {
	PART_RUN,
	PART_PROCESS, /* with its descendants */
	PART_OWN, /* a process without them */
	PART_TOOL,
	PART_SOURCE, /* the id is a number in costs.sources */
	PART_FUNCTION,
	PART_UNSAMPLED, /* CPU time in which no sample fell */
};

struct part {
	enum part_kind kind;
	uint32_t id;
};

struct costs {
	const struct filter *filter;
	/* At first the bare process tree. Reading more replaces it, and keeps the old one valid. */
	struct scope *scope, *bare_scope;
	bool accounted; /* or else weighed by samples: for another event, or for a span of time */

	/* By process id. Entry 0 is the run. Weights may be UNKNOWN. */
	bool *shown; /* selected, or an ancestor of one that is */
	int64_t *own, *total;

	/* These are empty until asked for. */
	struct weights samples;
	bool samples_read;
	struct source_index sources;

	/* The first failure of a lazy read. What follows it sees a recording with less in it. */
	struct error *error;
	void (*before_slow_read)(void *context);
	void *context;
};

/* The db and the filter must outlive it. Call costs_deinit even after an error. */
struct error *costs_init(struct costs *costs, struct db *db, const struct filter *filter);
void costs_deinit(struct costs *costs);

/* Keeps the first error, and passes over NULL. */
void costs_fail(struct costs *costs, struct error *error);

/* Each does nothing the second time. They return false after a failure. */
bool costs_read_execs(struct costs *costs);
bool costs_read_samples(struct costs *costs);
bool costs_read_sources(struct costs *costs);

/* Fills a zeroed `out` with the samples of the run, a process, a tool or a source. */
void costs_pick(struct costs *costs, struct part part, struct weights *out);

/* A weight with its unit, if it has one. */
struct figure costs_format(const struct costs *costs, int64_t weight);
