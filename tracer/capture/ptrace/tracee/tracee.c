/* The table of tracees, and what can be done to any of them. */
#include "tracer/capture/ptrace/tracee/tracee.h"

#include "base/clock.h"
#include "tracer/capture/ptrace/tracee/code_map.h"
#include "tracer/capture/ptrace/tracee/errand.h"
#include "tracer/capture/ptrace/tracee/sleeps.h"
#include "tracer/procfs/task_memory.h"

struct tracee *tracee_add(struct tracer *tracer, pid_t tid, pid_t pid,
			  struct traced_process *process)
{
	struct tracee *tracee = NEW(struct tracee), *stale = tracee_find(tracer, tid);

	if (!process) {
		process = NEW(struct traced_process);
		process->pid = pid;
	}
	process->threaded |= tid != pid;
	process->tracees++;
	tracee->tid = tid;
	tracee->process = process;
	tracee->resumed_ns = clock_now_ns();
	tracee->call.number = NO_CALL;
	if (stale)
		tracee_remove(tracer, stale);
	map_at(&tracer->tracees, tid)->pointer = tracee;
	return tracee;
}

void tracee_remove(struct tracer *tracer, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;

	errand_conclude_all(tracer, tracee);
	map_remove(&tracer->tracees, tracee->tid);
	map_remove(&process->resumed, tracee->tid);
	free(tracee);
	if (--process->tracees)
		return;
	code_map_forget(process);
	starter_destroy(process->starter);
	free(process->ticket);
	map_deinit(&process->resumed);
	vec_deinit(&process->dead_timers);
	free(process);
}

bool tracee_interrupt(struct tracee *tracee)
{
	sleep_note_before_waking(tracee);
	tracee->interrupted = !ptrace_call(PTRACE_INTERRUPT, tracee->tid, 0, 0);
	return tracee->interrupted;
}

void tracee_post(struct tracer *tracer, const struct tracee *tracee, struct event event)
{
	event.pid = tracee->process->pid;
	event.tid = tracee->tid;
	inbox_post_now(tracer->config.inbox, &event);
}

void tracee_read(const struct tracee *tracee, uint64_t address, size_t size, struct text *out)
{
	vec_reserve(out, size + 1);
	out->count = task_memory_read(tracee->tid, address, out->items, size);
	out->items[out->count] = '\0';
}

bool status_shows_our_tracee(const struct proc_status *status)
{
	return status->tracer_tid == gettid();
}
