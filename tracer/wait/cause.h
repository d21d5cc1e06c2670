/* From a sighting to the cause that a recording stores: its file or address, and its holder. */
#pragma once

#include "tracer/wait/sighting.h"

struct found_cause {
	enum cause_kind kind;
	char *object; /* or NULL */
	pid_t holder_pid; /* or 0 */
	char *holder_name; /* or NULL */
};

/* Finds addresses and holders, for which it may have to search every process in sight. */
struct found_cause cause_identify(const struct sighting *sighting, struct peers *peers);

/* Sets the holder, and makes it the object too if there is none. */
void found_cause_set_holder(struct found_cause *cause, pid_t pid, const char *name);
void found_cause_deinit(struct found_cause *cause);
