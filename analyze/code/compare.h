/* Matching the headers, templates and functions of two recordings, and wording what changed. */
#pragma once

#include "analyze/code/costs.h"

/* The rows that share a key. */
struct code_match {
	const char *key; /* the same in another checkout of the project */
	const struct code_row *row; /* the dearest of them */
	struct code_sum total;
};

/* One recording's part in a comparison. Passes are left out, since phases cover them. */
struct code_side {
	struct code_costs costs;
	VEC(struct code_match) matches;
	struct dict keys; /* in the order of `matches` */
	uint32_t *match_of_row;
};

/* Fills a zeroed one. The scope needs FOREST_PATHS. Call code_side_deinit even after an error. */
struct error *code_side_load(struct scope *scope, struct code_side *side);
void code_side_deinit(struct code_side *side);

/*
 * What happened to the code with this key, such as "<regex> is new in 40 files, through util.h:3".
 * NULL if the change is only that of another header or template, which is told instead. The caller
 * frees it.
 */
char *code_describe_change(const struct code_side *old, const struct code_side *new,
			   const char *key);
