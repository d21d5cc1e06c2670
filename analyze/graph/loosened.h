/*
 * The graph of the same build if make and ninja had held a step back only for the files that it
 * uses. It is for `replay` alone.
 *
 * A *unit* is a job of make's or ninja's that holds no nested make or ninja. The order inside a
 * unit stays, and so does that of the lines of a recipe, and of a script that no makefile started.
 */
#pragma once

#include "analyze/graph/graph.h"

struct loosened {
	struct graph graph; /* it shares all but its nodes and edges with the original */
	const struct graph *original;
	uint32_t *unit_ids; /* by process id; 0 for a driver above all units */
	uint32_t *directory_ids; /* from steps_first_directories */
	bool *has_rules; /* by process id: the targets of its children are known */
};

/* At first no unit needs another's files, which is the most that could be gained. */
void loosened_init(struct loosened *loosened, const struct graph *original);
void loosened_deinit(struct loosened *loosened);
#define AUTO_LOOSENED AUTO(loosened_deinit)

/*
 * Adds what the files require. With --files, a unit follows those that wrote what it reads, and
 * those that read or wrote what it changes. Otherwise only command lines tell.
 */
struct error *loosened_add_files(struct loosened *loosened);

/* Whether an edge of the original is one of the waits that were taken out. */
bool loosened_drops(const struct loosened *loosened, const struct edge *edge);
