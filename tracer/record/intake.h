/* What each event does to the model and to the recording. */
#pragma once

#include "tracer/evidence/evidence.h"
#include "tracer/record/activity.h"
#include "tracer/record/limits.h"
#include "tracer/record/origins.h"
#include "tracer/record/poller.h"
#include "tracer/record/tally.h"

struct intake {
	/* These three are borrowed. */
	struct run_row *run;
	struct poller *poller;
	struct resolver *resolver;

	struct model model;
	struct namer *namer;
	struct evidence *evidence;
	struct rows rows;
	struct activity activity;
	struct limits limits;
	struct origins origins;
	struct tally tally;
	struct address_space *no_mappings;
	struct dict stored_notes;
	/* After a loss of task records and until a fresh look, a sample's program is in doubt. */
	int64_t doubt_until_ns;
	int64_t attached_ns; /* when attaching was over, or 0 */
};

/* The caller then sets the borrowed fields and `rows`. `root` is the command's process. */
void intake_init(struct intake *intake, pid_t root);
void intake_deinit(struct intake *intake);

/* An event_consumer, whose context is the intake. Events must come in time order. */
void intake_consume(void *context, const struct event *event);

/* Gives the writer all that has changed. No event before `horizon_ns` may be left to consume. */
void intake_flush(struct intake *intake, int64_t horizon_ns);
