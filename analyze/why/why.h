/* Why each step of a build ran, and the root causes that those reasons lead back to. */
#pragma once

#include "analyze/why/outputs.h"
#include "base/table.h"

#define WHY_FOREST_PARTS JOBS_FOREST_PARTS

enum why_cause {
	WHY_UNKNOWN,
	WHY_SAME_BYTES,
	WHY_ALWAYS,
	WHY_MISSING,
	WHY_COMMAND,
	WHY_CHANGED,
};

const char *why_cause_name(enum why_cause cause);

/* Why one job ran. The strings last as long as the `struct why`. */
struct reason {
	enum why_cause cause;
	const char *path; /* the input, or else the output; NULL if neither is known */
	const char *detail; /* a phrase for people */
	uint32_t maker; /* the job that made that input, or 0 */
	bool inherits; /* it has the maker's root cause */
	bool shared; /* other jobs with this cause and detail have the same root, whatever their
			paths */
	bool needless; /* nothing that it depends on has changed */
	uint32_t root; /* an index in why.roots */
};

struct root {
	enum why_cause cause;
	const char *path, *detail;
	uint32_t job; /* the first that it caused, whose reason this is */
	bool clean; /* it stands for all the steps of a clean build, and has no path */
	/* These cover the jobs that pass the filters. */
	int64_t steps, cpu_ns;
	int64_t unchanged_steps; /* that are known to have written the same bytes again */
};

struct why {
	struct jobs jobs;
	struct reason *reasons; /* by job */
	bool *repeats; /* by job: an earlier build in this recording had made the same output */
	VEC(struct root)
	roots; /* the dearest first; some may have no steps that pass the filters */
	struct dict details;
};

/*
 * Both scopes need WHY_FOREST_PARTS, and `baseline` may be NULL. The steps must outlive the result.
 * Call why_deinit even after an error.
 */
struct error *why_find(const struct steps *steps, const struct scope *baseline, struct why *out);
void why_deinit(struct why *why);
#define AUTO_WHY AUTO(why_deinit)

/* The root cause of the step that a process is part of, or NULL. */
const struct root *why_root_of(const struct why *why, uint32_t process_id);

/*
 * If nothing was built, or if it was a clean build, returns one sentence that says so, to be freed.
 * Otherwise there are causes to list, and it returns NULL.
 */
char *why_in_one_line(const struct why *why);

/*
 * A row for each root that has steps, in the order of why.roots. Columns: cpu_ns, steps, cause,
 * path, detail, unchanged_steps and process_id.
 */
struct table *why_table(const struct why *why);

/*
 * A row for each step on the way from a root cause to this output, or NULL if no step made it.
 * The path may be absolute, or the last names of one.
 */
struct table *why_chain_table(const struct why *why, const char *path);
