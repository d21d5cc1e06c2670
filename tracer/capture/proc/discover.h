/* Describing, as events, a process that was found running rather than seen to start. */
#pragma once

#include "tracer/events/inbox.h"

struct discovery {
	struct inbox *inbox;
	struct file_pins *pins; /* mappings are left out without them */
	/* The events' time. It must precede the readings, so that later news overrules them. */
	int64_t time_ns;
};

/*
 * Posts the process's birth, threads, command line and mappings, to no effect if they are known.
 * `parent_pid` is 0 for none. Returns false if the process has ended.
 */
bool discover_process(const struct discovery *discovery, pid_t pid, pid_t parent_pid);

/* Posts the totals of each thread so far, perhaps as the `baseline` that does not count. */
void discover_usage(const struct discovery *discovery, pid_t pid, bool baseline);

/* When a process or thread began, on the clock of events and to 10 ms; or UNKNOWN. */
int64_t discover_birth_ns(pid_t pid, pid_t tid);
