/* What each event does to the processes and threads. */
#include "tracer/model/lineage.h"

static void rename_thread(struct thread *thread, const char *name)
{
	free(thread->name);
	thread->name = xstrdup(name);
	thread->changed = true;
}

/* The CPU time at an exec, as well as it is known, and never less than at the one before. */
static int64_t cpu_at_exec(const struct process *process, size_t earlier_execs, int64_t told_ns)
{
	int64_t floor_ns = earlier_execs ? process->execs.items[earlier_execs - 1]->cpu_before_ns :
					   0;

	return MAX(floor_ns, known_or(told_ns, process->gauge_cpu_ns));
}

static struct thread *begin_exec(struct model *model, struct thread *leader, int64_t time_ns,
				 const char *short_name)
{
	struct process *process = leader->process;
	int64_t cpu_ns = cpu_at_exec(process, process->execs.count, UNKNOWN);

	vec_push(&process->execs, exec_create(++model->last_exec_id, time_ns, cpu_ns, short_name));
	address_space_destroy(process->space);
	process->space = address_space_create();
	process->max_rss_bytes = UNKNOWN;

	struct thread *caller = lineage_keep_one_thread(model, leader, time_ns);

	if (short_name)
		rename_thread(caller, short_name);
	return caller;
}

static bool same_arguments(const struct exec *exec, const struct event_exec *told)
{
	return exec->argv_raw && exec->argv_size == told->argv_size &&
	       !memcmp(exec->argv_raw, told->argv_raw, told->argv_size);
}

/* Whether a process that was found running is known to run that program already. */
static bool runs_already(const struct process *process, const struct event_exec *found)
{
	const struct exec *exec = process_exec(process);

	if (!exec || !exec->described)
		return false;
	if (exec->exe && found->exe && strcmp(exec->exe, found->exe))
		return false;
	/* A program may rewrite its arguments, so after an exec only another binary counts. */
	return process->execs.count || same_arguments(exec, found);
}

/* Whether this is the report of an exec whose result was found in procfs a moment before. */
static bool repeats_found_exec(const struct process *process, const struct event *event)
{
	return process_awaits_exec_report(process, event->time_ns) &&
	       same_arguments(process->execs.items[0], &event->exec);
}

/* Whether the only exec that is known of a process was read from procfs after this time. */
static bool found_after(const struct process *process, int64_t time_ns)
{
	return process->execs.count == 1 && process->execs.items[0]->found_running &&
	       process->execs.items[0]->read_ns > time_ns;
}

static struct thread *apply_exec(struct model *model, struct thread *thread,
				 const struct event *event)
{
	const struct event_exec *told = &event->exec;
	struct process *process = thread->process;
	bool begun = process->execs.count && !vec_last(&process->execs)->described;

	if (told->found_running && runs_already(process, told))
		return thread;
	if (process->execs.count == 1u + begun && repeats_found_exec(process, event)) {
		if (!begun)
			return thread;
		exec_release(process->execs.items[0]);
		vec_splice(&process->execs, 0, 1, 0);
	}
	if (!begun) {
		bool from_birth = told->found_running && !process->execs.count;

		thread = begin_exec(model, thread,
				    from_birth ? known_or(process->start_ns, event->time_ns) :
						 event->time_ns,
				    NULL);
	} else if (!told->found_running) {
		lineage_revive(thread);
	}

	size_t earlier = process->execs.count - 1;
	struct exec *exec = process->execs.items[earlier];

	exec->cpu_before_ns = cpu_at_exec(process, earlier, told->cpu_ns);
	exec_describe(exec, told, earlier ? process->execs.items[earlier - 1] : process->inherited);
	return thread;
}

static void apply_map(struct process *process, const struct mapped_file *mapping)
{
	if (process->execs.count)
		exec_note_mapping(vec_last(&process->execs), mapping->path);
	address_space_map(process->space, mapping);
}

static void update_thread_usage(struct thread *thread, const struct event_thread_exit *told)
{
	struct event_thread_exit *usage = &thread->usage;

	usage->cpu_ns = known_or(told->cpu_ns, usage->cpu_ns);
	usage->queued_ns = known_or(told->queued_ns, usage->queued_ns);
	usage->read_bytes = known_or(told->read_bytes, usage->read_bytes);
	usage->write_bytes = known_or(told->write_bytes, usage->write_bytes);
	thread->process->max_rss_bytes = MAX(thread->process->max_rss_bytes, told->max_rss_bytes);
	thread->changed = true;
}

static void update_process_usage(struct process *process, const struct event_process_exit *told)
{
	struct event_process_exit *usage = &process->usage;

	usage->wait_status = known_or(told->wait_status, usage->wait_status);
	process->held_ns = MAX(process->held_ns, told->held_ns);
	usage->cpu_ns = MAX(told->cpu_ns, usage->cpu_ns);
	usage->user_ticks = known_or(told->user_ticks, usage->user_ticks);
	usage->sys_ticks = known_or(told->sys_ticks, usage->sys_ticks);
}

static void apply_process_exit(struct process *process, const struct event *event)
{
	/* With no figures, it was only found to be gone. */
	bool seen = known(event->process_exit.cpu_ns), first = !process->reaped;

	update_process_usage(process, &event->process_exit);
	process->partial |= process->live_threads && !seen;
	lineage_end_process(process, event->time_ns);
	/* This is later than the last thread's exit, by the time it takes to free the memory. */
	if (seen && first)
		process->end_ns = event->time_ns;
}

/* Events about a whole process, which are ignored if it is not known. */
static struct thread *apply_to_process(struct process *process, const struct event *event)
{
	if (!process)
		return NULL;
	process->changed = true;
	if (event->type == EVENT_PROCESS_EXIT) {
		apply_process_exit(process, event);
		return NULL;
	}
	/* A reading that comes after the end may be of another process that has the pid now. */
	if (!process->live_threads)
		return NULL;
	process->gauge_cpu_ns = MAX(process->gauge_cpu_ns, event->gauge.cpu_ns);
	process->held_ns = MAX(process->held_ns, event->gauge.held_ns);
	return process->threads.items[0];
}

/* Figures about a thread, which are likewise ignored if it is not known. */
static struct thread *apply_figures(struct thread *thread, const struct event *event)
{
	if (!thread)
		return NULL;
	if (event->type == EVENT_THREAD_EXIT) {
		update_thread_usage(thread, &event->thread_exit);
		lineage_end_thread(thread, event->time_ns);
	} else if (event->type == EVENT_COUNTER) {
		thread_add_count(thread, &event->counter);
	} else if (event->type == EVENT_CPU_TIME) {
		thread->counted_cpu_ns = known_sum(thread->counted_cpu_ns, event->cpu_ns);
		thread->changed = true;
	} else if (event->usage.baseline) {
		thread->baseline = event->usage.thread;
		thread->process->baseline = event->usage.process;
	} else if (thread_alive(thread)) {
		update_thread_usage(thread, &event->usage.thread);
		update_process_usage(thread->process, &event->usage.process);
	}
	thread->process->changed = true;
	return thread;
}

static struct thread *apply_activity(struct model *model, struct thread *thread,
				     const struct event *event)
{
	struct process *process = thread->process;

	process->changed = true;
	switch (event->type) {
	case EVENT_EXEC_BEGIN:
		if (found_after(process, event->time_ns))
			break;
		return begin_exec(model, thread, event->time_ns, event->name);
	case EVENT_EXEC:
		return apply_exec(model, thread, event);
	case EVENT_RENAME:
		rename_thread(thread, event->name);
		break;
	case EVENT_MAP:
		apply_map(process, &event->map);
		break;
	case EVENT_SAMPLE:
		process->samples++;
		break;
	case EVENT_PARTIAL:
		if (!process->live_threads)
			lineage_revive(thread);
		process->partial = true;
		process->unwatched |= event->unwatched;
		break;
	default:
		break;
	}
	return thread;
}

struct thread *model_apply(struct model *model, const struct event *event)
{
	struct thread *thread = lineage_find(model, event->pid, event->tid);

	switch (event->type) {
	case EVENT_LOST:
	case EVENT_LOST_TASKS:
	case EVENT_NOTE:
	case EVENT_READING:
	case EVENT_FACTS:
		return NULL;
	case EVENT_FORK:
		thread = lineage_fork(model, event);
		thread->process->changed = true;
		return thread;
	case EVENT_PROCESS_EXIT:
	case EVENT_GAUGE:
		return apply_to_process(map_get(&model->by_pid, event->pid), event);
	case EVENT_THREAD_EXIT:
	case EVENT_USAGE:
	case EVENT_COUNTER:
	case EVENT_CPU_TIME:
		return apply_figures(thread, event);
	case EVENT_ORIGIN:
		origin_apply(map_get(&model->by_pid, event->pid), &event->origin);
		return NULL;
	case EVENT_RENAME:
		/* A name alone is no reason to add a process. */
		if (!map_get(&model->by_pid, event->pid))
			return NULL;
		break;
	case EVENT_RESUME:
		return thread;
	case EVENT_SAMPLE:
	case EVENT_BLOCK:
		/* A task's last instructions may be sampled after a capture reported its end. */
		if (thread && thread->process->reaped)
			return apply_activity(model, thread, event);
		break;
	default:
		break;
	}
	return apply_activity(model, lineage_active(model, event->pid, event->tid), event);
}
