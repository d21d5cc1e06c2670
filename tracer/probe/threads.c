/* The CPU time and state of each thread, from procfs. */
#include "tracer/probe/threads.h"

#include "base/units.h"
#include "tracer/procfs/procfs.h"

/* Any more get no readings. */
#define MAX_THREADS 1024

bool probed_thread_identify(struct probed_thread *thread, pid_t pid, pid_t tid)
{
	struct proc_status status;

	if (!procfs_status(tid, &status))
		return false;
	thread->inner_tid = status.inner_tid;
	thread->is_first = tid == pid;
	return true;
}

/* `stat` counts in ticks, which are far longer than the shortest period. */
static int64_t cpu_time_ns(pid_t tid, const struct proc_stat *stat, int64_t process_ns)
{
	int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	int64_t rounded_ns = (stat->user_ticks + stat->sys_ticks) * tick_ns;
	struct proc_schedule schedule;

	if (stat->threads == 1 && process_ns - rounded_ns < 2 * tick_ns)
		return process_ns; /* no other thread has run */
	return procfs_schedule(tid, &schedule) ? MAX(schedule.cpu_ns, rounded_ns) : rounded_ns;
}

/* Most threads of a process that has many are asleep, and `schedstat` is the cheaper to read. */
static bool has_slept(const struct thread_clock *clock)
{
	struct proc_schedule schedule;

	return clock->cpu_ns && procfs_schedule(clock->tid, &schedule) &&
	       schedule.cpu_ns == clock->cpu_ns;
}

/* Returns the number of threads in the process, or 0 if this one has ended. */
static int64_t look_at(struct thread_clock *clock, pid_t pid, int64_t process_ns,
		       struct reading_times round)
{
	bool is_new = !clock->thread.inner_tid;
	struct proc_stat stat;

	clock->has_ended = !procfs_stat(pid, clock->tid, &stat) ||
			   (is_new && !probed_thread_identify(&clock->thread, pid, clock->tid));
	if (clock->has_ended)
		return 0;

	int64_t cpu_ns = MAX(cpu_time_ns(clock->tid, &stat, process_ns), clock->cpu_ns);

	clock->unread_ns += is_new ? MIN(cpu_ns, round.cpu_ns) : cpu_ns - clock->cpu_ns;
	clock->cpu_ns = cpu_ns;
	clock->thread.is_running = stat.state == 'R';
	if (is_new)
		clock->read_ns = round.time_ns - round.wall_ns;
	return stat.threads;
}

static void remove_ended(thread_clock_vec *clocks)
{
	size_t kept = 0;

	vec_for_each(clock, clocks)
		if (!clock->has_ended)
			clocks->items[kept++] = *clock;
	clocks->count = kept;
}

static void add_new_threads(thread_clock_vec *clocks, pid_t pid)
{
	AUTO(map_deinit) struct map known_tids = {};
	AUTO_VEC pid_vec tids = {};

	vec_for_each(clock, clocks)
		map_at(&known_tids, clock->tid);
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		if (!map_find(&known_tids, *tid) && clocks->count < MAX_THREADS)
			vec_push(clocks, (struct thread_clock){ *tid });
}

void thread_clocks_update(thread_clock_vec *clocks, pid_t pid, int64_t cpu_ns,
			  struct reading_times round)
{
	int64_t threads = 0;

	if (!clocks->count)
		vec_push(clocks, (struct thread_clock){ pid });
	vec_for_each(clock, clocks)
		if (clocks->count > 1 && has_slept(clock))
			clock->thread.is_running = false;
		else
			threads = look_at(clock, pid, cpu_ns, round) ?: threads;
	remove_ended(clocks);

	size_t old_count = clocks->count;

	if (!threads || threads > (int64_t)old_count)
		add_new_threads(clocks, pid);
	for (size_t i = old_count; i < clocks->count; i++)
		look_at(&clocks->items[i], pid, cpu_ns, round);
	remove_ended(clocks);
}

bool thread_clock_take(struct thread_clock *clock, int64_t now_ns, struct reading_times *times)
{
	if (!clock->thread.is_running || !clock->unread_ns)
		return false;
	*times = (struct reading_times){ now_ns, TAKE(clock->unread_ns, 0),
					 now_ns - TAKE(clock->read_ns, now_ns) };
	return true;
}
