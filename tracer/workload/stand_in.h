/*
 * The stand-in: the process that the shell started. It is the parent of the command and of the
 * recorder. It passes signals on, and exits as the command did. It opens no file, starts no thread
 * and uses next to no CPU time, so that whatever kills the recorder leaves the status alone.
 *
 * A socket to the recorder carries, in this order:
 *
 *	to the recorder     the command's pid, once it can be traced
 *	to the stand-in     one byte: let the command run; it is 1 if the recorder traces it
 *	to the recorder     at the first SIGTERM, if there is one: its time, as an int64_t
 *	to the stand-in     REPLY_LOOKED: the signal may be passed on
 *	to the recorder     a struct workload_outcome
 *	to the stand-in     REPLY_FINISHED
 */
#pragma once

#include "tracer/workload/descriptors.h"
#include "tracer/workload/signals.h"

enum recorder_reply { REPLY_FINISHED, REPLY_LOOKED };

struct stand_in {
	char *const *argv;
	bool wait_all;
	struct inherited_signals signals;
	int_vec descriptors; /* those that were inherited */
	pid_vec strangers; /* children that are no part of the workload, such as a >(tee log) */
	struct relay relay;
	pid_t recorder; /* 0 once it has been reaped */
	int socket;
};

/* Forks the command and sees it to its end. */
_Noreturn void stand_in_run(struct stand_in *stand_in);
