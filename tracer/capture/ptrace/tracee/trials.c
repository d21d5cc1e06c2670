/* The trials. A seccomp filter may answer a call by killing, so each has a process of its own. */
#include "tracer/capture/ptrace/tracee/trials.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/signal.h"
#include "base/units.h"
#include "tracer/capture/ptrace/arch/arch.h"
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

static volatile sig_atomic_t timer_has_fired;

static void note_firing(int signal)
{
	timer_has_fired = signal;
}

/* Nearly all of the time goes by inside a call that any pending signal cuts short. */
static bool outlast_timer(void)
{
	static char zeros[MIB];
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	int id, fd = open("/dev/zero", O_RDONLY);
	bool whole = true;

	signal(SIGURG, note_firing);
	signal_set_blocked(SIGURG, false);
	if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) ||
	    syscall(SYS_timer_settime, id, 0,
		    &(struct itimerspec){ .it_value.tv_nsec = 100 * NS_PER_US }, NULL))
		return false;
	while (whole && !timer_has_fired)
		whole = read(fd, zeros, sizeof(zeros)) == sizeof(zeros);
	return whole;
}

/*
 * Older kernels raise a timer's signal inside system calls, as gVisor does. On x86-64 Linux such a
 * call can always be repaired, which spares it a trial of several milliseconds.
 */
static const char *try_timers(const struct proc_status *own)
{
	if (own->seccomp_mode && !succeeds(use_timer))
		return "a seccomp filter forbids the timers that take perf's place";
	if (!own->shows_signals || (arch_loses_first_argument && !succeeds(outlast_timer)))
		return "on this kernel, the timers that take perf's place would cut system calls short";
	return NULL;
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

	return (struct trials){
		.can_peek = can_peek(),
		.why_no_timers = sampling ? try_timers(&own) : NULL,
		.restart_allowed = !own.seccomp_mode || succeeds(restart_nothing),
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
