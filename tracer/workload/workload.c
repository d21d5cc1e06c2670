/* The life of a workload, from its start or the attachment to its end. */
#include "tracer/workload/workload.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "tracer/workload/stand_in.h"

#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */

/* How often an attached process is looked for. */
#define LIVENESS_INTERVAL_NS (25 * NS_PER_MS)

struct workload {
	pid_t pid;

	/* For a command. */
	pid_t stand_in; /* 0 for an attached process */
	int socket;
	int_vec descriptors;
	pid_vec strangers;
	last_look_taker *look; /* or NULL */
	void *look_context;

	/* For an attached process. */
	int64_t duration_ns, end_ns;
	int64_t start_ticks;
};

void workload_destroy(struct workload *workload)
{
	close_cleanup(&workload->socket);
	vec_deinit(&workload->descriptors);
	vec_deinit(&workload->strangers);
	free(workload);
}

static struct workload *become_recorder(const struct stand_in *stand_in, int socket)
{
	struct workload *workload = NEW(struct workload);

	*workload = (struct workload){ 0, getppid(), socket, stand_in->descriptors,
				       stand_in->strangers };
	if (stand_in->relay.listener.pid)
		close(stand_in->relay.listener.socket);
	setpgid(0, 0);
	signals_allow_faults();
	prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
	if (TEMP_FAILURE_RETRY(recv(socket, &workload->pid, sizeof(workload->pid), 0)) <= 0)
		_exit(EXIT_CANNOT_RECORD);
	return workload;
}

struct error *workload_spawn(char *const *argv, bool wait_all, struct workload **out)
{
	struct stand_in stand_in = { argv, wait_all, signals_take_over() };
	int ends[2];

	descriptors_fill_standard();
	if (wait_all && prctl(PR_SET_CHILD_SUBREAPER, 1L))
		return error_from_errno("cannot adopt the command's orphans for --wait-all");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start %s", argv[0]);
	listener_init(&stand_in.relay.listener);
	descriptors_list_inherited(&stand_in.descriptors);
	procfs_children(getpid(), &stand_in.strangers);
	stand_in.recorder = fork();
	if (stand_in.recorder < 0)
		return error_remedy(error_from_errno("cannot start the recorder"),
				    "check the limit on processes (ulimit -u) and free memory");
	close(ends[!!stand_in.recorder]);
	if (stand_in.recorder) {
		stand_in.socket = ends[0];
		stand_in_run(&stand_in);
	}
	*out = become_recorder(&stand_in, ends[1]);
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
	struct proc_status status;

	if (pid == getpid() || !procfs_status(pid, &status))
		return error_remedy(error_new("there is no process %d", pid),
				    "find its pid with ps or pgrep");
	if (status.pid != pid)
		return error_remedy(error_new("%d is a thread of process %d", pid, status.pid),
				    "use --pid %d", status.pid);
	if (!is_running(pid, stat))
		return error_new("process %d has already ended", pid);
	if (stat->flags & KERNEL_THREAD_FLAG)
		return error_new("%d is a kernel thread, which has no command to record", pid);
	if (procfs_read(&file, pid, "maps") || (errno != EACCES && errno != EPERM))
		return NULL;
	if (status.uid != getuid())
		return error_remedy(error_new("process %d belongs to another user", pid),
				    "record it as that user, or as root with CAP_SYS_PTRACE");
	return error_remedy(error_new("process %d is privileged or forbids inspection", pid),
			    "record it as root with CAP_SYS_PTRACE");
}

struct error *workload_attach(pid_t pid, int64_t duration_ns, struct workload **out)
{
	struct proc_stat stat = {};

	TRY(check_attachable(pid, &stat));
	descriptors_fill_standard();
	signals_take_over();
	signals_allow_faults();
	*out = NEW(struct workload);
	**out = (struct workload){ pid, .socket = -1, .duration_ns = duration_ns,
				   .start_ticks = stat.start_ticks };
	return NULL;
}

pid_t workload_pid(const struct workload *workload)
{
	return workload->pid;
}

void workload_list_orphans(const struct workload *workload, pid_vec *pids)
{
	AUTO_VEC pid_vec children = {};

	if (workload->stand_in)
		procfs_children(workload->stand_in, &children);
	vec_for_each(child, &children)
		if (*child != getpid() && !vec_contains(&workload->strangers, *child))
			vec_push(pids, *child);
}

void workload_release(struct workload *workload, bool traced)
{
	if (!workload->stand_in) {
		workload->end_ns = workload->duration_ns ? clock_now_ns() + workload->duration_ns :
							   INT64_MAX;
		return;
	}
	descriptors_let_go(&workload->descriptors);
	/* While it traces, the recorder outlives a killed stand-in for long enough to let go. */
	prctl(PR_SET_PDEATHSIG, 0L);
	send(workload->socket, &traced, 1, MSG_NOSIGNAL);
}

void workload_on_sigterm(struct workload *workload, last_look_taker *look, void *context)
{
	workload->look = look;
	workload->look_context = context;
}

static void reply(const struct workload *workload, enum recorder_reply answer)
{
	send(workload->socket, &(char){ (char)answer }, 1, MSG_NOSIGNAL);
}

static bool attachment_lasts(const struct workload *workload)
{
	struct proc_stat stat;

	return clock_now_ns() < workload->end_ns && is_running(workload->pid, &stat) &&
	       stat.start_ticks == workload->start_ticks;
}

static enum workload_state wait_for_attached(const struct workload *workload, int64_t timeout_ns,
					     struct workload_outcome *outcome)
{
	int signal = 0;

	for (; !signal && attachment_lasts(workload); timeout_ns -= LIVENESS_INTERVAL_NS) {
		int64_t left_ns = MAX(workload->end_ns - clock_now_ns(), 0);

		if (timeout_ns <= 0)
			return WORKLOAD_RUNNING;
		signal = signals_await_end(MIN(left_ns, LIVENESS_INTERVAL_NS));
	}
	*outcome = OUTCOME_UNKNOWN;
	outcome->end_ns = clock_now_ns();
	signals_allow_interrupt(signal == SIGINT);
	return WORKLOAD_ENDED;
}

enum workload_state workload_wait(struct workload *workload, int64_t timeout_ns,
				  struct workload_outcome *outcome)
{
	if (!workload->stand_in)
		return wait_for_attached(workload, timeout_ns, outcome);
	if (poll(&(struct pollfd){ workload->socket, POLLIN }, 1, timeout_ns / NS_PER_MS) <= 0)
		return WORKLOAD_RUNNING;

	union {
		int64_t signal_ns;
		struct workload_outcome outcome;
	} message;
	ssize_t size = recv(workload->socket, &message, sizeof(message), 0);

	if (size == sizeof(message.signal_ns)) {
		if (workload->look)
			workload->look(workload->look_context, message.signal_ns);
		reply(workload, REPLY_LOOKED);
		return WORKLOAD_RUNNING;
	}
	if (size != sizeof(message.outcome))
		return WORKLOAD_ABANDONED;
	*outcome = message.outcome;
	prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
	return WORKLOAD_ENDED;
}

void workload_report_finished(struct workload *workload)
{
	if (workload->stand_in)
		reply(workload, REPLY_FINISHED);
}
