/* The trials. A seccomp filter may answer a call by killing, so each has a process of its own. */
#include "tracer/capture/ptrace/tracee/trials.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "tracer/capture/ptrace/arch/request.h"
#include "tracer/procfs/procfs.h"

static pid_t start(bool (*attempt)(void))
{
	/* A plain fork would run the handlers of libraries, whose locks another thread may hold. */
	pid_t pid = (pid_t)syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);

	if (!pid)
		syscall(SYS_exit_group, (long)!attempt());
	return pid;
}

static bool succeeds(bool (*attempt)(void))
{
	pid_t pid = start(attempt);
	int status;

	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

static bool use_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_NONE };
	uint64_t action[4];
	int id;

	prctl(PR_SET_DUMPABLE, 0L);
	return !syscall(SYS_rt_sigaction, SIGURG, NULL, action, sizeof(uint64_t)) &&
	       !syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) &&
	       !syscall(SYS_timer_settime, id, 0, &(struct itimerspec){}, NULL) &&
	       !syscall(SYS_timer_delete, id);
}

static bool restart_nothing(void)
{
	prctl(PR_SET_DUMPABLE, 0L);
	return syscall(SYS_restart_syscall) < 0 && errno == EINTR;
}

static bool sleep_until_killed(void)
{
	prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
	return sleep(10);
}

static bool shows_interrupt(pid_t pid, int flags)
{
	siginfo_t report = {};

	return !waitid(P_PID, pid, &report, WEXITED | WSTOPPED | WNOWAIT | flags) &&
	       report.si_code == CLD_TRAPPED &&
	       report.si_status == (SIGTRAP | PTRACE_EVENT_STOP << 8);
}

static bool can_peek(void)
{
	pid_t pid = start(sleep_until_killed);
	int status;

	if (pid < 0)
		return false;

	bool works = !ptrace_call(PTRACE_SEIZE, pid, 0, 0) &&
		     !ptrace_call(PTRACE_INTERRUPT, pid, 0, 0) && shows_interrupt(pid, 0) &&
		     shows_interrupt(pid, WNOHANG);

	kill(pid, SIGKILL);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status))
		continue;
	return works;
}

struct trials trials_run(bool sampling)
{
	struct proc_status own = {};

	procfs_status(getpid(), &own);

	bool unfiltered = !own.seccomp_mode;

	return (struct trials){
		.can_peek = can_peek(),
		.timers_allowed = sampling && (unfiltered || succeeds(use_timer)),
		.restart_allowed = unfiltered || succeeds(restart_nothing),
		.has_map_files = !access("/proc/self/map_files", F_OK),
		.seccomp_mode = own.seccomp_mode,
		.seccomp_filters = own.seccomp_filters,
		.no_new_privileges = own.no_new_privileges,
	};
}

/* Before Linux 5.9 filters are not counted, but only root can add one without no_new_privs. */
bool trials_miss_filter(const struct trials *trials, const struct proc_status *status)
{
	if (status->seccomp_mode != trials->seccomp_mode)
		return true;
	if (known(status->seccomp_filters))
		return status->seccomp_filters != trials->seccomp_filters;
	return status->seccomp_mode > 0 && status->no_new_privileges != trials->no_new_privileges;
}
