/* What an earlier recording knows that a later one cannot: old flags, and old contents. */
#pragma once

#include "analyze/diff/moves.h"
#include "analyze/why/jobs.h"

struct baseline {
	struct steps steps;
	struct jobs jobs;
	struct moves moves;
	/* These three are by a path as the later recording would spell it. */
	struct dict hashes;
	struct dict by_output, by_crate; /* the last job */
};

/* The scope needs JOBS_FOREST_PARTS, and must outlive the result. Deinit it even after an error. */
struct error *baseline_init(struct baseline *baseline, const struct scope *old,
			    const struct jobs *later);
void baseline_deinit(struct baseline *baseline);

/* The hash of what the file held, or UNKNOWN. */
int64_t baseline_hash(const struct baseline *baseline, const char *path);

/* The job that made the same output, or NULL. */
const struct job *baseline_same_job(const struct baseline *baseline, const struct job *job);

/* Cargo names an output after its flags. This is the job that made it under another name, or NULL.
 */
const struct job *baseline_renamed_job(const struct baseline *baseline, const struct jobs *jobs,
				       const struct job *job);

/* Such as "-O0 -> -O2", to be freed; or NULL if the two jobs have the same flags. */
char *baseline_flags_difference(const struct baseline *baseline, const struct job *old,
				const struct jobs *jobs, const struct job *job);
