/* The life of a workload, from its start or the attachment to the recorder's exit. */
#include "tracer/workload/workload.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/signal.h"
#include "tracer/workload/child.h"
#include "tracer/workload/signals.h"

#define EXIT_RECORDER_FAILED 125
#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */

/* How often an attached process is looked for. */
#define LIVENESS_INTERVAL_NS (25 * NS_PER_MS)

struct workload {
	struct waiter_target target;
	struct waiter *waiter;
	bool begun;

	/* For a command. */
	struct child child;
	struct witness witness;
	int64_t earlier_children_cpu_ns;

	/* For an attached process. */
	int64_t duration_ns;
	int64_t start_ticks;
};

static struct workload *workload_create(sigset_t *inherited_mask)
{
	struct workload *workload = NEW(struct workload);

	workload->child.gate = -1;
	fill_standard_descriptors();
	signals_block(inherited_mask);
	return workload;
}

static void create_waiter(struct workload *workload, pid_t pid)
{
	/* While SIGCHLD is ignored, the kernel does not send it and reaps children by itself. */
	signal(SIGCHLD, SIG_DFL);
	workload->target.pid = pid;
	workload->waiter = waiter_create(&workload->target);
}

void workload_destroy(struct workload *workload)
{
	if (workload->waiter)
		waiter_destroy(workload->waiter);
	child_deinit(&workload->child);
	witness_deinit(&workload->witness);
	vec_deinit(&workload->target.strangers);
	free(workload);
}

static int64_t children_cpu_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

struct error *workload_spawn(char *const *argv, bool wait_all, struct workload **out)
{
	sigset_t inherited_mask;
	AUTO_PTR(workload_destroy) struct workload *workload = workload_create(&inherited_mask);

	workload->earlier_children_cpu_ns = children_cpu_ns();
	witness_init(&workload->witness);
	if (wait_all) {
		if (prctl(PR_SET_CHILD_SUBREAPER, 1L))
			return error_from_errno(
				"cannot adopt the command's orphans for --wait-all");
		/* A shell that execs the recorder leaves it its children, such as a >(tee log). */
		procfs_children(getpid(), &workload->target.strangers);
		workload->target.wait_all = true;
	}
	TRY(child_fork(&workload->child, argv, &inherited_mask));
	create_waiter(workload, workload->child.pid);
	*out = TAKE_PTR(workload);
	return NULL;
}

static bool is_running(pid_t pid, struct proc_stat *stat)
{
	/* The first thread stays as a zombie while others run. */
	return procfs_stat(pid, pid, stat) && (!strchr("ZX", stat->state) || stat->threads > 1);
}

static struct error *check_attachable(pid_t pid, struct proc_stat *stat)
{
	AUTO_TEXT struct text file = {};

	if (pid == getpid() || !procfs_read(&file, pid, "status"))
		return error_remedy(error_new("there is no process %d", pid),
				    "find its pid with ps or pgrep");

	int process = (int)procfs_field(file.items, "Tgid");
	int64_t owner = procfs_field(file.items, "Uid");

	if (process != pid)
		return error_remedy(error_new("%d is a thread of process %d", pid, process),
				    "use --pid %d", process);
	if (!is_running(pid, stat))
		return error_new("process %d has already ended", pid);
	if (stat->flags & KERNEL_THREAD_FLAG)
		return error_new("%d is a kernel thread, which has no command to record", pid);
	if (procfs_read(&file, pid, "maps") || (errno != EACCES && errno != EPERM))
		return NULL;
	if (owner != getuid())
		return error_remedy(error_new("process %d belongs to another user", pid),
				    "record it as that user, or as root with CAP_SYS_PTRACE");
	return error_remedy(error_new("process %d is privileged or forbids inspection", pid),
			    "record it as root with CAP_SYS_PTRACE");
}

struct error *workload_attach(pid_t pid, int64_t duration_ns, struct workload **out)
{
	struct proc_stat stat = {};

	TRY(check_attachable(pid, &stat));

	struct workload *workload = workload_create(NULL);

	workload->target.attached = true;
	workload->duration_ns = duration_ns;
	workload->start_ticks = stat.start_ticks;
	create_waiter(workload, pid);
	*out = workload;
	return NULL;
}

pid_t workload_pid(const struct workload *workload)
{
	return workload->target.pid;
}

struct error *workload_trace(struct workload *workload, const struct ptrace_config *config)
{
	return waiter_trace(workload->waiter, config);
}

struct error *workload_release(struct workload *workload)
{
	TRY(waiter_begin(workload->waiter));
	workload->begun = true;
	return workload->target.attached ? NULL : child_release(&workload->child);
}

bool workload_visit_stopped(struct workload *workload, pid_t tid,
			    void (*visit)(void *context, pid_t tid), void *context)
{
	return waiter_visit(workload->waiter, tid, visit, context);
}

/* Returns the signal that ended the wait, or 0. */
static int watch_attached(const struct workload *workload)
{
	int64_t end_ns = workload->duration_ns ? clock_now_ns() + workload->duration_ns : INT64_MAX;
	struct proc_stat stat;
	int signal = 0;

	for (int64_t left_ns; !signal && (left_ns = end_ns - clock_now_ns()) > 0 &&
			      is_running(workload->target.pid, &stat) &&
			      stat.start_ticks == workload->start_ticks;)
		signal = signals_await_end(MIN(left_ns, LIVENESS_INTERVAL_NS));
	return signal;
}

struct workload_outcome workload_wait(struct workload *workload)
{
	bool attached = workload->target.attached;
	int end_signal = 0;

	if (workload->begun)
		end_signal = attached ? watch_attached(workload) :
					signals_relay(workload->waiter, &workload->witness,
						      workload->target.pid);

	struct workload_outcome outcome = waiter_stop(workload->waiter);

	outcome.end_ns = clock_now_ns();
	outcome.tree_cpu_ns = UNKNOWN;
	outcome.interrupted = end_signal && !attached;
	if (known(outcome.root.wait_status)) {
		outcome.wait_status = (int)outcome.root.wait_status;
		outcome.tree_cpu_ns = children_cpu_ns() - workload->earlier_children_cpu_ns;
	} else if (!workload->begun) {
		outcome.wait_status = W_EXITCODE(EXIT_RECORDER_FAILED, 0);
	} else if (!attached) {
		outcome.wait_status = W_EXITCODE(0, end_signal);
	}
	signals_allow_interrupt(end_signal == SIGINT);
	return outcome;
}

void workload_exit_like(const struct workload_outcome *outcome)
{
	int status = outcome->wait_status;

	if (!WIFSIGNALED(status))
		exit(WEXITSTATUS(status));

	fflush(NULL);
	/* A limit on the size of cores does not stop one that is piped to a program. */
	prctl(PR_SET_DUMPABLE, 0L);
	signal(WTERMSIG(status), SIG_DFL);
	signal_set_blocked(WTERMSIG(status), false);
	raise(WTERMSIG(status));
	/* The first process of a container cannot kill itself. */
	exit(128 + WTERMSIG(status));
}
