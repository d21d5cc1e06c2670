/* Giving each process the name that its build system has for the step that it is part of. */
#pragma once

#include "tracer/model/model.h"

/* Any string may be NULL. They last until the next call on the namer. */
struct step_name {
	const char *target;
	const char *rule; /* what make or ninja started this very process to make */
	const char *origin_file; /* of ninja's `build` statement */
	uint32_t origin_line;
	enum cache_result cache;
};

struct namer *namer_create(void);
void namer_destroy(struct namer *namer);

/*
 * Call it for each event that the model has applied to a process. It may read a build system's
 * files. Returns a note for the user, to be freed; or NULL.
 */
char *namer_see(struct namer *namer, const struct process *process, const struct event *event);

/* Ask about a parent before its children. */
struct step_name namer_name(struct namer *namer, const struct process *process);

/* The process's children can still be named until the next namer_tidy. */
void namer_retire(struct namer *namer, const struct process *process);
void namer_tidy(struct namer *namer);
