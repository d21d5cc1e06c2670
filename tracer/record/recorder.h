/* The thread that takes events from the inbox, through model and resolver, to the writer. */
#pragma once

#include "schema/write/writer.h"
#include "tracer/capture/sources.h"
#include "tracer/module/modules.h"
#include "tracer/record/tally.h"
#include "tracer/workload/outcome.h"

/* All that it points to must outlive the recorder. */
struct recorder_config {
	struct inbox *inbox;
	struct writer *writer;
	const struct symbol_options *symbols;
	const struct source_choice *choice;
	struct run_row *run; /* which the recorder keeps up to date */
	pid_t root;
	bool read_memory; /* of the workload, to tell what it waits for */
	const struct event_exec
		*command; /* or NULL when attaching; only recorder_create reads it */
};

struct recorder;

/* Call it just before the workload is released: it fixes the recording's time zero. */
struct error *recorder_create(const struct recorder_config *config, struct recorder **out);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO_PTR(struct recorder, recorder_destroy)

/*
 * Stores who was running when SIGTERM came, and commits. It waits only for the look, and not for
 * long. It is a last_look_taker, whose context is the recorder.
 */
void recorder_take_last_look(void *context, int64_t signal_ns);

/* Call it as soon as the recording is over. Events wait in the inbox from then on. */
void recorder_stop(struct recorder *recorder);

/*
 * Call it after that, when the sources have stopped too. Stores the rest and commits. If that
 * fails, the recording holds what the last good commit left.
 */
struct error *recorder_finish(struct recorder *recorder, const struct workload_outcome *outcome);

const struct tally *recorder_tally(const struct recorder *recorder);
