/* Running a probe on a process, and trying again when a walk is torn. */
#pragma once

#include "tracer/probe/make_verdict.h"
#include "tracer/probe/probe.h"

/* It serves any number of processes, one at a time. A zeroed one is ready. */
struct reader {
	struct memory memory; /* `failed` tells how the last call ended */
	struct map symbol_cache;
	struct text reading;
	struct make_verdicts verdicts;
};

void reader_deinit(struct reader *reader);

/* Leaves `state` NULL if the memory could not be read. Otherwise close it, even after an error. */
struct error *reader_open(struct reader *reader, const struct probe *probe,
			  struct probed_process *process, void **state);

/*
 * Replaces `reading` by one of the thread, or of the whole process if `thread` is NULL. It has no
 * frames if every walk failed.
 */
struct error *reader_read(struct reader *reader, const struct probe *probe, void *state,
			  const struct probed_thread *thread, struct reading_times times);

/* Names the process that the calls above read. */
void reader_turn_to(struct reader *reader, pid_t pid);

/* The same, for a process that may fork while the probe reads it. */
void reader_turn_to_running(struct reader *reader, const struct probe *probe, pid_t pid);
