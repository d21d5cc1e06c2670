/*
 * Fair samples for threads that fork often. On a switch from a parent to its child, the kernel
 * swaps their events if each is a copy of the other, and the parent's timer then ends with the
 * child. Since Linux 6.12, asking for PERF_SAMPLE_READ prevents that. On older kernels, such a
 * thread gets one more event, which its children do not inherit.
 */
#pragma once

#include "base/map.h"
#include "tracer/events/event.h"

/* A zeroed one is ready. */
struct forkers {
	struct map forks; /* how often each thread has forked, by tid */
	struct map events; /* the descriptor of the extra event, by tid */
};

/* Takes the events of perf's task records, in any order. */
void forkers_see(struct forkers *forkers, const struct event *event);
void forkers_deinit(struct forkers *forkers);
