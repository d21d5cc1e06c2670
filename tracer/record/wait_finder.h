/* Finds what one process of the model waits for now, within an allowance of CPU time. */
#pragma once

#include "tracer/model/model.h"
#include "tracer/wait/cause.h"

/* A wait that was still going on at the last look. */
struct open_wait {
	uint32_t row_id, thread_id, holder_id; /* each is 0 until it is known */
	uint64_t key; /* of its sighting */
	struct found_cause cause;
	bool incomplete; /* the allowance was too small to find all of its cause */
	int64_t start_ns; /* on the clock of events; UNKNOWN in one that has just been found */
	int64_t used_ns; /* how much of it was spent on a CPU, or waiting for one */
	pid_t tid; /* in which it was last seen; or 0 */
	int64_t queued_ns; /* that thread's total by then */
	int64_t found_ns; /* when it was first seen */
	int64_t recheck_ns; /* when its holder is to be sought again, or INT64_MAX */
};

typedef VEC(struct open_wait) open_wait_vec;

struct wait_finder;

/* Without `read_memory`, the cause of a wait for one of several descriptors is vague. */
struct wait_finder *wait_finder_create(const struct model *model, bool read_memory);
void wait_finder_destroy(struct wait_finder *finder);

/* The calls below belong between these two, and the model must not change meanwhile. */
void wait_finder_begin(struct wait_finder *finder, int64_t now_ns);
void wait_finder_end(struct wait_finder *finder);

/* Whether any of the allowance is left. */
bool wait_finder_may_look(struct wait_finder *finder);

bool wait_finder_is_parent(const struct wait_finder *finder, const struct process *process);

/*
 * If the process is blocked, adds the waits that say most of why to `now`. Those that go on are
 * moved there from `before`. `long_still` is as in struct waiter.
 */
enum sighting_state wait_finder_look(struct wait_finder *finder, const struct process *process,
				     bool long_still, open_wait_vec *before, open_wait_vec *now);
