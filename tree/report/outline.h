/* The lines of the tree as it is shown: filtered, cut at a depth and folded. */
#pragma once

#include "schema/read/counters.h"
#include "tree/report/options.h"
#include "tree/report/usage.h"

#define NO_LINE UINT32_MAX

/* One process, or several that --collapse folded. */
struct outline_line {
	uint32_t first, count; /* its processes' place in outline.members */
	uint32_t parent; /* the index of a line, or NO_LINE */
	uint32_t depth;
	bool last; /* of its parent's lines */
};

struct outline {
	const struct selection *selection;
	const struct counters *counters;
	VEC(struct outline_line) lines; /* parents first */
	u32_vec members;
	struct usage_figures *cumulative; /* by process id; NULL without --cumulative */
};

/* With --cumulative, it also adds each process's counters to those of its ancestors. */
struct outline outline_build(const struct selection *selection, const struct tree_options *options,
			     struct counters *counters);
void outline_deinit(struct outline *outline);

/* Declares `id` as a pointer to the id of each of the line's processes. */
#define outline_for_each_member(id, outline, line)                          \
	for (const uint32_t *id = (outline)->members.items + (line)->first; \
	     id < (outline)->members.items + (line)->first + (line)->count; id++)

static inline const struct process_row *outline_first(const struct outline *outline,
						      const struct outline_line *line)
{
	return &outline->selection->forest->processes[outline->members.items[line->first]];
}

/* A line's processes taken together. */
struct line_totals {
	struct usage_figures usage;
	int64_t start_ns, end_ns; /* the end is UNKNOWN if any outlived the recording */
	uint32_t failed;
	bool partial, oom_killed; /* any of them */
	bool matched; /* it is more than the ancestor of something that the filters selected */
};

struct line_totals outline_totals(const struct outline *outline, const struct outline_line *line);
int64_t outline_count(const struct outline *outline, const struct outline_line *line,
		      const struct counter *counter);
