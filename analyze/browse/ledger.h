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
	PART_SOURCE, /* the id is a number in ledger.sources */
	PART_FUNCTION,
	PART_UNSAMPLED, /* CPU time in which no sample fell */
};

struct part {
	enum part_kind kind;
	uint32_t id;
};

struct ledger {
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

/* The db and the filter must outlive it. Call ledger_deinit even after an error. */
struct error *ledger_init(struct ledger *ledger, struct db *db, const struct filter *filter);
void ledger_deinit(struct ledger *ledger);

/* Keeps the first error, and passes over NULL. */
void ledger_fail(struct ledger *ledger, struct error *error);

/* Each does nothing the second time. They return false after a failure. */
bool ledger_read_execs(struct ledger *ledger);
bool ledger_read_samples(struct ledger *ledger);
bool ledger_read_sources(struct ledger *ledger);

/* Fills a zeroed `out` with the samples of the run, a process, a tool or a source. */
void ledger_pick(struct ledger *ledger, struct part part, struct weights *out);

/* A weight with its unit, if it has one. */
struct figure ledger_format(const struct ledger *ledger, int64_t weight);
