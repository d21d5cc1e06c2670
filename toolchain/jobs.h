/* How many jobs a scheduler such as make was asked to run at once. */
#pragma once

#include "base/macros.h"

#define JOBS_UNLIMITED INT32_MAX

/* Where the names of a scheduler's steps come from. */
enum step_naming {
	NAMED_BY_NOBODY,
	NAMED_BY_RULE, /* the target of a makefile's rule */
	NAMED_BY_MANIFEST, /* build.ninja */
	NAMED_BY_CARGO,
	NAMED_BY_GO,
};

struct scheduler {
	char letter; /* of the option that sets the number of jobs */
	const char *long_option; /* or NULL */
	const char *flags; /* letters that may come before that one in the same word */
	const char *keep_going; /* options that make it go on after a job fails */
	bool counts_failures; /* -k N makes it stop after N failures, or never if N is 0 */
	bool serial; /* without the option it runs one job at a time */
	int spare_jobs; /* otherwise it runs one for each CPU, and this many more */
	bool jobserver; /* a nested one shares the slots of the outer one */
	bool recipes; /* one job is several commands in turn */
	bool keeps_going; /* after a job fails, whatever its options */
	enum step_naming naming;
};

/* Takes a name, a path or NULL. Returns NULL if the tool is no scheduler. */
const struct scheduler *tool_scheduler(const char *program);

/* The number of jobs that its arguments ask for, or 0 if they do not say. */
int scheduler_jobs_asked(const struct scheduler *scheduler, const char *argv_raw, size_t size);

/* Whether it goes on starting jobs after one has failed. */
bool scheduler_keeps_going(const struct scheduler *scheduler, const char *argv_raw, size_t size);

/* The number of jobs that it runs if its arguments do not say. */
static inline int scheduler_default_jobs(const struct scheduler *scheduler, int cpus)
{
	return scheduler->serial ? 1 : cpus + scheduler->spare_jobs;
}
