/*
 * Which variables of an environment matter to a build. An environment is a list of NAME=VALUE, each
 * ended by a NUL. docs/failures.md has the same lists for users.
 */
#pragma once

#include "base/text.h"

/* The trace of the CI job, as the W3C's Trace Context writes it. */
#define TRACE_VARIABLE "TRACEPARENT"

/* Those that steer tools anywhere, with a space before and after each name. */
extern const char steering_variables[];

/* Replaces `out` by those, and what Cargo sets for its steps. They are recorded without --env. */
void environment_pick_steering(const char *environment, size_t size, struct text *out);

/* Whether a variable, given as NAME or NAME=VALUE, differs between runs and steers nothing. */
bool variable_is_incidental(const char *entry);

/* Removes from NAME=VALUE the options that name a make's job server, which ends with that make. */
void variable_drop_job_server(char *entry);
