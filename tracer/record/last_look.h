/* What a job was doing when it was told to end, as at the time limit of a CI job. */
#pragma once

#include "tracer/record/waits.h"

/*
 * Says who was running at `signal_ns`, and what each waited for. The first line names the likeliest
 * culprit. Returns inert text, to be freed; or NULL if nothing was running.
 */
char *last_look_describe(const struct model *model, struct waits *waits, int64_t start_ns,
			 int64_t signal_ns);
