/* One cheap call rules out all the threads of a process that sleeps, as most do. */
#include "tracer/capture/ptrace/rounds.h"

#include "base/clock.h"
#include "tracer/capture/ptrace/program/origins.h"
#include "tracer/capture/ptrace/tracee/sleeps.h"

/* With very many tracees, rounds grow rarer, so as to take this fraction of a CPU at most. */
#define REST_FACTOR 500

static void look_at_process(struct tracer *tracer, const struct tracee *tracee, int64_t now_ns)
{
	struct traced_process *process = tracee->process;

	if (TAKE(process->looked_at_ns, now_ns) == now_ns)
		return;

	int64_t cpu_ns = process_cpu_ns(process->pid);

	process->has_run = TAKE(process->cpu_ns, cpu_ns) != cpu_ns;
	if (process->held_ns - process->posted_held_ns < NS_PER_MS)
		return;
	process->posted_held_ns = process->held_ns;
	tracee_post(tracer, tracee,
		    (struct event){ EVENT_GAUGE, .gauge = { UNKNOWN, UNKNOWN, process->held_ns } });
}

static int64_t thread_cpu_ns(const struct tracee *tracee)
{
	struct proc_schedule schedule;

	if (!tracee->process->threaded)
		return tracee->process->cpu_ns;
	if (tracee->process->has_run && procfs_schedule(tracee->tid, &schedule))
		return schedule.cpu_ns;
	return tracee->sleep.cpu_ns;
}

static void look_at(struct tracer *tracer, struct tracee *tracee, int64_t now_ns)
{
	/* The kernel gives a process's signals to these threads first. */
	bool gets_signals = tracee->tid == tracee->process->pid || tracee->has_forked;
	bool lacks_timer = tracer->config.sample_hz && tracee->timer.state == TIMER_NONE &&
			   !tracee->awaits_exec;

	if (tracee->newborn || tracee->exiting || tracee->leaving || tracee->errand)
		return;
	look_at_process(tracer, tracee, now_ns);
	origins_retry(tracer, tracee->process);
	if (tracee->interrupt_at_ns && tracee->interrupt_at_ns <= now_ns) {
		tracee->interrupt_at_ns = 0;
		tracee_interrupt(tracee);
	}
	if (!gets_signals && !lacks_timer)
		return;

	int64_t cpu_ns = thread_cpu_ns(tracee);

	if (lacks_timer && !tracee->interrupted && tracee->sleep.cpu_ns &&
	    cpu_ns != tracee->sleep.cpu_ns)
		tracee_interrupt(tracee);
	sleep_note_update(tracee, cpu_ns);
}

void rounds_make(struct tracer *tracer)
{
	int64_t now_ns = clock_now_ns();

	if (now_ns < tracer->next_round_ns)
		return;

	int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	map_for_each(slot, &tracer->tracees)
		look_at(tracer, slot->value.pointer, now_ns);

	int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;

	tracer->next_round_ns = now_ns + MIN(cost_ns * REST_FACTOR, NS_PER_S);
}
