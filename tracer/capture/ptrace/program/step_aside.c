/* Marking tracees to be detached, and holding a debugger until its targets have been. */
#include "tracer/capture/ptrace/program/step_aside.h"

#include <ctype.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/sample/timers.h"
#include "tracer/capture/ptrace/tracee/errand.h"

#define POLL_NS NS_PER_MS
#define MAX_POLLS 2000

void post_left(struct tracer *tracer, pid_t pid, bool unwatched, bool restarts)
{
	const struct ptrace_config *config = &tracer->config;
	struct event partial = { EVENT_PARTIAL, pid, pid };

	/* Another capture still reports on it, but its samples or files are missed. */
	partial.unwatched = (unwatched || !config->perf_running) && config->describe;
	inbox_post_now(config->inbox, &partial);
	if (config->describe && config->on_step_aside)
		config->on_step_aside(config->context, pid, restarts);
}

void step_aside(struct tracer *tracer, struct traced_process *process, bool unwatched,
		bool restarts)
{
	AUTO_VEC pid_vec tids = {};

	if (TAKE(process->left, true))
		return;
	post_left(tracer, process->pid, unwatched, restarts);
	procfs_threads(process->pid, &tids);
	vec_for_each(tid, &tids) {
		struct tracee *tracee = tracee_find(tracer, *tid);

		if (!tracee || TAKE(tracee->leaving, true))
			continue;
		timer_give_up(tracee);
		tracee_interrupt(tracee);
	}
}

/* A debugger's wait for its targets. */
struct handover {
	struct errand errand;
	pid_t tracer_tid;
	pid_vec targets;
};

static bool is_traced_by(pid_t pid, pid_t tracer_tid)
{
	AUTO_VEC pid_vec tids = {};
	struct proc_status status;

	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		if (procfs_status(*tid, &status) && status.tracer_tid == tracer_tid &&
		    status.state != 'Z')
			return true;
	return false;
}

static void await_targets(struct errand *errand)
{
	const struct handover *handover = (struct handover *)errand;
	struct timespec pause = timespec_from_ns(POLL_NS);
	int polls = 0;

	vec_for_each(pid, &handover->targets)
		while (is_traced_by(*pid, handover->tracer_tid) && polls++ < MAX_POLLS)
			nanosleep(&pause, NULL);
}

static void handover_deinit(struct errand *errand)
{
	vec_deinit(&((struct handover *)errand)->targets);
}

static void release_target(struct tracer *tracer, const struct tracee *debugger, uint64_t tid,
			   pid_vec *targets)
{
	struct tracee *target = tid <= INT32_MAX ? tracee_find(tracer, (pid_t)tid) : NULL;

	if (!target || target->process == debugger->process)
		return;
	vec_push(targets, target->process->pid);
	step_aside(tracer, target->process, false, false);
}

/* Any number that stands alone or after an option's letter: 12, -p12, --pid=12, "attach 12". */
static void release_named(struct tracer *tracer, const struct tracee *debugger, pid_vec *targets)
{
	AUTO_TEXT struct text line = {};

	if (!procfs_read(&line, debugger->tid, "cmdline"))
		return;
	for (size_t at = 1; at < line.count; at++) {
		char *start = line.items + at, *end;

		if (!isdigit((unsigned char)*start) || !strchr(" ,=p", start[-1]))
			continue;

		uint64_t number = strtoull(start, &end, 10);

		if (strchr(" ,", *end))
			release_target(tracer, debugger, number, targets);
	}
}

static void leave_and_hand_over(struct tracer *tracer, struct tracee *tracee, pid_vec targets,
				bool unwatched, bool restarts)
{
	static const struct errand_kind waiting = { await_targets, NULL, handover_deinit };

	tracee->leaving = tracee->may_detach = true;
	step_aside(tracer, tracee->process, unwatched, restarts);
	if (!targets.count)
		return;

	struct handover handover = { {}, gettid(), targets };

	errand_start(tracer, tracee, &waiting, xmemdup(&handover, sizeof(handover)));
}

void step_aside_here(struct tracer *tracer, struct tracee *tracee, enum verdict verdict,
		     bool restarts)
{
	/* perf, too, has to leave a process that gains privileges or may not be read. */
	bool unwatched = verdict == PROGRAM_PRIVILEGED || verdict == PROGRAM_HIDDEN;
	pid_vec targets = {};

	if (verdict == PROGRAM_USES_PTRACE)
		release_named(tracer, tracee, &targets);
	leave_and_hand_over(tracer, tracee, targets, unwatched, restarts);
}

void step_aside_for_call(struct tracer *tracer, struct tracee *tracee)
{
	const uint64_t *arguments = tracee->call.arguments;
	pid_vec targets = {};

	if (arguments[0] == PTRACE_ATTACH || arguments[0] == PTRACE_SEIZE)
		release_target(tracer, tracee, (uint32_t)arguments[1], &targets);
	leave_and_hand_over(tracer, tracee, targets, false, false);
}
