/*
 * What each part of a run cost. Processes and tools are weighed by the kernel's accounting, so the
 * samples, which take longest to read, wait until somebody asks for functions.
 */
#pragma once

#include "analyze/browse/answers.h"
#include "analyze/targets/targets.h"
#include "analyze/waits/waits.h"
#include "tree/weights.h"

enum part_kind {
	PART_RUN,
	PART_PROCESS, /* with its descendants */
	PART_STEP, /* the same for a step of several processes, which are listed side by side */
	PART_OWN, /* a process without them */
	PART_TOOL,
	PART_SOURCE, /* the id is a number in costs.sources */
	PART_TARGET, /* the id is a number in costs.targets */
	PART_FUNCTION,
	PART_UNSAMPLED, /* CPU time in which no sample fell */
};

struct part {
	enum part_kind kind;
	uint32_t id;
};

/* The recording as it was at one moment. */
struct costs {
	struct scope *scope;
	struct steps steps;
	bool accounted; /* or else weighed by samples: for another event, or for a span of time */
	bool has_only_code; /* there are readings of the user's code, but no samples */
	bool insides; /* show a tool's own functions even where the user's code is known */

	/* By process id. Entry 0 is the run. Weights may be UNKNOWN. */
	bool *shown; /* selected, or an ancestor of one that is */
	int64_t *own, *total;

	/* These are empty until asked for. */
	struct weights samples, code;
	struct source_index sources;
	struct targets targets;
	wait_total_vec waits; /* by process */
	fact_vec answers;
	bool samples_read, waits_read, answers_read;

	/* The first failure of a lazy read. What follows it sees a recording with less in it. */
	struct error *error;
	void (*before_slow_read)(void *context);
	void *context;
};

struct error *costs_open(const char *path, const struct filter *filter, struct costs **out);
void costs_close(struct costs *costs);
DEFINE_AUTO_PTR(struct costs, costs_close)
#define AUTO_COSTS AUTO_PTR(costs_close)

/* Keeps the first error, and passes over NULL. */
void costs_fail(struct costs *costs, struct error *error);

/* Each does nothing the second time. They return false after a failure. */
bool costs_read_samples(struct costs *costs);
bool costs_read_waits(struct costs *costs);

/* The tree can be browsed without them, so a failure is only one more line of the answers. */
void costs_read_answers(struct costs *costs);

/* For PART_SOURCE or PART_TARGET: the number of each process's, by its id. 0 is none. */
const uint32_t *costs_groups(struct costs *costs, enum part_kind kind);

/* Of a tool, or of a source or a target that costs_groups has numbered. */
const char *costs_name(const struct costs *costs, struct part part);

/* A process with its descendants, as PART_STEP or PART_PROCESS. */
struct part costs_subtree(const struct costs *costs, uint32_t id);

static inline bool part_is_subtree(struct part part)
{
	return part.kind == PART_PROCESS || part.kind == PART_STEP;
}

static inline bool part_is_group(struct part part)
{
	return part.kind == PART_SOURCE || part.kind == PART_TARGET;
}

/*
 * Fills a zeroed `out` with the samples of any part but a function: the readings of the user's code
 * if they cover it, or else those of the tools' own functions.
 */
void costs_pick(struct costs *costs, struct part part, struct weights *out);

/* A weight with its unit, if it has one. */
struct figure costs_format(const struct costs *costs, int64_t weight);
