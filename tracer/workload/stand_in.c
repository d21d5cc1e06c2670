/* Waiting for the command, and then for the recorder. */
#include "tracer/workload/stand_in.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/program.h"
#include "base/signal.h"
#include "base/status.h"
#include "tracer/workload/outcome.h"

/* A recorder that is finishing is given up once it has done next to nothing for this long. */
#define IDLE_LIMIT_S 30
#define IDLE_CPU_NS_PER_S (5 * NS_PER_MS)

struct watch {
	struct stand_in *stand_in;
	struct workload_outcome outcome;
	int64_t reaped_cpu_ns;
	bool recorder_traces;
	bool asked_for_look;
	int recorder_status; /* once it has been reaped */
};

static _Noreturn void exit_like(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		_exit(WEXITSTATUS(wait_status));

	int number = WTERMSIG(wait_status);

	/* A limit on the size of cores does not stop one that is piped to a program. */
	prctl(PR_SET_DUMPABLE, 0L);
	signal(number, SIG_DFL);
	signal_set_blocked(number, false);
	kill(getpid(), number);
	/* The first process of a container cannot kill itself. */
	_exit(128 + number);
}

static int64_t cpu_ns_of(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

/* Looks before it reaps, since the command's own CPU time can be read only from its zombie. */
static bool reap_one(struct watch *watch)
{
	struct stand_in *stand_in = watch->stand_in;
	struct workload_outcome *outcome = &watch->outcome;
	siginfo_t report = {};
	struct rusage usage;
	int status;

	if (waitid(P_ALL, 0, &report, WEXITED | WNOHANG | WNOWAIT) || !report.si_pid)
		return false;

	pid_t pid = report.si_pid;
	struct event_process_exit own = process_usage(pid);

	if (wait4(pid, &status, WNOHANG, &usage) != pid)
		return false;
	if (pid == stand_in->recorder) {
		stand_in->recorder = 0;
		watch->recorder_status = status;
	} else if (!vec_contains(&stand_in->strangers, pid)) {
		watch->reaped_cpu_ns += cpu_ns_of(&usage);
	}
	if (pid == stand_in->relay.command) {
		stand_in->relay.command = 0;
		outcome->root_end_ns = clock_now_ns();
		outcome->root = own;
		outcome->root.wait_status = status;
	}
	return true;
}

/* A stopped recorder would hold every tracee at its next stop. */
static void keep_recorder_going(pid_t recorder)
{
	siginfo_t report = {};

	if (recorder && !waitid(P_PID, recorder, &report, WSTOPPED | WNOHANG) && report.si_pid)
		kill(recorder, SIGCONT);
}

static void tend_children(struct watch *watch)
{
	while (reap_one(watch))
		continue;
	if (watch->recorder_traces)
		keep_recorder_going(watch->stand_in->recorder);
}

static bool orphans_remain(const struct stand_in *stand_in)
{
	AUTO_VEC pid_vec children = {};

	procfs_children(getpid(), &children);
	vec_for_each(child, &children)
		if (*child != stand_in->recorder && !vec_contains(&stand_in->strangers, *child))
			return true;
	return false;
}

static bool is_over(const struct stand_in *stand_in)
{
	const struct relay *relay = &stand_in->relay;

	if (relay->command)
		return relay->impatient;
	return !stand_in->wait_all || relay->end_signal || !orphans_remain(stand_in);
}

/* Returns the byte that the recorder has sent, or -1. */
static int hear_recorder(const struct stand_in *stand_in, int flags)
{
	unsigned char byte;

	return TEMP_FAILURE_RETRY(recv(stand_in->socket, &byte, 1, flags)) == 1 ? byte : -1;
}

/* The recorder notes who is running before the signal ends them, unless they have it already. */
static void allow_last_look(struct watch *watch)
{
	struct stand_in *stand_in = watch->stand_in;
	struct pollfd reply = { stand_in->socket, POLLIN };
	sigset_t twin = signal_only(SIGTERM);
	int64_t now_ns = clock_now_ns();

	send(stand_in->socket, &now_ns, sizeof(now_ns), MSG_NOSIGNAL);
	if (poll(&reply, 1, LAST_LOOK_PATIENCE_NS / NS_PER_MS) > 0)
		hear_recorder(stand_in, MSG_DONTWAIT);
	/* timeout(1) signals its child and then its group. The command is to get only one. */
	sigtimedwait(&twin, NULL, &(struct timespec){});
}

static void take_signal(struct watch *watch, const siginfo_t *info)
{
	if (info->si_signo == SIGTERM && !signal_is_ignored(SIGTERM) &&
	    !TAKE(watch->asked_for_look, true))
		allow_last_look(watch);
	relay_signal(&watch->stand_in->relay, info);
}

static void wait_for_command(struct watch *watch)
{
	struct relay *relay = &watch->stand_in->relay;
	siginfo_t info;

	for (tend_children(watch); !is_over(watch->stand_in); tend_children(watch)) {
		relay_follow_stop(relay);
		if (signals_next(UNKNOWN, &info))
			take_signal(watch, &info);
	}
	/* The command may have died of a signal to the group before the stand-in took its own. */
	while (signals_next(0, &info))
		take_signal(watch, &info);
	watch->outcome.end_ns = clock_now_ns();
	watch->outcome.interrupted = relay->end_signal;
	if (!relay->command)
		watch->outcome.tree_cpu_ns = watch->reaped_cpu_ns;
}

/*
 * A recorder that has finished may still be unable to exit, if one of its threads waits for a file
 * system that no longer answers.
 */
static void wait_for_recorder(struct watch *watch)
{
	struct stand_in *stand_in = watch->stand_in;
	int64_t cpu_ns = 0;
	siginfo_t info;

	/* One that was stopped has the recording to finish. */
	if (stand_in->recorder)
		kill(stand_in->recorder, SIGCONT);
	for (int idle_s = 0; tend_children(watch), stand_in->recorder;) {
		if (signals_next(NS_PER_S, &info)) {
			if (relay_is_repeated_interrupt(&stand_in->relay, &info))
				exit_like(SIGINT);
			continue;
		}
		if (hear_recorder(stand_in, MSG_DONTWAIT) == REPLY_FINISHED)
			return;

		int64_t before_ns = TAKE(cpu_ns, known_or(process_cpu_ns(stand_in->recorder), 0));

		idle_s = cpu_ns - before_ns < IDLE_CPU_NS_PER_S ? idle_s + 1 : 0;
		if (idle_s == IDLE_LIMIT_S) {
			program_note("the recorder has stood still for %d s, so the recording "
				     "lacks its end",
				     IDLE_LIMIT_S);
			kill(stand_in->recorder, SIGKILL);
			return;
		}
	}

	int status = watch->recorder_status;

	if (status)
		program_note("the recorder died (%s); the command was not disturbed, and the "
			     "recording holds what came before",
			     format_status(WIFEXITED(status) ? WEXITSTATUS(status) : UNKNOWN,
					   WIFSIGNALED(status) ? WTERMSIG(status) : UNKNOWN)
				     .text);
}

/* A recorder that fails cleanly has said why. One that crashes must not keep the command back. */
static void await_permission(struct watch *watch, struct child *child)
{
	struct stand_in *stand_in = watch->stand_in;

	send(stand_in->socket, &child->pid, sizeof(child->pid), MSG_NOSIGNAL);

	int answer = hear_recorder(stand_in, 0);

	watch->recorder_traces = answer == 1;
	if (answer >= 0)
		return;
	waitpid(TAKE(stand_in->recorder, 0), &watch->recorder_status, 0);
	if (watch->recorder_status == W_EXITCODE(EXIT_CANNOT_RECORD, 0)) {
		child_cancel(child);
		listener_deinit(&stand_in->relay.listener);
		_exit(EXIT_CANNOT_RECORD);
	}
}

void stand_in_run(struct stand_in *stand_in)
{
	struct watch watch = { stand_in, OUTCOME_UNKNOWN };
	struct child child;
	struct error *error = child_fork(&child, stand_in->argv, &stand_in->signals,
					 stand_in->recorder);

	if (error) {
		program_print_error(error);
		_exit(EXIT_CANNOT_RECORD);
	}
	descriptors_let_go(&stand_in->descriptors);
	await_permission(&watch, &child);
	stand_in->relay.command = child.pid;
	if ((error = child_release(&child))) {
		program_print_error(error);
		watch.outcome.ran = false;
	}
	wait_for_command(&watch);
	send(stand_in->socket, &watch.outcome, sizeof(watch.outcome), MSG_NOSIGNAL);
	listener_deinit(&stand_in->relay.listener);
	wait_for_recorder(&watch);
	/* The command still runs only after a second Ctrl-C. */
	exit_like((int)known_or(watch.outcome.root.wait_status, SIGINT));
}
