/* Whether a job has written to its standard output or error, told without reading either. */
#pragma once

#include "tracer/stuck/snapshot.h"

struct output_watch {
	int inotify; /* -1 if the streams cannot be watched, and any write then counts as output */
	int64_t written_bytes; /* by the whole tree, at the last look */
};

/* Watches the streams that the process has now. */
void output_watch_init(struct output_watch *watch, pid_t pid);
void output_watch_deinit(struct output_watch *watch);

/* Whether there was output since the last call. */
bool output_watch_changed(struct output_watch *watch, const struct snapshot *snapshot);
