/* A child's first stop and its parent's report of the fork come in either order. */
#include "tracer/capture/ptrace/family.h"

#include <signal.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/program/origins.h"

/* A parent that is killed in the middle of a fork never reports it. */
#define PARENT_PATIENCE_NS (50 * NS_PER_MS)

/* `creator` is NULL if it is not known. */
static struct tracee *add_newborn(struct tracer *tracer, pid_t tid, struct tracee *creator,
				  bool is_thread, struct event_fork fork)
{
	struct traced_process *family = creator ? creator->process : NULL;
	struct tracee *child = family && is_thread ? tracee_add(tracer, tid, family->pid, family) :
						     tracee_add(tracer, tid, tid, NULL);

	child->newborn = true;
	child->leaving = child->process->left;
	if (family && !is_thread) {
		creator->has_forked = true;
		child->vetting = creator->vetting;
		child->process->forked_by = creator->tid;
		child->process->vdso = family->vdso;
		child->process->program_inode = family->program_inode;
	}
	if (tracer->config.on_birth)
		tracer->config.on_birth(tracer->config.context, child->process->pid, tid);
	if (tracer->config.describe)
		tracee_post(tracer, child, (struct event){ EVENT_FORK, .fork = fork });
	return child;
}

static struct early_stop take_early_stop(struct tracer *tracer, pid_t tid)
{
	vec_for_each(stop, &tracer->early_stops) {
		struct early_stop taken = *stop;

		if (taken.tid == tid) {
			vec_splice(&tracer->early_stops, stop - tracer->early_stops.items, 1, 0);
			return taken;
		}
	}
	return (struct early_stop){};
}

struct early_stop family_add_child(struct tracer *tracer, struct tracee *parent, bool is_vfork)
{
	pid_t pid = parent->process->pid;
	unsigned long message;

	if (ptrace_call(PTRACE_GETEVENTMSG, parent->tid, 0, (uintptr_t)&message))
		return (struct early_stop){};

	pid_t tid = (pid_t)message;

	/* A parent that was killed meanwhile is in its exit stop, and the message is a status. */
	if (!tracee_find(tracer, tid) && report_is_expected(tid)) {
		/* The kind of event goes by the exit signal, not by CLONE_THREAD. */
		bool is_thread = !tgkill(pid, tid, 0) || errno == EPERM;
		struct event_fork fork = { pid, parent->tid };
		struct tracee *child = add_newborn(tracer, tid, parent, is_thread, fork);

		child->awaits_exec = is_vfork;
		if (!is_thread)
			origins_see_fork(tracer, parent, child->process);
	}
	return take_early_stop(tracer, tid);
}

void family_keep_early_stop(struct tracer *tracer, pid_t tid, int status)
{
	status = report_dismiss_stop(&tracer->trials, tid) ?: status;
	take_early_stop(tracer, tid);
	vec_push(&tracer->early_stops, (struct early_stop){ tid, status, clock_now_ns() });
}

void family_forget_early_stop(struct tracer *tracer, pid_t tid)
{
	take_early_stop(tracer, tid);
}

static bool adopt(struct tracer *tracer, const struct early_stop *stop)
{
	struct proc_status status;

	if (!procfs_status(stop->tid, &status))
		return false;

	bool is_thread = status.pid != stop->tid;
	struct tracee *creator = tracee_find(tracer, is_thread ? status.pid : status.parent_pid);
	pid_t pid = creator ? creator->tid : 0;
	struct tracee *child = add_newborn(tracer, stop->tid, creator, is_thread,
					   (struct event_fork){ pid, pid, .found_running = true,
								.born_ns = stop->time_ns });

	/* A parent that is only slow to report is still at the fork, but in which of its threads?
	 */
	if (creator && !is_thread && !creator->process->threaded) {
		origins_see_fork(tracer, creator, child->process);
		child->awaits_exec = child->process->ticket;
	}
	return true;
}

bool family_adopt_next(struct tracer *tracer, struct early_stop *stop)
{
	while (tracer->early_stops.count &&
	       tracer->early_stops.items[0].time_ns + PARENT_PATIENCE_NS <= clock_now_ns()) {
		*stop = take_early_stop(tracer, tracer->early_stops.items[0].tid);
		if (adopt(tracer, stop))
			return true;
	}
	return false;
}

/* A thread that execs takes the tid of the first thread, which vanishes without a report. */
struct tracee *family_find_exec_caller(struct tracer *tracer, struct tracee *leader)
{
	unsigned long former_tid;
	pid_t pid = leader->tid;

	if (!TAKE(leader->process->threaded, false))
		return leader;
	/* The kernel refuses every request for the new tid until a wait has taken this stop. */
	report_dismiss_stop(&tracer->trials, pid);
	if (ptrace_call(PTRACE_GETEVENTMSG, pid, 0, (uintptr_t)&former_tid))
		return leader;

	struct tracee *caller = tracee_find(tracer, (pid_t)former_tid);

	if (!caller || caller == leader)
		return leader;
	caller->stopped_ns = leader->stopped_ns;
	tracee_remove(tracer, leader);
	map_remove(&tracer->tracees, caller->tid);
	caller->tid = pid;
	map_at(&tracer->tracees, pid)->pointer = caller;
	return caller;
}
