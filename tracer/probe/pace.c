/* Setting the period from what rounds cost. */
#include "tracer/probe/pace.h"

/* The period is set so that the probed processes use this many times the CPU that reading does. */
#define WORK_PER_COST 750
#define MIN_PERIOD_NS (10 * NS_PER_MS)
#define MAX_PERIOD_NS (800 * NS_PER_MS)

/*
 * The weights of the latest round in the averages that set the period. The cost starts from zero,
 * so a short recording is read more finely, at the price of about 1 / COST_SMOOTHING more rounds.
 */
#define COST_SMOOTHING (1.0 / 100)
#define CPUS_SMOOTHING (1.0 / 8)

/* A round that costs more than this for each process met cold memory, and the next will not. */
#define MAX_USUAL_COST_NS NS_PER_MS

/* The pause grows to this while scripts use no CPU time at all, as make during a long compile. */
#define ASLEEP_PAUSE_NS (200 * NS_PER_MS)

/*
 * A build compiles each header many times, but runs a script once, for a few seconds. To rank its
 * functions takes hundreds of readings, so each recording may spend this much on reading finely.
 * The period grows from the finest to MIN_PERIOD_NS as it is spent.
 */
#define SCRIPT_ALLOWANCE_NS (150 * NS_PER_MS)
#define FINEST_PERIOD_NS (2 * NS_PER_MS)

/* Scripts that have lately used less than this share of a CPU are only waiting for children. */
#define MIN_SCRIPT_CPUS 0.04
#define RECENT_NS (250 * NS_PER_MS)

struct pace pace_for_compilers(void)
{
	return (struct pace){ false, MIN_PERIOD_NS, MIN_PERIOD_NS, .average_cpus = 1 };
}

struct pace pace_for_scripts(void)
{
	return (struct pace){ true, MIN_PERIOD_NS, MIN_PERIOD_NS, SCRIPT_ALLOWANCE_NS,
			      .average_cpus = 1 };
}

/* A compiler that gives readings and has used no CPU time is waiting for a CPU, and is not idle. */
static bool was_idle(const struct pace *pace, const struct round *round)
{
	if (round->work_ns >= pace->pause_ns / 4)
		return false;
	return pace->is_for_scripts ? pace->recent_cpus < MIN_SCRIPT_CPUS : !round->has_readings;
}

static int64_t idle_pause_ns(const struct pace *pace, const struct round *round)
{
	if (!pace->is_for_scripts || round->work_ns)
		return IDLE_PAUSE_NS;
	return MIN(MAX(pace->pause_ns * 5 / 4, IDLE_PAUSE_NS), ASLEEP_PAUSE_NS);
}

/* The cost changes slowly, so that what a reading costs has no say in the weight of the next. */
static int64_t affordable_period_ns(struct pace *pace, int64_t cost_ns, double cpus)
{
	int64_t longest_ns = pace->is_for_scripts ? MAX_SCRIPT_PERIOD_NS : MAX_PERIOD_NS;

	pace->average_cost_ns += (cost_ns - pace->average_cost_ns) * COST_SMOOTHING;
	pace->average_cpus += (cpus - pace->average_cpus) * CPUS_SMOOTHING;

	double period_ns = pace->average_cost_ns * WORK_PER_COST / pace->average_cpus;

	return MAX(MIN(period_ns, longest_ns), MIN_PERIOD_NS);
}

void pace_adjust(struct pace *pace, const struct round *round)
{
	double cpus = (double)round->work_ns / pace->pause_ns;
	int64_t cost_ns = MIN(round->cost_ns,
			      (int64_t)MAX(round->processes, 1) * MAX_USUAL_COST_NS);

	pace->recent_cpus += (cpus - pace->recent_cpus) *
			     MIN((double)pace->pause_ns / RECENT_NS, 1);
	if (was_idle(pace, round)) {
		pace->pause_ns = round->processes ? idle_pause_ns(pace, round) : pace->period_ns;
	} else if (pace->allowance_ns > 0) {
		pace->pause_ns = MIN_PERIOD_NS - (MIN_PERIOD_NS - FINEST_PERIOD_NS) *
							 pace->allowance_ns / SCRIPT_ALLOWANCE_NS;
		pace->allowance_ns -= cost_ns;
	} else {
		pace->pause_ns = pace->period_ns = affordable_period_ns(pace, cost_ns, cpus);
	}
}
