/* Deciding whether a call was cut short needlessly, and having the tracee finish it. */
#include "tracer/capture/ptrace/calls/repair.h"

#include <signal.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/calls/cut_calls.h"
#include "tracer/capture/ptrace/tracee/sleeps.h"
#include "tracer/capture/ptrace/tracee/stub.h"

/* The signals that the kernel would have dropped without waking the task. */
static uint64_t discarded_signals(const struct proc_status *status)
{
	uint64_t by_default = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
			      signal_bit(SIGWINCH);

	/*
	 * The init of a pid namespace gets only the signals that it has a handler for. Where the
	 * handlers are not shown, one that runs still ends the repaired call.
	 */
	if (status->inner_pid == 1 || !status->shows_signals)
		by_default = UINT64_MAX;
	return status->signals_ignored | (by_default & ~status->signals_caught);
}

static uint64_t coming_signals(const struct proc_status *status, int signal)
{
	uint64_t pending = status->signals_pending & ~status->signals_blocked;

	/* The tracer takes its own timer's signal away. */
	return signal_bit(signal) | (pending & ~signal_bit(TIMER_SIGNAL));
}

/* A close that fails has closed the descriptor all the same. */
static bool failed_with_eintr(const struct stopped_thread *thread)
{
	int64_t number = thread->call.number;

	if (number == NO_CALL || thread->result != -EINTR)
		return false;
	return thread->compat ? !string_equal(arch_compat_call_name(number), "close") :
				number != SYS_close;
}

/*
 * If the thread was interrupted while it finished an earlier call, replaces it by the thread at the
 * end of that call, with all that has been done since.
 */
static bool leave_script(const struct traced_process *process, struct stopped_thread *thread,
			 int64_t *deadline_ns)
{
	bool made_no_progress = thread->result == -EINTR || result_restarts(thread->result);
	struct stopped_thread before;
	struct script script;

	if (thread->call.number == NO_CALL ||
	    thread->pc != stub_address(process, arch_stub_returned) ||
	    !arch_read_script(thread, &before, &script) || !script.finishes_call)
		return false;

	bool is_wait = script.error_mask;

	if (!made_no_progress && (is_wait || thread->result <= 0))
		return false;
	before.result = is_wait ? -EINTR : script.result + MAX(thread->result, 0);
	*deadline_ns = script.deadline_ns;
	*thread = before;
	return true;
}

static void recall_first_argument(const struct tracee *tracee, const struct sleep_note *note,
				  struct stopped_thread *thread)
{
	const struct system_call *call = tracee->calls_watched ? &tracee->call :
					 note		       ? &note->call :
								 NULL;

	if (thread->first_argument_lost && call && call->number == thread->call.number) {
		thread->call.arguments[0] = call->arguments[0];
		thread->first_argument_lost = false;
	}
}

/* `deadline_ns` is that of a wait which a script had already taken over, or UNKNOWN. */
static bool finish(struct tracee *tracee, const struct proc_status *status,
		   struct stopped_thread *thread, int64_t deadline_ns)
{
	const struct sleep_note *note = sleep_note_find(tracee, status);

	recall_first_argument(tracee, note, thread);
	if (thread->first_argument_lost)
		return false;
	/* The stub's return would not match a shadow stack. */
	if (status->has_shadow_stack) {
		if (thread->result == -EINTR)
			arch_repeat_call(thread);
		return true;
	}

	struct script script = { .finishes_call = true,
				 .deadline_ns = UNKNOWN,
				 .first_argument = thread->call.arguments[0] };

	if (thread->result > 0)
		return transfer_was_cut(thread) && transfer_plan_rest(thread, &script) &&
		       stub_run(tracee->process, thread, &script);

	int64_t start_ns = note ? note->since_ns : tracee->stopped_ns;

	script.deadline_ns = known(deadline_ns) ?
				     deadline_ns :
				     wait_deadline_ns(tracee->process->pid, thread, start_ns);
	if (known(script.deadline_ns) && socket_expiry_result(&thread->call)) {
		if (script.deadline_ns <= clock_now_ns()) {
			thread->result = socket_expiry_result(&thread->call);
			arch_end_call(thread);
			return true;
		}
		tracee->interrupt_at_ns = script.deadline_ns;
	}
	wait_plan_rest(thread, &script);
	/* aarch64 turns a call that stays in its place into restart_syscall. */
	if ((!known(script.deadline_ns) && !arch_loses_first_argument) ||
	    !stub_run(tracee->process, thread, &script))
		arch_repeat_call(thread);
	return true;
}

void repair_call(struct tracer *tracer, struct tracee *tracee, const struct stopped_thread *stopped,
		 int signal)
{
	struct stopped_thread thread = *stopped;
	int64_t deadline_ns = UNKNOWN;
	bool was_in_script = leave_script(tracee->process, &thread, &deadline_ns);
	bool resumes_wait = thread.result == -ERESTART_RESTARTBLOCK && !thread.compat &&
			    call_is_wait(&thread.call);
	struct proc_status status;

	if (!was_in_script && !resumes_wait && !failed_with_eintr(&thread) &&
	    !transfer_was_cut(&thread))
		return;
	if (!procfs_status(tracee->tid, &status))
		return;
	/* The kernel resumes such a wait exactly, with a call that a filter may not expect. */
	if (resumes_wait && tracer->trials.restart_allowed &&
	    !trials_miss_filter(&tracer->trials, &status))
		return;

	uint64_t coming = coming_signals(&status, signal);
	bool needless = !(coming &
			  (was_in_script ? status.signals_caught : ~discarded_signals(&status)));

	if (needless && finish(tracee, &status, &thread, deadline_ns))
		return;
	/* A handler must find the thread where its own call ended. */
	if (was_in_script)
		arch_end_call(&thread);
}

void repair_interrupted(pid_t tid)
{
	struct stopped_thread thread;

	if (arch_read_thread(tid, &thread) && failed_with_eintr(&thread))
		arch_repeat_call(&thread);
}
