/*
 * Recognising a job that runs the same commands again and again, and does nothing else. To a
 * snapshot that looks like work, so this listens to the recorder's execs as well.
 */
#pragma once

#include "tracer/events/inbox.h"
#include "tracer/stuck/verdict.h"

/* Since the last sign of other work: a new command, output, or a process that got further. */
struct loop_state {
	int64_t intervals; /* between looks */
	int64_t since_ns;
	int64_t longest_pause; /* the most intervals in a row in which nothing was repeated */
	bool turning; /* commands have come round often enough, and did in the last interval too */
};

struct loop;

/* Call it before the command runs, so that `root` has the job's own standard output. */
struct loop *loop_create(struct inbox *inbox, pid_t root);
void loop_destroy(struct loop *loop);

/* Call it with each new diagnosis. */
struct loop_state loop_look(struct loop *loop, const struct diagnosis *diagnosis);

/* Makes the diagnosis that of the loop. It is valid until the next loop_look. */
void loop_take_over(struct loop *loop, struct diagnosis *diagnosis);

/* Call these around what the recorder itself prints, which is no output of the job's. */
void loop_pause(struct loop *loop, const struct snapshot *snapshot);
void loop_resume(struct loop *loop, const struct snapshot *snapshot);
