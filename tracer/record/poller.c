/* Polling procfs for the live processes. */
#include "tracer/record/poller.h"

#include "base/clock.h"
#include "tracer/procfs/procfs.h"

#define PERIOD_NS (90 * NS_PER_MS)

/* With very many processes, polls grow rarer, so as to take this fraction of a CPU at most. */
#define REST_FACTOR 200

/* Under ptrace alone, each process is searched for untraced children once in this many polls. */
#define CHILD_SEARCH_POLLS 3

/* Stamped after the reading, so that a real report of the exit comes first. */
static void post_gone(const struct discovery *discovery, pid_t pid)
{
	inbox_post_now(discovery->inbox, &(struct event){ EVENT_PROCESS_EXIT, pid, pid,
							  .process_exit = PROCESS_EXIT_UNKNOWN });
}

/* When to do again what has cost the thread's CPU time since `cpu_before_ns`. */
static int64_t next_time_ns(int64_t now_ns, int64_t cpu_before_ns)
{
	int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;

	return now_ns + MAX(PERIOD_NS, MIN(cost_ns * REST_FACTOR, NS_PER_S));
}

/* A process that stays blocked may be waiting for a server, unless it is known to wait for its
 * child. */
static bool may_be_client(const struct poller *poller, const struct process *process,
			  int64_t now_ns)
{
	const struct open_wait *wait = waits_of(poller->waits, process);

	return wait && wait->found_ns < now_ns &&
	       (wait->cause.kind != CAUSE_CHILD || process->live_threads > 1) &&
	       process_exec(process);
}

/* Searches the sockets of each possible client once for each exec. */
static void search_for_servers(struct poller *poller, const struct model *model, int64_t now_ns)
{
	int64_t cpu_before_ns = UNKNOWN;

	if (now_ns < poller->next_search_ns)
		return;
	vec_for_each(item, &model->processes) {
		const struct process *process = *item;

		if (!process->live_threads || !may_be_client(poller, process, now_ns))
			continue;

		uint32_t exec_id = process_exec(process)->id;

		if (TAKE(map_at(&poller->searched, process->id)->number, exec_id) == exec_id)
			continue;
		if (!known(cpu_before_ns))
			cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		servers_search(poller->servers, process);
	}
	if (known(cpu_before_ns))
		poller->next_search_ns = next_time_ns(now_ns, cpu_before_ns);
}

static void read_gauges(struct poller *poller, const struct discovery *discovery,
			const struct process *process)
{
	pid_t pid = process->pid;
	int64_t cpu_ns = process_cpu_ns(pid);

	/* Its exit is nearly always on its way. This is for one that was lost. */
	if (!known(cpu_ns)) {
		post_gone(discovery, pid);
		return;
	}
	waits_note_cpu(poller->waits, process, cpu_ns, discovery->time_ns);
	if (cpu_ns != process->gauge_cpu_ns)
		inbox_post(discovery->inbox,
			   &(struct event){ EVENT_GAUGE, pid, pid, discovery->time_ns,
					    .gauge = { cpu_ns, procfs_rss_bytes(pid) } });
}

/* Describes the process, and those of its descendants that the model does not know. */
static void search_below(const struct discovery *discovery, const struct model *model, pid_t root)
{
	AUTO_VEC pid_vec found = {};
	AUTO_VEC pid_vec children = {};

	if (!discover_process(discovery, root, 0)) {
		post_gone(discovery, root);
		return;
	}
	vec_push(&found, root);
	while (found.count) {
		pid_t parent = vec_pop(&found);

		procfs_children(parent, &children);
		vec_for_each(child, &children)
			if (!model_live_process(model, *child) &&
			    discover_process(discovery, *child, parent))
				vec_push(&found, *child);
	}
}

/* A child that has a tracer is only waiting for its fork to be taken from the inbox. */
static void find_untraced_children(const struct discovery *discovery, const struct model *model,
				   pid_t parent)
{
	AUTO_VEC pid_vec children = {};
	struct proc_status status;

	procfs_children(parent, &children);
	vec_for_each(child, &children)
		if (!model_live_process(model, *child) && procfs_status(*child, &status) &&
		    !status.tracer_tid && discover_process(discovery, *child, parent))
			inbox_post(discovery->inbox,
				   &(struct event){ EVENT_PARTIAL, *child, *child,
						    discovery->time_ns, .unwatched = true });
}

void poller_deinit(struct poller *poller)
{
	servers_destroy(poller->servers);
	waits_destroy(poller->waits);
	map_deinit(&poller->searched);
}

void poller_forget_process(struct poller *poller, const struct process *process)
{
	map_remove(&poller->searched, process->id);
	waits_forget_process(poller->waits, process);
}

int64_t poller_poll(struct poller *poller, const struct model *model)
{
	struct discovery discovery = { poller->inbox, poller->resync ? poller->pins : NULL,
				       clock_now_ns() };
	int64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (discovery.time_ns < poller->next_ns && !poller->resync)
		return UNKNOWN;
	vec_for_each(item, &model->processes) {
		struct process *process = *item;
		pid_t pid = process->pid;

		if (!process->live_threads)
			continue;
		if (poller->resync && poller->perf_alone)
			process->partial = process->changed = true;
		if (poller->resync || process->unwatched)
			search_below(&discovery, model, pid);
		else if (poller->ptrace_alone &&
			 !((poller->polls + process->id) % CHILD_SEARCH_POLLS))
			find_untraced_children(&discovery, model, pid);
		read_gauges(poller, &discovery, process);
	}
	poller->resync = false;
	poller->polls++;
	poller->next_ns = next_time_ns(discovery.time_ns, cpu_before_ns);

	/* These two limit their own cost, so that a dear search does not put off the next poll. */
	waits_look(poller->waits, discovery.time_ns);
	search_for_servers(poller, model, discovery.time_ns);
	return discovery.time_ns;
}

void poller_stop(struct poller *poller, const struct model *model)
{
	struct discovery discovery = { poller->inbox, NULL, clock_now_ns() };

	vec_for_each(process, &model->processes) {
		if ((*process)->live_threads)
			discover_usage(&discovery, (*process)->pid, false);
		poller->newest_read = MAX(poller->newest_read, (*process)->id);
	}
}

void poller_finish(struct poller *poller, const struct model *model)
{
	struct discovery discovery = { poller->inbox, NULL, clock_now_ns() };

	vec_for_each(process, &model->processes) {
		pid_t pid = (*process)->pid;

		if (!(*process)->live_threads)
			continue;
		if (!discover_process(&discovery, pid, 0))
			post_gone(&discovery, pid);
		else if ((*process)->id > poller->newest_read)
			discover_usage(&discovery, pid, false);
	}
}
