/* A thread for each errand, which is left behind if it hangs. */
#include "tracer/capture/ptrace/tracee/errand.h"

#include <signal.h>

#include "base/thread.h"

#define PATIENCE_TICKS (2 * NS_PER_S / TRACER_TICK_NS)
#define MAX_RUNNING 256

static atomic_int running;

static void release(struct errand *errand)
{
	if (--errand->references)
		return;
	if (errand->kind->deinit)
		errand->kind->deinit(errand);
	free(errand);
}

static void *run(void *argument)
{
	struct errand *errand = argument;

	errand->kind->run(errand);
	errand->done = true;
	release(errand);
	running--;
	kill(getpid(), SIGCHLD);
	return NULL;
}

void errand_start(struct tracer *tracer, struct tracee *tracee, const struct errand_kind *kind,
		  struct errand *errand)
{
	errand->kind = kind;
	errand->references = 2;
	errand->expires_at_tick = tracer->ticks + PATIENCE_TICKS;
	tracee->errand = errand;
	vec_push(&tracer->on_errands, tracee);
	if (++running <= MAX_RUNNING && thread_start_detached(run, errand))
		return;
	running--;
	errand->references = 1;
	errand->expires_at_tick = 0;
}

struct tracee *errand_next_due(const struct tracer *tracer)
{
	vec_for_each(tracee, &tracer->on_errands)
		if ((*tracee)->errand->done || (*tracee)->errand->expires_at_tick <= tracer->ticks)
			return *tracee;
	return NULL;
}

void errand_conclude(struct tracer *tracer, struct tracee *tracee)
{
	struct errand *errand = TAKE_PTR(tracee->errand);

	vec_for_each(other, &tracer->on_errands)
		if (*other == tracee)
			*other = vec_last(&tracer->on_errands);
	tracer->on_errands.count--;
	if (errand->kind->conclude)
		errand->kind->conclude(tracer, tracee, errand, errand->done);
	release(errand);
}
