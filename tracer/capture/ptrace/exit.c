/* Reading and posting what a task has used, as it ends. */
#include "tracer/capture/ptrace/exit.h"

#include "tracer/capture/ptrace/program/vetting.h"
#include "tracer/capture/ptrace/sample/timers.h"

void exit_thread(struct tracer *tracer, struct tracee *tracee)
{
	if (TAKE(tracee->exiting, true))
		return;
	vetting_pass(tracer, tracee);
	if (!tracer->config.describe) {
		timer_retire(tracer, tracee, UNKNOWN);
		return;
	}

	struct proc_status status = {};
	struct event_thread_exit usage = procfs_thread_usage(tracee->process->pid, tracee->tid,
							     &status);

	/* Without perf, nothing reports a rename as it happens. */
	if (!tracer->config.perf_running && status.state)
		tracee_post(tracer, tracee, (struct event){ EVENT_RENAME, .name = status.name });
	timer_retire(tracer, tracee, usage.cpu_ns);
	tracee_post(tracer, tracee, (struct event){ EVENT_THREAD_EXIT, .thread_exit = usage });
}

void exit_process(struct tracer *tracer, struct tracee *leader, int wait_status)
{
	if (!tracer->config.describe)
		return;

	struct event_process_exit usage = process_usage(leader->tid);

	usage.wait_status = wait_status;
	usage.held_ns = leader->process->held_ns;
	tracee_post(tracer, leader, (struct event){ EVENT_PROCESS_EXIT, .process_exit = usage });
}
