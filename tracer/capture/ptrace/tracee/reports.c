/* Waiting for tracees, with waitid or else with waitpid. */
#include "tracer/capture/ptrace/tracee/reports.h"

#include <sys/wait.h>

/* The recorder's other threads have children and tracees of their own. */
#define OUR_TRACEES (__WALL | __WNOTHREAD)

static int wait_status_of(const siginfo_t *info)
{
	if (info->si_code == CLD_EXITED)
		return W_EXITCODE(info->si_status, 0);
	return info->si_status | (info->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}

static bool peek(pid_t tid, int flags, struct report *report)
{
	siginfo_t info = {};

	if (waitid(tid ? P_PID : P_ALL, tid, &info, WEXITED | WSTOPPED | WNOWAIT | flags) ||
	    !info.si_pid)
		return false;
	report->tid = info.si_pid;
	report->dead = info.si_code != CLD_TRAPPED;
	report->status = report->dead ? wait_status_of(&info) : info.si_status;
	return true;
}

static bool take(pid_t tid, int flags, struct report *report)
{
	int status = 0;

	report->tid = waitpid(tid ?: -1, &status, flags);
	report->dead = !WIFSTOPPED(status);
	report->status = report->dead ? status : status >> 8;
	return report->tid > 0;
}

bool report_next(const struct trials *trials, pid_t tid, struct report *report)
{
	return (trials->can_peek ? peek : take)(tid, OUR_TRACEES | WNOHANG, report);
}

int report_dismiss_stop(const struct trials *trials, pid_t tid)
{
	siginfo_t info = {};

	if (trials->can_peek)
		waitid(P_PID, tid, &info, WSTOPPED | WNOHANG | OUR_TRACEES);
	return info.si_code == CLD_TRAPPED ? info.si_status : 0;
}

void report_reap(const struct trials *trials, pid_t tid)
{
	if (trials->can_peek)
		waitpid(tid, NULL, WNOHANG | OUR_TRACEES);
}

bool report_is_expected(pid_t tid)
{
	siginfo_t info;

	return !waitid(P_PID, tid, &info, WEXITED | WNOHANG | WNOWAIT | OUR_TRACEES);
}
