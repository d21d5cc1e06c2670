/*
 * The verdict on a run. A report or a page gets it, and what changed, like this:
 *
 *	AUTO_DIFF struct diff diff = { &request, &options, DIGEST_KINDS };
 *	AUTO_VERDICT struct verdict verdict = {};
 *	AUTO_DIGEST struct digest digest = {};
 *
 *	TRY(diff_load(&diff, scope->db));
 *	TRY(verdict_reach(&diff, &verdict));
 *	TRY(digest_collect(&diff, &digest));
 *	verdict_explain(&verdict, &digest);
 */
#pragma once

#include "analyze/diff/baselines.h"
#include "analyze/diff/digest.h"

#define EXIT_GATE_FAILED 3

enum verdict_kind {
	VERDICT_NONE, /* a run failed or is unfinished, or no baseline is comparable */
	/* With a limit. */
	VERDICT_PASSED,
	VERDICT_INCONCLUSIVE, /* beyond the limit, but within the noise */
	VERDICT_FAILED,
	/* Without one. */
	VERDICT_UNCHANGED,
	VERDICT_FASTER,
	VERDICT_SLOWER,
};

/* It owns its text. A zeroed one is empty. */
struct verdict {
	enum verdict_kind kind;
	const char *word; /* for the kind, such as "FAILED" or "no verdict" */
	char *headline; /* such as "CPU time went from 8.00 s to 10.00 s (+25.00%)" */
	string_vec details; /* whole sentences */
	int64_t growth; /* of the total */
};

/* Having no verdict is not an error. Call verdict_deinit even after one. */
struct error *verdict_reach(struct diff *diff, struct verdict *verdict);

static inline bool verdict_is_growth(const struct verdict *verdict)
{
	return verdict->kind == VERDICT_INCONCLUSIVE || verdict->kind == VERDICT_FAILED ||
	       verdict->kind == VERDICT_SLOWER;
}

/* For growth, puts a sentence that names what grew before the other details. */
void verdict_explain(struct verdict *verdict, const struct digest *digest);

/* Prints it on standard error. */
void verdict_note(const struct verdict *verdict);

/* What a gate exits with. */
int verdict_exit_status(const struct verdict *verdict);

void verdict_deinit(struct verdict *verdict);
#define AUTO_VERDICT AUTO(verdict_deinit)
