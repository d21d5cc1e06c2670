/* The few totals that the closing summary shows, kept as processes retire. Starts zeroed. */
#pragma once

#include "base/dict.h"
#include "schema/coverage.h"
#include "tracer/model/process.h"

struct tally {
	struct coverage coverage;
	int64_t cpu_ns;
	int64_t readings; /* by probes, of what a process was working on */
	struct dict tool_cpu_ns;
	int64_t survivors;
	string_vec first_survivors; /* "tool (pid)" */
	struct dict notes; /* the messages that are still to be shown */
	char *diagnosis; /* the first line of the last note of the kind NOTE_STUCK, or NULL */
};

void tally_add_process(struct tally *tally, const struct process *process);
void tally_deinit(struct tally *tally);
