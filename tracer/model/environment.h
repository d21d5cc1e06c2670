/* The environment of an exec, and how it differs from that of the exec which it came from. */
#pragma once

#include "base/text.h"
#include "tracer/events/event.h"

/* Both lists are laid out like argv_raw. A zeroed one is not known. */
struct environment {
	bool known;
	struct text variables; /* those that are recorded */
	struct text changes; /* NAME=VALUE for each that is new or changed, NAME for each that is
				gone */
};

void environment_deinit(struct environment *environment);

/*
 * `previous` is that of the process before the exec, or NULL for the command itself. An exec whose
 * environment was missed is given the previous one, so that no later change is lost.
 */
void environment_describe(struct environment *environment, const struct event_exec *told,
			  const struct environment *previous);
