/*
 * Looks at the live processes a few times a second: for their CPU time, memory and waits, and for
 * what no source reports, since it may not watch them or since records were lost. It posts what it
 * finds.
 */
#pragma once

#include "tracer/capture/proc/discover.h"
#include "tracer/model/model.h"
#include "tracer/record/servers.h"
#include "tracer/record/waits.h"

struct poller {
	struct inbox *inbox;
	struct file_pins *pins;
	struct servers *servers;
	struct waits *waits;
	bool perf_alone; /* what perf loses, no other source reports */
	bool ptrace_alone; /* no source reports a child that was made with CLONE_UNTRACED */
	bool resync; /* set it after a loss: the next poll describes every process afresh */
	int64_t next_ns,
		next_search_ns; /* the earliest times of a poll, and of a search for servers */
	uint32_t polls; /* so far */
	struct map searched; /* process id -> the exec in which its sockets were searched */
	uint32_t newest_read; /* the id of the last process that poller_stop knew */
};

void poller_deinit(struct poller *poller);
void poller_forget_process(struct poller *poller, const struct process *process);

/* Does nothing if it is too early. Returns the time of its events, or else UNKNOWN. */
int64_t poller_poll(struct poller *poller, const struct model *model);

/* Reads the usage of the live processes at once, since finishing may take long and they run on. */
void poller_stop(struct poller *poller, const struct model *model);

/* The last look, at the processes that outlive the recording. */
void poller_finish(struct poller *poller, const struct model *model);
