/* Turning what a tool calls a place into the path of a file and a line of it. */
#pragma once

#include "tracer/model/model.h"

/* Starts zeroed. */
struct origins {
	struct map by_exec; /* the files that have been read for each exec of make or bash */
};

void origins_deinit(struct origins *origins);

/* Applies an EVENT_ORIGIN to the model. It may read the makefile or script. */
void origins_take(struct origins *origins, struct model *model, const struct event *event);

void origins_forget_process(struct origins *origins, const struct process *process);
