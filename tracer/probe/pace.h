/* How long the prober pauses between two rounds over a group of processes. */
#pragma once

#include "base/units.h"

/* The pause while no watched process is at work. */
#define IDLE_PAUSE_NS (40 * NS_PER_MS)

/* The longest that a new or busy script goes unread, so that one of half a second is not missed. */
#define MAX_SCRIPT_PERIOD_NS (100 * NS_PER_MS)

/* What a round found, and what it cost. */
struct round {
	int64_t cost_ns; /* the prober's own CPU time */
	int64_t work_ns; /* that which the processes have used since the round before */
	size_t processes; /* that are still watched */
	bool has_readings; /* one of those has given a reading, in this round or before */
};

struct pace {
	bool is_for_scripts;
	int64_t pause_ns; /* before the next round: the period, except after an idle round */
	int64_t period_ns;
	int64_t allowance_ns; /* what rounds may still cost before the period starts to grow */
	double average_cost_ns; /* of a round */
	double average_cpus; /* that the processes keep busy */
	double recent_cpus; /* the same over a short time, with idle rounds */
};

struct pace pace_for_compilers(void);
struct pace pace_for_scripts(void);

/* Sets the next pause. */
void pace_adjust(struct pace *pace, const struct round *round);
