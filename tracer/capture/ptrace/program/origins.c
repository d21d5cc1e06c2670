/*
 * make lists a job only after the fork, and forgets it once it has waited for it. So a job is
 * looked up at its own stops: at its exec if make has been quick enough, and at its exit at the
 * latest.
 */
#include "tracer/capture/ptrace/program/origins.h"

#include "base/clock.h"
#include "tracer/capture/ptrace/tracee/errand.h"

/* make is ready to run by then, and needs some microseconds on a CPU. */
#define FIRST_PAUSE_NS (20 * NS_PER_US)
#define LONGEST_PAUSE_NS (2 * NS_PER_MS)
#define MAX_PAUSES 1000

struct listing {
	struct errand errand;
	struct job_ticket *ticket;
	struct reader reader;
};

static void try_ticket(struct tracer *tracer, struct traced_process *process,
		       enum job_search search)
{
	if (process->ticket && job_ticket_redeem(process->ticket, &tracer->reader, search))
		free(TAKE_PTR(process->ticket));
}

void origins_retry(struct tracer *tracer, struct traced_process *process)
{
	try_ticket(tracer, process, SEARCH_ALL_JOBS);
}

void origins_see_fork(struct tracer *tracer, struct tracee *parent, struct traced_process *child)
{
	struct starter *starter = parent->process->starter;

	origins_retry(tracer, parent->process);
	if (!starter)
		return;
	child->ticket = starter_read_fork(starter, &tracer->reader, parent->tid, child->pid);
	child->starter = starter_for_child(starter, child->pid);
}

void origins_see_exec(struct tracer *tracer, struct traced_process *process,
		      const struct event_exec *exec)
{
	if (!tracer->config.origins)
		return;
	starter_destroy(process->starter);
	process->starter = starter_create(process->pid, exec, tracer->config.inbox);
	try_ticket(tracer, process, SEARCH_NEWEST_JOB);
}

void origins_see_running(struct tracer *tracer, struct traced_process *process)
{
	AUTO_FREE char *exe = procfs_link(process->pid, "exe");

	origins_see_exec(tracer, process, &(struct event_exec){ .exe = exe });
}

static void await_listing(struct errand *errand)
{
	struct listing *listing = (struct listing *)errand;
	int64_t pause_ns = FIRST_PAUSE_NS;

	for (int i = 0; i < MAX_PAUSES && !job_ticket_is_due(listing->ticket, &listing->reader);
	     i++) {
		struct timespec pause = timespec_from_ns(pause_ns);

		nanosleep(&pause, NULL);
		pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS);
	}
}

static void conclude(struct tracer *tracer, struct tracee *tracee, struct errand *errand, bool done)
{
	(void)tracee;
	(void)done;
	job_ticket_redeem(((struct listing *)errand)->ticket, &tracer->reader, SEARCH_ALL_JOBS);
}

static void listing_deinit(struct errand *errand)
{
	struct listing *listing = (struct listing *)errand;

	free(listing->ticket);
	reader_deinit(&listing->reader);
}

void origins_settle(struct tracer *tracer, struct tracee *tracee)
{
	static const struct errand_kind kind = { await_listing, conclude, listing_deinit };

	origins_retry(tracer, tracee->process);
	/* After a vfork, make itself waits for the child's exec or its end. */
	if (!tracee->process->ticket || tracee->awaits_exec)
		return;

	struct listing *listing = NEW(struct listing);

	listing->ticket = TAKE_PTR(tracee->process->ticket);
	errand_start(tracer, tracee, &kind, &listing->errand);
}
