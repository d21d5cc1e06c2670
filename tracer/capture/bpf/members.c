/* Following the workload's processes through the forks of the whole machine. */
#include "tracer/capture/bpf/members.h"

#include "tracer/capture/bpf/records.h"

void members_deinit(struct members *members)
{
	free(members->followed);
	vec_deinit(&members->adoptions);
}

void members_adopt(struct members *members, pid_t pid, int64_t time_ns)
{
	vec_push(&members->adoptions, (struct adoption){ pid, time_ns });
}

static bool is_member(const struct members *members, uint32_t pid)
{
	return pid < PID_LIMIT && members->followed[pid / 64] >> pid % 64 & 1;
}

static void set_member(struct members *members, uint32_t pid, bool member)
{
	if (pid < PID_LIMIT && is_member(members, pid) != member)
		members->followed[pid / 64] ^= UINT64_C(1) << pid % 64;
}

/* Forks were lost, so the present is the best that is known. */
static void catch_up(struct members *members)
{
	for (size_t i = 0; i < FOLLOWED_WORDS; i++)
		members->followed[i] = __atomic_load_n(&members->followed_now[i], __ATOMIC_RELAXED);
}

bool members_admit(struct members *members, const struct event *event)
{
	if (!members->followed)
		members->followed = xcalloc(FOLLOWED_WORDS, sizeof(uint64_t));
	while (members->adopted < members->adoptions.count &&
	       members->adoptions.items[members->adopted].time_ns <= event->time_ns)
		set_member(members, members->adoptions.items[members->adopted++].pid, true);
	if (event->type == EVENT_LOST_TASKS)
		catch_up(members);
	if (event->type == EVENT_FORK && event->pid == event->tid)
		set_member(members, event->pid, is_member(members, event->fork.parent_pid));
	return event->type == EVENT_LOST_TASKS || event->type == EVENT_LOST ||
	       is_member(members, event->pid);
}
