/* Keeping the tree right through reused numbers, repeated reports and lost ones. */
#include "tracer/model/lineage.h"

void lineage_end_thread(struct thread *thread, int64_t time_ns)
{
	if (!thread_alive(thread))
		return;
	thread->end_ns = time_ns;
	thread->changed = thread->process->changed = true;
	if (!--thread->process->live_threads)
		thread->process->end_ns = time_ns;
}

void lineage_end_process(struct process *process, int64_t time_ns)
{
	vec_for_each(thread, &process->threads)
		lineage_end_thread(*thread, time_ns);
	process->reaped = true;
	if (process->space)
		address_space_destroy(TAKE_PTR(process->space));
}

static struct thread *add_thread(struct model *model, struct process *process, pid_t tid,
				 int64_t start_ns)
{
	struct thread *thread = process_add_thread(process, ++model->last_thread_id, tid, start_ns);

	process->end_ns = UNKNOWN;
	map_at(&model->by_tid, tid)->pointer = thread;
	return thread;
}

static struct process *add_process(struct model *model, pid_t pid, int64_t start_ns,
				   const struct process *parent)
{
	struct process *process = process_create(++model->last_process_id, pid, start_ns, parent);

	vec_push(&model->processes, process);
	map_at(&model->by_pid, pid)->pointer = process;
	return process;
}

struct thread *lineage_find(const struct model *model, pid_t pid, pid_t tid)
{
	struct thread *thread = map_get(&model->by_tid, tid);

	return thread && thread->process == map_get(&model->by_pid, pid) ? thread : NULL;
}

struct thread *lineage_active(struct model *model, pid_t pid, pid_t tid)
{
	struct process *process = map_get(&model->by_pid, pid);

	if (!process || process->reaped) {
		process = add_process(model, pid, UNKNOWN, NULL);
		process->partial = true;
	}
	return lineage_find(model, pid, tid) ?: add_thread(model, process, tid, UNKNOWN);
}

/* Whether later events of the thread were applied already, as when a stalled CPU delays one. */
static bool has_news_after(const struct thread *thread, int64_t time_ns)
{
	const struct process *process = thread->process;

	return thread->end_ns > time_ns ||
	       (process->execs.count && process->execs.items[0]->start_ns > time_ns);
}

/* Whether a fork is the second report of the one that made `holder`, the task with its tid. */
static bool is_same_birth(const struct model *model, const struct thread *holder,
			  const struct event *event)
{
	const struct process *parent = map_get(&model->by_pid, event->fork.parent_pid);

	if (!holder || holder->process->pid != event->pid)
		return false;
	if (event->fork.found_running || has_news_after(holder, event->time_ns))
		return true;
	if (!thread_alive(holder))
		return false;
	if (event->pid != event->tid)
		return true;
	/* Both sources report a fork before the child has run, but a search may find it later. */
	return holder->process->parent_id == (parent ? parent->id : 0) &&
	       (holder->process->found_running || !holder->process->execs.count);
}

/* The kernel gives the age of a task that was found only to the tick. */
static int64_t birth_ns(const struct event *event, const struct thread *parent)
{
	return MAX(event->fork.found_running ? event->fork.born_ns : event->time_ns,
		   parent ? parent->process->start_ns : UNKNOWN);
}

static struct thread *fork_thread(struct model *model, const struct event *event)
{
	struct thread *parent = lineage_active(model, event->pid, event->fork.parent_tid);
	struct thread *thread = add_thread(model, parent->process, event->tid,
					   birth_ns(event, parent));

	thread->name = xstrdup(parent->name);
	return thread;
}

static struct thread *fork_process(struct model *model, const struct event *event)
{
	const struct event_fork *fork = &event->fork;
	struct process *previous = map_get(&model->by_pid, event->pid);
	struct thread *parent = NULL;

	if (previous)
		lineage_end_process(previous, event->time_ns);
	if (fork->parent_pid && fork->parent_pid != event->pid)
		parent = lineage_active(model, fork->parent_pid, fork->parent_tid);

	struct process *process = add_process(model, event->pid, birth_ns(event, parent),
					      parent ? parent->process : NULL);
	struct thread *thread = add_thread(model, process, event->tid, process->start_ns);

	process->found_running = fork->found_running;
	thread->name = parent ? xstrdup(parent->name) : NULL;
	return thread;
}

struct thread *lineage_fork(struct model *model, const struct event *event)
{
	struct thread *holder = map_get(&model->by_tid, event->tid);

	if (is_same_birth(model, holder, event))
		return holder;
	/* The number is free again, so the exit of a task that still has it was lost. */
	if (thread_alive(holder)) {
		holder->process->partial = true;
		lineage_end_thread(holder, event->time_ns);
	}
	return event->pid == event->tid ? fork_process(model, event) : fork_thread(model, event);
}

void lineage_revive(struct thread *thread)
{
	if (thread_alive(thread))
		return;
	thread->end_ns = thread->process->end_ns = UNKNOWN;
	thread->process->live_threads++;
	thread->process->partial = thread->changed = true;
}

struct thread *lineage_keep_one_thread(struct model *model, struct thread *leader, int64_t time_ns)
{
	struct process *process = leader->process;
	struct thread *caller = leader;

	vec_for_each(thread, &process->threads)
		if (!thread_alive(caller) && thread_alive(*thread))
			caller = *thread;
	lineage_revive(caller);
	vec_for_each(thread, &process->threads)
		if (*thread != caller)
			lineage_end_thread(*thread, time_ns);
	if (caller != leader) {
		map_remove(&model->by_tid, caller->current_tid);
		caller->current_tid = process->pid;
		map_at(&model->by_tid, process->pid)->pointer = caller;
	}
	return caller;
}
