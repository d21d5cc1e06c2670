/* One quick look at a thread, which tells what kind of thing it waits for. */
#pragma once

#include "schema/causes.h"
#include "tracer/wait/call.h"
#include "tracer/wait/descriptor.h"

/* A thread, and what the caller knows of it already. */
struct waiter {
	pid_t pid, tid;
	bool has_children;
	bool read_memory; /* as for blocked_call_read */
	bool long_still; /* it has not run for longer than a tracer would hold it */
};

enum sighting_state { SIGHTING_GONE, SIGHTING_RUNNING, SIGHTING_BLOCKED };

struct sighting {
	struct waiter waiter;
	enum sighting_state state;
	bool stopped; /* by a signal or a debugger */
	enum cause_kind kind; /* which cause_identify may still correct */
	struct blocked_call call;
	VEC(struct descriptor) descriptors;
	char *object; /* as far as the quick look tells; or NULL */
};

struct sighting sighting_take(const struct waiter *waiter);
void sighting_deinit(struct sighting *sighting);

typedef VEC(struct sighting) sighting_vec;
void sightings_deinit(sighting_vec *sightings);

/* Equal for two sightings of the same wait, so that it need be identified only once. */
uint64_t sighting_key(const struct sighting *sighting);
