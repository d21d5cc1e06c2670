/* Putting verdicts into words. */
#include "tracer/stuck/explain.h"

#include "base/units.h"

void explain_wait(struct text *out, const struct thread_snapshot *thread)
{
	const struct wait *wait = &thread->wait;

	if (wait->kind == WAIT_NONE) {
		text_add(out, "is running");
		return;
	}
	text_add(out, wait->kind == WAIT_STOPPED ? "is stopped, and waits" : "waits");
	if (thread->state == 'D')
		text_add(out, " uninterruptibly");
	if (wait->call)
		text_printf(out, wait->kind == WAIT_UNKNOWN ? " in the kernel's %s()" : " in %s()",
			    wait->call);
	if (wait->object)
		text_printf(out, " for %s", wait->object);
	else if (!wait->pc)
		text_add(out, " (seeing for what needs permission to trace it)");
}

/* Follows the holders of locks, until one holds still for another reason or the ring closes. */
static void explain_blocked(struct text *out, const struct finding *finding)
{
	const struct thread_snapshot *thread = finding->thread;

	for (size_t steps = 0; steps < finding->process->threads.count; steps++) {
		explain_wait(out, thread);
		if (thread->wait.kind != WAIT_LOCK && !finding->deadlocked)
			return;
		thread = snapshot_find_thread(finding->process, thread->wait.holder_tid);
		if (!thread || thread == finding->thread)
			return;
		text_add(out, ", which ");
	}
}

static void explain_signs(struct text *out, const struct finding *finding)
{
	if (finding->signs & SIGN_ENDED)
		text_add(out, "has just ended");
	else if (finding->signs & SIGN_STARTED)
		text_add(out, "has just started");
	else if (finding->signs & SIGN_REAPED)
		text_add(out, "has seen children end");
	else if (finding->signs & SIGN_IO)
		text_printf(out, "read or wrote %s", format_size(finding->io_bytes).text);
	else if (finding->signs & SIGN_MEMORY)
		text_printf(out, "grew by %s", format_size(finding->data_growth_bytes).text);
	else
		text_printf(out, "uses %.0f%% of a CPU", finding->cpu_percent);
}

static void explain_recursing(struct text *out, const struct finding *finding)
{
	text_printf(out, "has a stack that keeps growing, now %s",
		    format_size(finding->thread->stack_bytes).text);
	if (finding->stack_growth_bytes)
		text_printf(out, " (+%s)", format_size(finding->stack_growth_bytes).text);
}

void explain_finding(struct text *out, const struct diagnosis *diagnosis,
		     const struct finding *finding)
{
	const struct process_snapshot *process = finding->process;

	text_printf(out, "%s (%d) ", process->name, process->pid);
	if (finding->verdict == VERDICT_LOOPING) {
		text_add(out, diagnosis->loop);
		return;
	}
	if (finding->verdict == VERDICT_PROGRESSING) {
		explain_signs(out, finding);
		return;
	}
	if (!finding->thread) {
		text_add(out, "has ended, and waits for its parent to reap it");
		return;
	}
	if (finding->deadlocked)
		text_printf(out, "is in a deadlock: thread %d ", finding->thread->tid);
	else if (process->threads.count > 1)
		text_printf(out, "thread %d ", finding->thread->tid);

	if (finding->verdict == VERDICT_RECURSING) {
		explain_recursing(out, finding);
	} else if (finding->verdict == VERDICT_SPINNING) {
		text_printf(out, "uses %.0f%% of a CPU with a steady stack, and %s",
			    finding->cpu_percent,
			    diagnosis->snapshot->has_log ? "the log stands still" :
							   "no I/O, new children or new memory");
	} else if (finding->thread->wait.kind == WAIT_NONE) {
		text_add(out, "is awake now, but has used almost no CPU");
	} else {
		explain_blocked(out, finding);
	}
	if (finding->in_ring)
		text_add(out, ", which in turn waits for it");
	if (finding->signs && finding->likely) {
		text_add(out, "; but it ");
		explain_signs(out, finding);
	}
}

void explain_diagnosis(struct text *out, const struct diagnosis *diagnosis)
{
	if (diagnosis->log_changed)
		text_add(out, "the log's last line has changed");
	else
		explain_finding(out, diagnosis, diagnosis->chief);
}
