/* The figures of a process and its threads. */
#include "tracer/model/process.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/units.h"

#define EXEC_REPORT_DELAY_NS (500 * NS_PER_MS)

struct process *process_create(uint32_t id, pid_t pid, int64_t start_ns,
			       const struct process *parent)
{
	struct process *process = NEW(struct process);

	*process = (struct process){
		.id = id,
		.pid = pid,
		.start_ns = start_ns,
		.end_ns = UNKNOWN,
		.changed = true,
		.space = parent && parent->space ? address_space_copy(parent->space) :
						   address_space_create(),
		.usage = PROCESS_EXIT_UNKNOWN,
		.flushed = THREAD_EXIT_UNKNOWN,
		.gauge_cpu_ns = UNKNOWN,
		.max_rss_bytes = UNKNOWN,
		.oom_killed = UNKNOWN,
	};
	if (parent) {
		process->parent_id = parent->id;
		process->parent_pid = parent->pid;
		process->depth = parent->depth + 1;
		process->partial = parent->partial;
		process->unwatched = parent->unwatched;
		process->inherited = exec_share(process_exec(parent));
		origin_inherit(process, parent);
	}
	return process;
}

void process_destroy(struct process *process)
{
	vec_for_each(thread, &process->threads)
		thread_retire(*thread);
	vec_for_each(exec, &process->execs)
		exec_release(*exec);
	exec_release(process->inherited);
	if (process->space)
		address_space_destroy(process->space);
	vec_deinit(&process->threads);
	vec_deinit(&process->execs);
	vec_deinit(&process->counters);
	origin_forget(process);
	free(process);
}

struct thread *process_add_thread(struct process *process, uint32_t id, pid_t tid, int64_t start_ns)
{
	struct thread *thread = NEW(struct thread);

	*thread = (struct thread){
		.id = id,
		.tid = tid,
		.current_tid = tid,
		.process = process,
		.start_ns = start_ns,
		.end_ns = UNKNOWN,
		.usage = THREAD_EXIT_UNKNOWN,
		.counted_cpu_ns = UNKNOWN,
		.changed = true,
	};
	vec_push(&process->threads, thread);
	process->live_threads++;
	process->all_threads++;
	return thread;
}

void thread_add_count(struct thread *thread, const struct event_counter *count)
{
	vec_for_each(sum, &thread->counters) {
		if (!strcmp(sum->name, count->name)) {
			sum->value += count->value;
			sum->running_ns += count->running_ns;
			sum->enabled_ns = MAX(sum->enabled_ns, count->enabled_ns);
			return;
		}
	}
	vec_push(&thread->counters, *count);
}

static void add_counter(struct process *process, const struct event_counter *count)
{
	/* The clocks of the per-CPU events differ a little even when nothing was multiplexed. */
	bool scaled = count->running_ns < count->enabled_ns - count->enabled_ns / 50;
	int64_t value = count->value;

	if (scaled && !count->running_ns)
		value = UNKNOWN;
	else if (scaled)
		value = llround((double)value * (double)count->enabled_ns /
				(double)count->running_ns);
	vec_for_each(total, &process->counters) {
		if (!strcmp(total->name, count->name)) {
			total->value = known_sum(total->value, value);
			total->scaled |= scaled;
			return;
		}
	}
	vec_push(&process->counters, (struct counter_total){ count->name, value, scaled });
}

bool process_awaits_exec_report(const struct process *process, int64_t now_ns)
{
	const struct exec *first = process->execs.count ? process->execs.items[0] : NULL;

	return first && first->found_running && now_ns - EXEC_REPORT_DELAY_NS < first->read_ns;
}

bool process_was_terminated(const struct process *process)
{
	int status = (int)known_or(process->usage.wait_status, 0);

	return WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
}

bool process_is_partial(const struct process *process)
{
	vec_for_each(exec, &process->execs)
		if (!(*exec)->described)
			return true;
	return process->partial;
}

static int64_t since(int64_t figure, int64_t baseline)
{
	return known(figure) ? MAX(figure - known_or(baseline, 0), 0) : UNKNOWN;
}

struct event_thread_exit thread_totals(const struct thread *thread)
{
	const struct event_thread_exit *usage = &thread->usage, *baseline = &thread->baseline;

	return (struct event_thread_exit){
		.cpu_ns = known_or(since(usage->cpu_ns, baseline->cpu_ns), thread->counted_cpu_ns),
		.queued_ns = since(usage->queued_ns, baseline->queued_ns),
		.read_bytes = since(usage->read_bytes, baseline->read_bytes),
		.write_bytes = since(usage->write_bytes, baseline->write_bytes),
		.max_rss_bytes = usage->max_rss_bytes,
	};
}

static void add_thread(struct event_thread_exit *sum, const struct thread *thread)
{
	struct event_thread_exit totals = thread_totals(thread);

	sum->cpu_ns = known_sum(sum->cpu_ns, totals.cpu_ns);
	sum->queued_ns = known_sum(sum->queued_ns, totals.queued_ns);
	sum->read_bytes = known_sum(sum->read_bytes, totals.read_bytes);
	sum->write_bytes = known_sum(sum->write_bytes, totals.write_bytes);
}

void thread_retire(struct thread *thread)
{
	add_thread(&thread->process->flushed, thread);
	vec_for_each(count, &thread->counters)
		add_counter(thread->process, count);
	vec_deinit(&thread->counters);
	free(thread->name);
	free(thread);
}

struct event_thread_exit process_totals(const struct process *process)
{
	struct event_thread_exit sum = process->flushed;
	int64_t read_ns = MAX(process->usage.cpu_ns, process->gauge_cpu_ns);

	vec_for_each(thread, &process->threads)
		add_thread(&sum, *thread);
	/* None of these can be too high, and the kernel's total at the end is the highest. */
	sum.cpu_ns = MAX(sum.cpu_ns, since(read_ns, process->baseline.cpu_ns));
	sum.max_rss_bytes = process->max_rss_bytes;
	return sum;
}

/* The CPU time that the process had used when a part began. */
static int64_t part_start_ns(const struct process *process, int64_t cpu_ns, size_t part)
{
	/* With no exec before it, the first exec also takes what led up to it. */
	if (!part || (part == 1 && !process->inherited && process->execs.count))
		return 0;
	if (part > process->execs.count)
		return cpu_ns;
	return MIN(since(process->execs.items[part - 1]->cpu_before_ns, process->baseline.cpu_ns),
		   cpu_ns);
}

struct cpu_time process_cpu_part(const struct process *process, int64_t cpu_ns, size_t part)
{
	if (!known(cpu_ns))
		return (struct cpu_time){ UNKNOWN, UNKNOWN };

	int64_t from_ns = part == ALL_PARTS ? 0 : part_start_ns(process, cpu_ns, part);
	int64_t to_ns = part == ALL_PARTS ? cpu_ns : part_start_ns(process, cpu_ns, part + 1);
	int64_t user = since(process->usage.user_ticks, process->baseline.user_ticks);
	int64_t sys = since(process->usage.sys_ticks, process->baseline.sys_ticks);

	if (!known(user) || !known(sys))
		return (struct cpu_time){ to_ns - from_ns, UNKNOWN };

	/* As in getrusage, a process that no tick found in the kernel was all in user mode. */
	double share = sys ? (double)user / ((double)user + (double)sys) : 1;

	return (struct cpu_time){ to_ns - from_ns, llround((double)to_ns * share) -
							   llround((double)from_ns * share) };
}
