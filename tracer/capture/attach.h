/* Joining a tree of processes that is already running. */
#pragma once

#include "tracer/capture/bpf/capture.h"
#include "tracer/capture/perf/perf.h"
#include "tracer/capture/proc/discover.h"

/*
 * Describes the process and its descendants, and has perf and bpf, either of which may be NULL,
 * watch every thread of theirs once. A descendant that may not be watched is left to polling.
 */
struct error *attach_tree(const struct discovery *discovery, pid_t root, struct perf *perf,
			  struct bpf_capture *bpf);
