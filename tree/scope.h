/* What a report is about: an open recording, and the part of it that the filters select. */
#pragma once

#include "schema/read/stacks.h"
#include "tree/filter.h"

struct scope {
	struct db *db;
	const struct run_row *run;
	struct forest *forest;
	struct selection selection;
	struct stacks *stacks; /* NULL until scope_load_stacks */
	bool owns_db;
};

/*
 * `parts` is what the caller needs of the forest; FOREST_EXECS, which samples need, comes anyway.
 * Notes on standard error if the recording is unfinished or lost records.
 */
struct error *scope_open(const char *path, const struct filter *filter, unsigned parts,
			 struct scope **out);
void scope_close(struct scope *scope);
DEFINE_AUTO_PTR(struct scope, scope_close)
#define AUTO_SCOPE AUTO_PTR(scope_close)

/* As scope_open, with no notes, for a recording that stays the caller's. */
struct error *scope_over(struct db *db, const struct filter *filter, unsigned parts,
			 struct scope **out);

/* As scope_over, but without FOREST_EXECS unless `parts` or the filter asks for them. */
struct error *scope_over_exactly(struct db *db, const struct filter *filter, unsigned parts,
				 struct scope **out);

/* Does nothing the second time. */
struct error *scope_load_stacks(struct scope *scope);

/* Whether the weights of samples are nanoseconds, and not counts of run.event. */
static inline bool scope_samples_time(const struct scope *scope)
{
	return !scope->run->event || !strcmp(scope->run->event, CPU_CLOCK_EVENT);
}
