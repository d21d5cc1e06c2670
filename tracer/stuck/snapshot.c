/* Taking a snapshot of a tree of processes. */
#include "tracer/stuck/snapshot.h"

#include "base/clock.h"
#include "base/escape.h"
#include "tracer/stuck/memory.h"
#include "tracer/wait/command_line.h"

static void add_thread(struct process_snapshot *process, pid_t tid)
{
	struct proc_status status;
	struct proc_stat stat;

	if (!procfs_stat(process->pid, tid, &stat) || strchr("ZX", stat.state))
		return;

	struct thread_snapshot thread = {
		.tid = tid,
		.inner_tid = procfs_status(tid, &status) ? status.inner_tid : tid,
		.name = xstrdup(stat.name),
		.state = stat.state,
		.cpu_ns = (stat.user_ticks + stat.sys_ticks) * (NS_PER_S / sysconf(_SC_CLK_TCK)),
		.stack_bytes = UNKNOWN,
	};

	vec_push(&process->threads, thread);
}

/* Once the main thread has exited, only the others still have the process's memory. */
static void read_command(struct process_snapshot *process)
{
	AUTO_TEXT struct text argv = {}, quoted = {};

	if (!process->threads.count ||
	    !procfs_read(&argv, process->threads.items->tid, "cmdline") || !argv.count)
		return;
	escape_shell_command(&quoted, argv.items, argv.count);
	process->cmdline = text_take(&quoted);
	process->short_cmdline = command_line_abridge(argv.items, argv.count);
}

static bool read_process(pid_t pid, uint32_t depth, struct peers *peers,
			 struct process_snapshot *process)
{
	int64_t read_bytes;
	AUTO_VEC pid_vec tids = {};
	struct proc_stat stat;

	if (!procfs_stat(pid, pid, &stat))
		return false;
	*process = (struct process_snapshot){
		.pid = pid,
		.parent_pid = (pid_t)stat.parent_pid,
		.start_ticks = stat.start_ticks,
		.depth = depth,
		.name = xstrdup(stat.name),
		.cpu_ns = process_cpu_ns(pid),
		.io_bytes = UNKNOWN,
		.written_bytes = UNKNOWN,
		.reaped_faults = stat.reaped_faults,
	};
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		add_thread(process, *tid);

	read_command(process);
	if (procfs_io(pid, &read_bytes, &process->written_bytes))
		process->io_bytes = known_sum(read_bytes, process->written_bytes);
	memory_measure(process);
	vec_for_each(thread, &process->threads)
		wait_read(process, thread, peers);
	return true;
}

void snapshot_take(struct snapshot *snapshot, const pid_vec *roots)
{
	struct pending {
		pid_t pid;
		uint32_t depth;
	};
	AUTO_VEC VEC(struct pending) pending = {};
	AUTO_VEC pid_vec children = {};
	AUTO(peers_deinit) struct peers peers = {};

	snapshot->time_ns = clock_now_ns();
	for (size_t i = roots->count; i--;)
		vec_push(&pending, (struct pending){ roots->items[i] });
	while (pending.count) {
		struct pending next = vec_pop(&pending);
		struct process_snapshot process;

		/* The watcher may be in the tree, and a process that is reparented is met twice. */
		if (next.pid == getpid() || snapshot_find(snapshot, next.pid) ||
		    !read_process(next.pid, next.depth, &peers, &process))
			continue;
		snapshot_add(snapshot, &process);
		procfs_children(next.pid, &children);
		while (children.count)
			vec_push(&pending, (struct pending){ vec_pop(&children), next.depth + 1 });
	}
}

void snapshot_deinit(struct snapshot *snapshot)
{
	vec_for_each(process, &snapshot->processes) {
		vec_for_each(thread, &process->threads) {
			free(thread->name);
			wait_deinit(&thread->wait);
		}
		vec_deinit(&process->threads);
		free(process->name);
		free(process->cmdline);
		free(process->short_cmdline);
	}
	vec_deinit(&snapshot->processes);
	map_deinit(&snapshot->index_by_pid);
	free(snapshot->log_line);
}

void snapshot_add(struct snapshot *snapshot, const struct process_snapshot *process)
{
	map_at(&snapshot->index_by_pid, process->pid)->number = (int64_t)snapshot->processes.count;
	vec_push(&snapshot->processes, *process);
}

const struct process_snapshot *snapshot_find(const struct snapshot *snapshot, pid_t pid)
{
	const union map_value *index = map_find(&snapshot->index_by_pid, pid);

	return index ? &snapshot->processes.items[index->number] : NULL;
}

const struct thread_snapshot *snapshot_find_thread(const struct process_snapshot *process,
						   pid_t tid)
{
	vec_for_each(thread, &process->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

int64_t snapshot_stack_bytes(const struct process_snapshot *process)
{
	int64_t largest = UNKNOWN;

	vec_for_each(thread, &process->threads)
		largest = MAX(largest, thread->stack_bytes);
	return largest;
}
