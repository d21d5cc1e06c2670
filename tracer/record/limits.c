/*
 * The kernel tells an unprivileged user how many processes it has killed for lack of memory, but
 * not which. So each kill is matched with the next process that dies of SIGKILL.
 */
#include "tracer/record/limits.h"

#include <sys/wait.h>

#include "base/units.h"

/* A victim frees its memory and is seen to die within this time, or it was outside the tree. */
#define DYING_NS (3 * NS_PER_S)

void limits_update_run(struct limits *limits, struct run_row *run, int64_t now_ns)
{
	struct cgroup_reading reading = cgroup_read(limits->cgroup);

	/* The cgroup may have been removed since the last reading. */
	run->cpu_quota = reading.cpu_quota ?: run->cpu_quota;
	run->throttled_ns = known_or(reading.throttled_ns, run->throttled_ns);
	run->memory_limit_bytes = known_or(reading.memory_limit_bytes, run->memory_limit_bytes);
	run->oom_kills = known_or(reading.oom_kills, run->oom_kills);
	if (now_ns - limits->earlier_ns < DYING_NS)
		return;
	limits->explained_kills = MAX(limits->explained_kills, limits->earlier_kills);
	limits->earlier_kills = known_or(reading.oom_kills, 0);
	limits->earlier_ns = now_ns;
}

int64_t limits_judge_exit(struct limits *limits, int64_t wait_status)
{
	int status = (int)wait_status;

	if (!known(wait_status))
		return UNKNOWN;
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		return false;

	int64_t kills = cgroup_oom_kills(limits->cgroup);

	if (!known(kills))
		return UNKNOWN;
	if (kills <= limits->explained_kills)
		return false;
	limits->explained_kills++;
	return true;
}
