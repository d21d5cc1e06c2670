/* The scripts that create and delete timers, and the meaning of their signals. */
#include "tracer/capture/ptrace/sample/timers.h"

#include <inttypes.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/tracee/stub.h"

/* The value that our timers' signals carry. */
#define TIMER_MARK 0x73746b70

#define KERNEL_SA_RESTORER 0x04000000

/* Each timer takes one of the user's queued signals, of which the workload must have enough. */
#define MAX_LOST_TIMERS 64

/* A thread counts as not sampled if its timer missed more than this, and over half of its time. */
#define NEGLIGIBLE_NS (50 * NS_PER_MS)

/* The data of the script, in the kernel's layout. */
struct timer_data {
	struct {
		uint64_t value;
		int32_t signal, method, tid, unused[11];
	} event;
	struct itimerspec schedule;
	struct {
		uint64_t handler, flags, restorer, mask;
	} action;
};

_Static_assert(sizeof(struct timer_data) <= sizeof(((struct script *)0)->data), "it must fit");

static int64_t period_ns(const struct tracer *tracer)
{
	return NS_PER_S / tracer->config.sample_hz;
}

/* Sooner than the rest, so that a short process has a chance of a sample. */
static int64_t first_period_ns(const struct tracer *tracer)
{
	return period_ns(tracer) / 2;
}

static bool may_run_scripts(const struct tracer *tracer, const struct proc_status *status)
{
	return !tracer->trials.why_no_timers && !status->has_shadow_stack &&
	       !trials_miss_filter(&tracer->trials, status);
}

/* Without a handler, the signal would kill the process once the tracer has gone. */
static void add_handler(const struct tracee *tracee, const struct stopped_thread *thread,
			struct script *script)
{
	struct timer_data *data = (struct timer_data *)script->data;

	data->action.handler = stub_address(tracee->process, arch_stub_handler);
	data->action.restorer = stub_address(tracee->process, arch_stub_restorer);
	data->action.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER;
	script_add(script,
		   (struct system_call){ SYS_rt_sigaction,
					 { TIMER_SIGNAL,
					   script_address(thread, script, &data->action), 0,
					   sizeof(data->action.mask) } },
		   0);
}

static void add_timer(const struct stopped_thread *thread, struct script *script, int flags)
{
	struct timer_data *data = (struct timer_data *)script->data;
	struct system_call *create =
		script_add(script,
			   (struct system_call){ SYS_timer_create,
						 { CLOCK_THREAD_CPUTIME_ID,
						   script_address(thread, script, &data->event) } },
			   0);
	struct system_call *set =
		script_add(script,
			   (struct system_call){
				   SYS_timer_settime,
				   { 0, flags, script_address(thread, script, &data->schedule) } },
			   0);

	/* The kernel writes the new id straight into the next call. */
	create->arguments[2] = script_address(thread, script, &set->arguments[0]);
}

/* Fills the rest of the script with deletions of dead timers, and runs it. */
static bool run_script(struct traced_process *process, const struct stopped_thread *thread,
		       struct script *script)
{
	int_vec left = process->dead_timers;

	while (left.count && script->call_count < SCRIPT_CALLS)
		script_add(script, (struct system_call){ SYS_timer_delete, { vec_pop(&left) } }, 0);
	if (!stub_run(process, thread, script))
		return false;
	process->dead_timers = left;
	return true;
}

/* aarch64 runs a script only at a system call. Until then, each attempt can serve as a sample. */
static void count_without_timer(struct tracee *tracee)
{
	struct proc_schedule schedule;

	if (procfs_schedule(tracee->tid, &schedule))
		tracee->timer.owed_ns += schedule.cpu_ns -
					 TAKE(tracee->timer.counted_ns, schedule.cpu_ns);
}

static void start(struct tracer *tracer, struct tracee *tracee, const struct stopped_thread *thread)
{
	struct traced_process *process = tracee->process;
	/* Only a timer that may have to be deleted is worth the stop that tells its id. */
	bool announces = tracee->tid != process->pid || tracer->config.attaching;
	struct script script = {};
	struct timer_data *data = (struct timer_data *)script.data;
	struct proc_status status;

	if (thread->compat || !process->vdso || process->lost_timers >= MAX_LOST_TIMERS ||
	    !procfs_status(tracee->tid, &status) || !may_run_scripts(tracer, &status)) {
		tracee->timer.state = TIMER_REFUSED;
		return;
	}
	data->event.value = TIMER_MARK;
	data->event.signal = TIMER_SIGNAL;
	data->event.method = SIGEV_THREAD_ID;
	data->event.tid = status.inner_tid;
	data->schedule.it_interval = timespec_from_ns(period_ns(tracer));
	/* A time in the past fires at once. */
	data->schedule.it_value = timespec_from_ns(announces ? 1 : first_period_ns(tracer));
	if (!((status.signals_ignored | status.signals_caught) & signal_bit(TIMER_SIGNAL)))
		add_handler(tracee, thread, &script);
	add_timer(thread, &script, announces ? TIMER_ABSTIME : 0);
	if (run_script(process, thread, &script))
		tracee->timer.state = announces ? TIMER_ANNOUNCING : TIMER_RUNNING;
	else if (thread->call.number != NO_CALL)
		tracee->timer.state = TIMER_REFUSED;
	else
		count_without_timer(tracee);
}

static bool wants_timer(const struct tracer *tracer, const struct tracee *tracee)
{
	return tracer->config.sample_hz && tracee->timer.state == TIMER_NONE && !tracee->leaving &&
	       !tracee->awaits_exec && !tracer->ending;
}

void timer_start(struct tracer *tracer, struct tracee *tracee)
{
	struct stopped_thread thread;

	if (wants_timer(tracer, tracee) && arch_read_thread(tracee->tid, &thread))
		start(tracer, tracee, &thread);
}

void timer_forget(struct tracee *tracee)
{
	tracee->timer = (struct thread_timer){ .counted_ns = tracee->timer.counted_ns };
	tracee->process->dead_timers.count = 0;
	tracee->process->lost_timers = 0;
}

void timer_start_after_exec(struct tracer *tracer, struct tracee *tracee)
{
	struct stopped_thread thread;

	if (!wants_timer(tracer, tracee) || !arch_read_thread(tracee->tid, &thread))
		return;
	/* The exec has yet to store its result. */
	thread.call.number = SYS_execve;
	thread.result = 0;
	start(tracer, tracee, &thread);
}

void timer_give_up(struct tracee *tracee)
{
	if (!TAKE(tracee->timer.has_fired, false))
		return;
	tracee->timer.state = TIMER_NONE;
	vec_push(&tracee->process->dead_timers, tracee->timer.id);
}

void timer_stop(struct tracer *tracer, struct tracee *tracee)
{
	struct stopped_thread thread;
	struct proc_status status;

	timer_give_up(tracee);
	if (tracee->process->dead_timers.count && procfs_status(tracee->tid, &status) &&
	    may_run_scripts(tracer, &status) && arch_read_thread(tracee->tid, &thread))
		run_script(tracee->process, &thread, &(struct script){});
}

bool timer_claim(const struct tracer *tracer, struct tracee *tracee, const siginfo_t *info)
{
	struct thread_timer *timer = &tracee->timer;

	if (info->si_code != SI_TIMER || info->si_value.sival_int != TIMER_MARK)
		return false;
	/* One that an earlier recorder left behind means nothing. */
	if (timer->state == TIMER_NONE || timer->state == TIMER_REFUSED ||
	    (timer->has_fired && info->si_timerid != timer->id))
		return true;

	/* It fires on the scheduler's tick, which may come several periods late. */
	int64_t cpu_ns = info->si_overrun * period_ns(tracer) +
			 (timer->has_fired ? period_ns(tracer) : first_period_ns(tracer));

	if (timer->state == TIMER_RUNNING) {
		timer->owed_ns += cpu_ns;
		timer->counted_ns += cpu_ns;
	}
	timer->state = TIMER_RUNNING;
	timer->has_fired = true;
	timer->id = info->si_timerid;
	return true;
}

void timer_retire(struct tracer *tracer, struct tracee *tracee, int64_t cpu_ns)
{
	const struct thread_timer *timer = &tracee->timer;
	struct proc_schedule schedule = {};

	if (!tracer->config.sample_hz)
		return;
	if (!known(cpu_ns))
		procfs_schedule(tracee->tid, &schedule);

	int64_t missed_ns = known_or(cpu_ns, schedule.cpu_ns) - timer->counted_ns;

	timer_give_up(tracee);
	if (timer->state == TIMER_ANNOUNCING)
		tracee->process->lost_timers++;
	if (timer->state == TIMER_REFUSED ||
	    missed_ns > MAX(NEGLIGIBLE_NS + 2 * period_ns(tracer), timer->counted_ns)) {
		tracer->unsampled_threads++;
		tracer->unsampled_cpu_ns += MAX(missed_ns, 0);
	}
}

void timers_post_note(struct tracer *tracer)
{
	int64_t threads = tracer->unsampled_threads;

	if (tracer->trials.why_no_timers)
		inbox_post_note(tracer->config.inbox, "unsampled", "no thread could be sampled: %s",
				tracer->trials.why_no_timers);
	else if (threads)
		inbox_post_note(tracer->config.inbox, "unsampled",
				"%" PRId64 " thread%s could not be sampled, with %s of CPU time: "
				"without perf, a thread has no samples if it has a seccomp filter "
				"of its own, is 32-bit, or blocks signal 33",
				threads, threads == 1 ? "" : "s",
				format_duration(tracer->unsampled_cpu_ns).text);
}
