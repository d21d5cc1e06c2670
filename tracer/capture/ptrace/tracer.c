/* What to do at each kind of stop, and how each ends. */
#include "tracer/capture/ptrace/tracer.h"

#include <gelf.h>
#include <linux/audit.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/calls/files.h"
#include "tracer/capture/ptrace/delivery.h"
#include "tracer/capture/ptrace/exit.h"
#include "tracer/capture/ptrace/family.h"
#include "tracer/capture/ptrace/program/exec.h"
#include "tracer/capture/ptrace/program/origins.h"
#include "tracer/capture/ptrace/program/program.h"
#include "tracer/capture/ptrace/program/vetting.h"
#include "tracer/capture/ptrace/rounds.h"
#include "tracer/capture/ptrace/sample/sampler.h"
#include "tracer/capture/ptrace/sample/timers.h"
#include "tracer/capture/ptrace/tracee/errand.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)

static void handle_stop(struct tracer *tracer, pid_t tid, int status);

struct tracer *tracer_create(const struct ptrace_config *config, const struct trials *trials)
{
	struct tracer *tracer = NEW(struct tracer);

	elf_version(EV_CURRENT);
	tracer->config = *config;
	tracer->trials = *trials;
	tracer->can_read_calls = true;
	tracer->keeps_privileges = tracees_keep_privileges();
	return tracer;
}

size_t tracer_count(const struct tracer *tracer)
{
	return tracer->tracees.count;
}

void tracer_list(const struct tracer *tracer, pid_vec *tids)
{
	tids->count = 0;
	map_for_each(slot, &tracer->tracees)
		vec_push(tids, (pid_t)slot->key);
}

bool tracer_interrupt(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = tracee_find(tracer, tid);

	return tracee && tracee_interrupt(tracee);
}

void tracer_destroy(struct tracer *tracer)
{
	AUTO_VEC pid_vec tids = {};

	tracer_list(tracer, &tids);
	vec_for_each(tid, &tids) {
		struct tracee *tracee = tracee_find(tracer, *tid);

		if (!tracee->exiting)
			timer_retire(tracer, tracee, UNKNOWN);
		tracee_remove(tracer, tracee);
	}
	timers_post_note(tracer);
	map_deinit(&tracer->tracees);
	map_deinit(&tracer->verdicts);
	map_deinit(&tracer->vetted);
	vec_deinit(&tracer->early_stops);
	vec_deinit(&tracer->on_errands);
	vec_deinit(&tracer->left_out);
	reader_deinit(&tracer->reader);
	vec_deinit(&tracer->memory);
	vec_deinit(&tracer->file);
	free(tracer);
}

/*
 * A request fails for a task that was killed meanwhile, which may be in its next stop by now. That
 * one is taken rather than peeked at, so that no failure can have a stop reported for ever.
 */
static void end_stop(struct tracer *tracer, struct tracee *tracee, int request, int signal)
{
	pid_t tid = tracee->tid;

	tracee->resumed_ns = clock_now_ns();
	tracee->process->held_ns += tracee->resumed_ns - tracee->stopped_ns;
	if (tracee->process->threaded)
		map_at(&tracee->process->resumed, tid);
	if (!ptrace_call(request, tid, 0, signal)) {
		if (request == PTRACE_DETACH)
			tracee_remove(tracer, tracee);
		return;
	}

	int status = report_dismiss_stop(&tracer->trials, tid);

	if (status)
		handle_stop(tracer, tid, status);
}

static bool watches_calls(const struct tracer *tracer, const struct tracee *tracee)
{
	return tracer->can_read_calls && (tracer->config.files || tracee->vetting.calls_left);
}

/* A tracee on an errand is resumed when that ends. */
static void resume(struct tracer *tracer, struct tracee *tracee, int signal)
{
	if (tracee->leaving && tracee->may_detach && !tracee->errand)
		origins_settle(tracer, tracee);
	if (tracee->errand) {
		tracee->held_signal = signal;
		report_dismiss_stop(&tracer->trials, tracee->tid);
		return;
	}
	if (tracee->leaving && tracee->may_detach) {
		end_stop(tracer, tracee, PTRACE_DETACH, signal);
		return;
	}
	if (tracee->leaving && !tracee->interrupted && !tracee->exiting)
		tracee_interrupt(tracee);
	tracee->calls_watched = watches_calls(tracer, tracee);
	end_stop(tracer, tracee, tracee->calls_watched ? PTRACE_SYSCALL : PTRACE_CONT, signal);
}

static void handle_fork(struct tracer *tracer, struct tracee *parent, bool is_vfork)
{
	struct early_stop child = family_add_child(tracer, parent, is_vfork);

	if (child.status)
		handle_stop(tracer, child.tid, child.status);
	resume(tracer, parent, 0);
}

/* The thread is on its way back to user mode, and so can run a script. */
static void handle_signal(struct tracer *tracer, struct tracee *tracee, int signal)
{
	if (!TAKE(tracee->newborn, false))
		signal = delivery_handle(tracer, tracee, signal);
	/* A script would hide from a handler where the thread was. */
	if (!signal && tracee->leaving)
		timer_stop(tracer, tracee);
	else if (!signal)
		timer_start(tracer, tracee);
	/* A thread that could not be given a timer is owed the time since the last attempt. */
	if (!signal && tracee->timer.state == TIMER_NONE)
		sampler_take(tracer, tracee);
	tracee->may_detach |= !signal ||
			      !(tracee->timer.has_fired || tracee->process->dead_timers.count);
	resume(tracer, tracee, signal);
}

static void handle_group_stop(struct tracer *tracer, struct tracee *tracee)
{
	tracee->newborn = false;
	if (tracee->leaving)
		timer_stop(tracer, tracee);
	end_stop(tracer, tracee, tracee->leaving ? PTRACE_DETACH : PTRACE_LISTEN, 0);
}

static void read_call(struct tracer *tracer, pid_t tid, struct __ptrace_syscall_info *call)
{
	if (ptrace_call(PTRACE_GET_SYSCALL_INFO, tid, sizeof(*call), (uintptr_t)call) >= 0 ||
	    errno != EIO)
		return;
	if (TAKE(tracer->can_read_calls, false) && tracer->config.files)
		inbox_post_note(tracer->config.inbox, "files",
				"no files were recorded: with ptrace, that takes Linux 5.3");
}

static void handle_call(struct tracer *tracer, struct tracee *tracee, bool interrupted)
{
	struct __ptrace_syscall_info info = {};

	read_call(tracer, tracee->tid, &info);

	bool compat = !(info.arch & __AUDIT_ARCH_64BIT);

	if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
		tracee->call.number = (int64_t)info.entry.nr;
		memcpy(tracee->call.arguments, info.entry.args, sizeof(tracee->call.arguments));
		if (tracer->config.files)
			files_see_call(tracee, compat);
		if (!compat)
			vetting_see_call(tracer, tracee);
		tracee->interrupted = interrupted;
	} else {
		vetting_see_result(tracer, tracee, info.exit.is_error);
		if (info.op == PTRACE_SYSCALL_INFO_EXIT && !info.exit.is_error)
			files_see_result(tracer, tracee, info.exit.rval);
		tracee->file_call = NULL;
		/*
		 * The start of the call has used up an interrupt, but not what that does to the
		 * call. Only a stop on the kernel's path for signals can repair it. Nor would there
		 * be one if another thread took the signal that ended the call.
		 */
		if (interrupted || (tracee->process->threaded && info.exit.rval == -EINTR))
			tracee_interrupt(tracee);
	}
	resume(tracer, tracee, 0);
}

/* The kernel does not say when a task stopped, so this is the earliest that it can have. */
static int64_t waiting_since_ns(const struct tracer *tracer, const struct tracee *tracee)
{
	return MAX(tracer->busy_since_ns, tracee->resumed_ns);
}

static void handle_stop(struct tracer *tracer, pid_t tid, int status)
{
	struct tracee *tracee = tracee_find(tracer, tid);
	int event = status >> 8, signal = status & 0xff;

	if (!tracee) {
		family_keep_early_stop(tracer, tid, status);
		return;
	}
	errand_conclude_all(tracer, tracee);

	bool interrupted = TAKE(tracee->interrupted, false);

	tracee->stopped_ns = waiting_since_ns(tracer, tracee);
	tracee->may_detach = false;
	switch (event) {
	case PTRACE_EVENT_FORK:
	case PTRACE_EVENT_VFORK:
	case PTRACE_EVENT_CLONE:
		handle_fork(tracer, tracee, event == PTRACE_EVENT_VFORK);
		break;
	case PTRACE_EVENT_EXEC:
		tracee = family_find_exec_caller(tracer, tracee);
		exec_handle(tracer, tracee);
		resume(tracer, tracee, 0);
		break;
	case PTRACE_EVENT_EXIT:
		exit_thread(tracer, tracee);
		origins_settle(tracer, tracee);
		resume(tracer, tracee, 0);
		break;
	case PTRACE_EVENT_STOP:
		/* SIGTRAP stands for a birth, an interrupt or the end of a group stop. */
		if (signal == SIGTRAP)
			handle_signal(tracer, tracee, 0);
		else
			handle_group_stop(tracer, tracee);
		break;
	default:
		if (signal == SYSCALL_STOP)
			handle_call(tracer, tracee, interrupted);
		else
			handle_signal(tracer, tracee, signal);
	}
}

static void handle_death(struct tracer *tracer, pid_t tid, int wait_status)
{
	struct tracee *tracee = tracee_find(tracer, tid);
	pid_t forked_by = 0;

	if (tracee) {
		errand_conclude_all(tracer, tracee);
		/* Its end is posted only now. */
		tracee->process->held_ns += clock_now_ns() - waiting_since_ns(tracer, tracee);
		exit_thread(tracer, tracee);
		if (tracer->config.on_death)
			tracer->config.on_death(tracer->config.context, tracee->process->pid, tid);
		/* The kernel reports the first thread last. */
		if (tid == tracee->process->pid) {
			exit_process(tracer, tracee, wait_status);
			forked_by = tracee->process->forked_by;
		}
		tracee_remove(tracer, tracee);
	} else {
		family_forget_early_stop(tracer, tid);
	}
	delivery_reap(tracer, tid, forked_by);
}

void tracer_handle(struct tracer *tracer, const struct report *report, int64_t busy_since_ns)
{
	tracer->busy_since_ns = busy_since_ns;
	if (report->dead)
		handle_death(tracer, report->tid, report->status);
	else
		handle_stop(tracer, report->tid, report->status);
}

void tracer_tick(struct tracer *tracer)
{
	tracer->ticks++;
	for (struct early_stop stop; family_adopt_next(tracer, &stop);)
		handle_stop(tracer, stop.tid, stop.status);
	rounds_make(tracer);
}

void tracer_end_errands(struct tracer *tracer)
{
	for (struct tracee *tracee; (tracee = errand_next_due(tracer));) {
		errand_conclude(tracer, tracee);
		if (!tracee->errand)
			resume(tracer, tracee, tracee->held_signal);
	}
}

bool tracer_prepare_to_end(struct tracer *tracer)
{
	bool settled = !tracer->on_errands.count;

	tracer->ending = true;
	map_for_each(slot, &tracer->tracees) {
		struct tracee *tracee = slot->value.pointer;

		if (tracee->exiting)
			continue;
		if ((tracee->calls_watched || tracee->timer.has_fired || tracee->interrupted) &&
		    !TAKE(tracee->leaving, true) && !tracee->interrupted)
			tracee_interrupt(tracee);
		timer_give_up(tracee);
		settled &= !tracee->leaving;
	}
	return settled;
}
