/* From a sighting to the cause that a recording stores: its file or address, and its holder. */
#pragma once

#include "tracer/wait/sighting.h"

/* How far to look. Each step may cost ten times as much as the one before. */
enum reach {
	REACH_FAMILY, /* the process's parent, and its nearest siblings and children */
	REACH_SOCKETS, /* the kernel's tables of sockets too */
	REACH_ALL, /* the descriptors of every process in sight too */
};

struct found_cause {
	enum cause_kind kind;
	char *object; /* or NULL */
	pid_t holder_pid; /* or 0 */
	char *holder_name; /* or NULL */
	enum reach needed; /* if this is beyond the reach that was given, there is more to find */
};

struct found_cause cause_identify(const struct sighting *sighting, struct peers *peers,
				  enum reach reach);

/* Sets the holder, and makes it the object too if there is none. */
void found_cause_set_holder(struct found_cause *cause, pid_t pid, const char *name);
void found_cause_deinit(struct found_cause *cause);

/* Its strings are borrowed. */
static inline struct cause found_cause_view(const struct found_cause *cause)
{
	return (struct cause){ cause->kind, cause->object, cause->holder_pid, cause->holder_name };
}
