/* Taking hold of the command or of a running tree, and explaining a refusal. */
#include "base/clock.h"
#include "tracer/capture/ptrace/program/origins.h"
#include "tracer/capture/ptrace/program/step_aside.h"
#include "tracer/capture/ptrace/tracer.h"
#include "tracer/procfs/auxv.h"

/* What kernel.yama.ptrace_scope allows without CAP_SYS_PTRACE. */
enum yama_scope { YAMA_OWN_PROCESSES, YAMA_DESCENDANTS, YAMA_NOTHING, YAMA_NOTHING_FOR_ANYONE };

static bool seize(const struct tracer *tracer, pid_t tid)
{
	/* Without PTRACE_O_EXITKILL, the tracees of a killed recorder simply go on. */
	uintptr_t options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
			    PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;

	if (tracer->config.describe)
		options |= PTRACE_O_TRACEEXIT;
	return !ptrace_call(PTRACE_SEIZE, tid, 0, options);
}

static struct error *explain_refusal(struct error *error, pid_t pid, bool is_child)
{
	struct proc_status status;
	pid_t other = procfs_status(pid, &status) ? status.tracer_tid : 0;
	long scope = known_or(procfs_setting("kernel/yama/ptrace_scope"), 0);

	if (other > 0)
		return error_remedy(
			error, "process %d traces it already, and there can be only one", other);
	if (scope == YAMA_NOTHING_FOR_ANYONE)
		return error_remedy(error, "kernel.yama.ptrace_scope is 3, which forbids ptrace "
					   "until the next boot; use --capture bpf or proc");
	if (scope > (is_child ? YAMA_DESCENDANTS : YAMA_OWN_PROCESSES) &&
	    !tracees_keep_privileges())
		return error_remedy(error,
				    "kernel.yama.ptrace_scope is %ld: record as root, or run "
				    "`sudo sysctl kernel.yama.ptrace_scope=%d`",
				    scope, is_child ? YAMA_DESCENDANTS : YAMA_OWN_PROCESSES);
	return error_remedy(error, "a seccomp filter or a security module forbids ptrace; "
				   "start a container with --cap-add=SYS_PTRACE");
}

static struct error *seize_child(struct tracer *tracer, pid_t pid)
{
	if (!seize(tracer, pid))
		return explain_refusal(error_from_errno("cannot trace the command"), pid, true);
	/* It needs no timer before its exec. */
	tracee_add(tracer, pid, pid, NULL)->awaits_exec = true;
	return NULL;
}

/* Whether a task that could not be seized needs no seizing. */
static bool is_ours_or_gone(pid_t tid)
{
	struct proc_status status;

	/* A tracee's new children are ours from birth, and their forks will be reported. */
	return !procfs_status(tid, &status) || status_shows_our_tracee(&status) ||
	       status.state == 'Z';
}

static uint64_t find_vdso(struct tracer *tracer, pid_t tid)
{
	if (!procfs_read(&tracer->file, tid, "auxv"))
		return 0;
	return auxv_value(auxv_of_file(&tracer->file), AT_SYSINFO_EHDR);
}

/* Returns 0, or the errno of a refusal. A thread that is not yet seized may start another. */
static int seize_threads(struct tracer *tracer, pid_t pid)
{
	struct traced_process *process = NULL;
	AUTO_VEC pid_vec tids = {};

	for (bool found = true; TAKE(found, false);) {
		procfs_threads(pid, &tids);
		vec_for_each(tid, &tids) {
			if (tracee_find(tracer, *tid))
				continue;
			if (seize(tracer, *tid)) {
				process = tracee_add(tracer, *tid, pid, process)->process;
				process->vdso = process->vdso ?: find_vdso(tracer, *tid);
				found = true;
				continue;
			}

			int errnum = errno;

			if (!process && !is_ours_or_gone(*tid))
				return errnum;
		}
	}
	if (process && tracer->config.attaching)
		origins_see_running(tracer, process);
	return 0;
}

/* Nothing is stopped yet, so this thread may wait for a file system. */
static bool minds_ptrace(pid_t pid)
{
	return program_examine(path_of_program(pid).text, false) != PROGRAM_ORDINARY;
}

/* All that runs below a debugger or a tracer is that program's to trace. */
static void leave_out(struct tracer *tracer, pid_t root)
{
	pid_vec *left = &tracer->left_out;
	AUTO_VEC pid_vec children = {};

	vec_push(left, root);
	for (size_t next = left->count - 1; next < left->count; next++) {
		procfs_children(left->items[next], &children);
		vec_for_each(child, &children)
			if (*child != getpid())
				vec_push(left, *child);
	}
}

/* A seized process cannot fork unseen, so one look at its children finds them all. */
static void seize_below(struct tracer *tracer, pid_t root)
{
	AUTO_VEC pid_vec parents = {}, children = {};

	vec_push(&parents, root);
	while (parents.count) {
		procfs_children(vec_pop(&parents), &children);
		vec_for_each(child, &children) {
			if (*child == getpid())
				continue;
			if (minds_ptrace(*child) || seize_threads(tracer, *child))
				leave_out(tracer, *child);
			else
				vec_push(&parents, *child);
		}
	}
}

static struct error *seize_tree(struct tracer *tracer, pid_t root)
{
	if (minds_ptrace(root)) {
		leave_out(tracer, root);
		return NULL;
	}

	int errnum = seize_threads(tracer, root);

	if (errnum)
		return explain_refusal(error_from_code(errnum, "cannot trace process %d", root),
				       root, false);
	seize_below(tracer, root);
	return NULL;
}

struct error *tracer_seize(struct tracer *tracer)
{
	return (tracer->config.attaching ? seize_tree : seize_child)(tracer, tracer->config.root);
}

/* A thread that sleeps gets its timer once a round has seen it run. */
static void begin_running(struct tracer *tracer, struct tracee *tracee)
{
	struct proc_schedule schedule = {};
	struct proc_status status = {};

	procfs_schedule(tracee->tid, &schedule);
	procfs_status(tracee->tid, &status);
	tracee->timer.counted_ns = tracee->sleep.cpu_ns = schedule.cpu_ns;
	tracee->sleep.since_ns = clock_now_ns();
	/* System calls are watched only from a stop onwards. */
	if (tracer->config.files || (tracer->config.sample_hz && status.state == 'R'))
		tracee_interrupt(tracee);
}

void tracer_begin(struct tracer *tracer)
{
	vec_for_each(pid, &tracer->left_out)
		post_left(tracer, *pid, false, false);
	if (tracer->config.attaching)
		map_for_each(slot, &tracer->tracees)
			begin_running(tracer, slot->value.pointer);
}
