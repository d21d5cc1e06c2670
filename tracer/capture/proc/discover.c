/* Describing running processes from procfs. */
#include "tracer/capture/proc/discover.h"

#include "base/clock.h"
#include "tracer/module/file.h"
#include "tracer/procfs/procfs.h"

/* From the kernel's sched.h, to which proc(5) refers. */
#define PF_EXITING 0x4
#define PF_FORKNOEXEC 0x40

int64_t discover_birth_ns(pid_t pid, pid_t tid)
{
	struct proc_stat stat;

	return procfs_stat(pid, tid, &stat) ? procfs_birth_ns(stat.start_ticks) : UNKNOWN;
}

static bool has_ended(const struct proc_stat *stat)
{
	return stat->state == 'Z' || stat->flags & PF_EXITING;
}

static void post(const struct discovery *discovery, pid_t pid, pid_t tid, struct event event)
{
	event.pid = pid;
	event.tid = tid;
	event.time_ns = discovery->time_ns;
	inbox_post(discovery->inbox, &event);
}

static void post_birth(const struct discovery *discovery, pid_t pid, pid_t parent_pid,
		       const struct proc_stat *stat)
{
	post(discovery, pid, (pid_t)stat->pid,
	     (struct event){ EVENT_FORK,
			     .fork = { parent_pid, parent_pid, procfs_birth_ns(stat->start_ticks),
				       .found_running = true } });
}

struct mapping_context {
	const struct discovery *discovery;
	pid_t pid;
};

static void post_mapping(void *context, const struct mapped_file *mapping)
{
	const struct mapping_context *of = context;
	struct event event = { EVENT_MAP, .map = *mapping };

	event.map.pinned = file_pins_open(of->discovery->pins, of->pid, mapping);
	post(of->discovery, of->pid, of->pid, event);
}

/* Whether it has only forked, and still has the command line of a parent that is known. */
static bool runs_as_parent(const struct proc_stat *stat, pid_t parent_pid,
			   const struct event_exec *exec)
{
	AUTO_TEXT struct text argv = {};

	return parent_pid && stat->flags & PF_FORKNOEXEC &&
	       procfs_read(&argv, parent_pid, "cmdline") && argv.count == exec->argv_size &&
	       !memcmp(argv.items, exec->argv_raw, argv.count);
}

/* procfs shows the memory of a process through any of its threads that still lives. */
static void post_program(const struct discovery *discovery, pid_t pid, pid_t parent_pid,
			 const struct proc_stat *live)
{
	int64_t read_ns = clock_now_ns();
	AUTO_FREE struct event *exec = procfs_read_exec((pid_t)live->pid, true);

	if (exec && !(live->pid == pid && runs_as_parent(live, parent_pid, &exec->exec))) {
		exec->exec.found_running = true;
		exec->exec.read_ns = read_ns;
		/* The name tells a script from its interpreter, unless it was changed. */
		if (live->pid == pid && memmem(exec->exec.argv_raw, exec->exec.argv_size,
					       live->name, strlen(live->name)))
			exec->exec.filename = live->name;
		post(discovery, pid, pid, *exec);
	}
	if (discovery->pins)
		procfs_each_mapping((pid_t)live->pid, post_mapping,
				    &(struct mapping_context){ discovery, pid });
}

bool discover_process(const struct discovery *discovery, pid_t pid, pid_t parent_pid)
{
	AUTO_VEC pid_vec tids = {};
	AUTO_VEC VEC(struct proc_stat) live = {};
	struct proc_stat leader, stat;

	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		if (procfs_stat(pid, *tid, &stat) && !has_ended(&stat))
			vec_push(&live, stat);
	if (!live.count || !procfs_stat(pid, pid, &leader))
		return false;
	post_birth(discovery, pid, parent_pid, &leader);
	/* An exec ends every other thread, so it comes before them. */
	post_program(discovery, pid, parent_pid, live.items);
	vec_for_each(thread, &live) {
		if (thread->pid != pid)
			post_birth(discovery, pid, pid, thread);
		post(discovery, pid, (pid_t)thread->pid,
		     (struct event){ EVENT_RENAME, .name = thread->name });
	}
	if (has_ended(&leader))
		post(discovery, pid, pid,
		     (struct event){ EVENT_THREAD_EXIT, .thread_exit = THREAD_EXIT_UNKNOWN });
	return true;
}

void discover_usage(const struct discovery *discovery, pid_t pid, bool baseline)
{
	AUTO_VEC pid_vec tids = {};
	struct event_process_exit process = process_usage(pid);

	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		post(discovery, pid, *tid,
		     (struct event){
			     EVENT_USAGE,
			     .usage = { procfs_thread_usage(pid, *tid, &(struct proc_status){}),
					process, baseline } });
}
