/* What is known of the programs that start the steps of a build. */
#pragma once

#include "analyze/graph/arguments.h"

#define JOBS_UNLIMITED INT32_MAX

/* A driver that starts whatever is ready, up to a number of jobs at once. */
struct scheduler {
	const char *tool;
	char letter; /* of the option that sets that number */
	const char *long_option; /* or NULL */
	const char *flags; /* letters that may come before that one in the same word */
	int spare_jobs; /* its default is the CPUs plus this many; -1 if its default is one job */
	bool jobserver; /* a nested one shares the slots of the outer one */
};

/* NULL if the tool, which may be NULL, is none. */
const struct scheduler *scheduler_find(const char *tool);

/* The number of jobs that its arguments ask for, or 0 if they do not say. */
int scheduler_jobs(const struct scheduler *scheduler, struct arguments arguments);

/* Each takes a path or a name, or NULL. Shells are among the interpreters. */
bool is_shell(const char *program);
bool is_interpreter(const char *program);
