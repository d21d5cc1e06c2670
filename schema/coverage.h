/* How much of a run its recording saw. The recorder and every report count and word it here. */
#pragma once

#include "base/terminal.h"
#include "schema/rows.h"

/* Starts zeroed. */
struct coverage {
	int64_t processes;
	int64_t command_lines; /* the processes whose last command line is known */
	int64_t partial; /* the processes that were observed only in part */
	int64_t samples, samples_by_end[STACK_END_COUNT];
};

static inline void coverage_add_process(struct coverage *coverage, bool has_command_line,
					bool partial)
{
	coverage->processes++;
	coverage->command_lines += has_command_line;
	coverage->partial += partial;
}

static inline void coverage_count_samples(struct coverage *coverage, enum stack_end stack_end,
					  int64_t count)
{
	coverage->samples += count;
	coverage->samples_by_end[stack_end] += count;
}

/* The samples that have a user stack, whole or not. */
static inline int64_t coverage_user_stacks(const struct coverage *coverage)
{
	return coverage->samples - coverage->samples_by_end[STACK_KERNEL];
}

/*
 * Appends "97.5% of command lines, 8 samples, 87.5% complete stacks, 0 records lost". What is
 * missing is coloured for `terminal`, which may be NULL.
 */
void coverage_describe(struct text *out, const struct coverage *coverage, const struct run_row *run,
		       const struct terminal *terminal);
