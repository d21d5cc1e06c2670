/* Sizing the rings of a recording, and putting its events on threads. */
#include "tracer/capture/perf/perf.h"

#include <inttypes.h>

#include "base/clock.h"

/* A sample takes its whole stack limit in the ring: 64 KiB, a thousand times a second. */
#define USUAL_RING_BYTES (4 * MIB)
#define LARGEST_RING_BYTES (128 * MIB)
#define RING_SPAN_MS 60 /* how long a ring should last, for which it grows at high rates */
#define SMALLEST_RING_BYTES (8 * KIB)
#define AMPLE_RING_BYTES (512 * KIB)
#define ALL_RINGS_BYTES (64 * MIB) /* at the usual rate, unless a CPU's ring would not be ample */
#define MAX_BATCH_BYTES (8 * MIB) /* the most that a ring holds before it wakes its reader */
#define MIN_SAMPLES_IN_RING 8
#define MANY_PERIODS 1000

static struct error *try_events(const struct perf *perf, const struct perf_request *request)
{
	const struct cpu *cpu = perf->cpus.items;

	if (request->sampled)
		TRY(perf_kind_try(request->sampled, perf->rights, request->hz, cpu));
	if (request->off_cpu)
		TRY(error_context(perf_kind_try(perf_kind_named("context-switches"), perf->rights,
						0, cpu),
				  "--off-cpu"));
	for (size_t i = 0; i < request->counter_count; i++)
		TRY(perf_kind_try(request->counters[i], perf->rights, 0, cpu));
	return NULL;
}

/* A container's list of CPUs may name some that the kernel does not have. */
static void drop_absent_cpus(struct perf *perf)
{
	size_t kept = 0;

	vec_for_each(cpu, &perf->cpus)
		if (cpu->usable || perf_cpu_exists(perf->rights, cpu))
			perf->cpus.items[kept++] = *cpu;
	perf->cpus.count = kept;
}

static void close_channels(struct perf *perf)
{
	channel_close(&perf->tasks);
	channel_close(&perf->samples);
	channel_close(&perf->waits);
}

static bool open_channels(struct perf *perf, const struct perf_request *request, size_t bytes)
{
	/* With no other capture, the tree depends on this ring, whose reader also reads procfs. */
	size_t share_bytes = MIN(bytes, (size_t)USUAL_RING_BYTES) / (request->alone ? 2 : 8);
	size_t task_bytes = MIN(MAX(share_bytes, 64 * (size_t)KIB), bytes / 2);
	/* Each wake-up is dear, but a small ring needs its room for a reader that comes late. */
	size_t batch_bytes = MIN(bytes / (bytes < USUAL_RING_BYTES ? 3 : 2),
				 (size_t)MAX_BATCH_BYTES);
	pid_t owner = perf->all_tasks ? EVERY_THREAD : 0;

	task_bytes = MAX(task_bytes, (size_t)getpagesize());
	if (!channel_open(&perf->tasks, &perf->cpus, owner, task_bytes,
			  request->alone ? 1 : task_bytes / 4))
		return false;
	if (request->sampled &&
	    !channel_open(&perf->samples, &perf->cpus, owner, bytes, batch_bytes))
		return false;
	return !request->off_cpu ||
	       channel_open(&perf->waits, &perf->cpus, owner, bytes, bytes / 8);
}

static size_t wanted_ring_bytes(const struct perf *perf, const struct perf_request *request)
{
	size_t span_bytes = (size_t)request->hz * RING_SPAN_MS / 1000 * request->stack_bytes;
	/* The rings of counters are mapped later, and must find room in what the user may lock. */
	bool leave_room = perf->counting.requests.count && geteuid();
	size_t bytes = USUAL_RING_BYTES / (leave_room ? 2 : 1);

	while (bytes > AMPLE_RING_BYTES && bytes * perf->cpus.count > ALL_RINGS_BYTES)
		bytes /= 2;
	if (leave_room)
		return bytes;
	for (; span_bytes > USUAL_RING_BYTES && bytes < LARGEST_RING_BYTES; span_bytes /= 2)
		bytes *= 2;
	return bytes;
}

/* The kernel tells what a user may still lock only by refusing, so this tries ever smaller. */
static struct error *fit_rings(struct perf *perf, const struct perf_request *request)
{
	size_t bytes = wanted_ring_bytes(perf, request);

	while (!open_channels(perf, request, bytes)) {
		int errnum = errno;

		close_channels(perf);
		bytes /= 2;
		if (errnum == EMFILE)
			return error_remedy(error_from_code(errnum, "cannot watch %zu CPUs",
							    perf->cpus.count),
					    "raise ulimit -n");
		if (bytes < MAX((size_t)SMALLEST_RING_BYTES, (size_t)getpagesize()))
			return error_remedy(error_from_code(errnum, "cannot map perf's buffers"),
					    "raise ulimit -l or kernel.perf_event_mlock_kb");
	}
	perf->stack_bytes = MIN(request->stack_bytes, bytes / MIN_SAMPLES_IN_RING);
	return NULL;
}

static void set_stack_attr(struct channel *channel, struct perf_event_attr attr, bool on_exec)
{
	attr.disabled = attr.enable_on_exec = on_exec;
	channel_set_attr(channel, attr);
}

static struct error *choose_events(struct perf *perf, const struct perf_request *request)
{
	channel_set_attr(&perf->tasks, perf_attr_tasks(perf->rights));
	if (request->off_cpu)
		set_stack_attr(&perf->waits, perf_attr_waits(perf->rights, perf->stack_bytes),
			       request->on_exec);
	if (request->sampled)
		set_stack_attr(&perf->samples,
			       perf_attr_samples(request->sampled, perf->rights, request->hz,
						 perf->stack_bytes),
			       request->on_exec);
	if ((perf->all_tasks && !channel_watch_all(&perf->tasks, &perf->cpus, -1)) ||
	    (perf->all_samples &&
	     !channel_watch_all(&perf->samples, &perf->cpus, *request->filter_fd)))
		return error_from_errno("perf cannot watch the CPUs");
	return NULL;
}

static void choose_counters(struct perf *perf, const struct perf_request *request)
{
	perf->counting = perf->newborn = (struct counting){ .rights = perf->rights };
	perf->counting.on_exec = request->on_exec;
	perf->counting.inherit = request->inherit_counts;
	for (size_t i = 0; i < request->counter_count; i++) {
		vec_push(&perf->counting.requests,
			 (struct counter_request){ request->counters[i] });
		vec_push(&perf->newborn.requests, (struct counter_request){ request->counters[i] });
	}
	if (request->alone)
		vec_push(&perf->counting.requests,
			 (struct counter_request){ perf_kind_named("task-clock"), true });
	vec_for_each(cpu, &perf->cpus) {
		bool listed = false;

		vec_for_each(pmu, &perf->pmus)
			listed |= pmu->pmu_type == cpu->pmu_type;
		if (!listed)
			vec_push(&perf->pmus, (struct cpu){ -1, cpu->pmu_type });
	}
}

struct error *perf_create(const struct perf_request *request, struct perf_rights rights,
			  struct perf **out)
{
	struct perf *perf = NEW(struct perf);

	perf->rights = rights;
	perf->all_tasks = request->filter_fd && rights.every_thread;
	/* The period of any other event adapts to what has happened, in other tasks too. */
	perf->all_samples = perf->all_tasks && request->sampled &&
			    perf_kind_is_clock(request->sampled);
	if (request->sampled && perf_kind_is_clock(request->sampled))
		perf->period_ns = NS_PER_S / request->hz;
	perf->swaps_events = request->sampled && !perf->all_tasks && !rights.inherited_reads;
	cpus_list(&perf->cpus);
	drop_absent_cpus(perf);
	choose_counters(perf, request);

	struct error *error = try_events(perf, request)	       ?:
				      fit_rings(perf, request) ?:
								 choose_events(perf, request);

	if (error) {
		perf_destroy(perf);
		return error;
	}
	*out = perf;
	return NULL;
}

void perf_destroy(struct perf *perf)
{
	close_channels(perf);
	forkers_deinit(&perf->forkers);
	counting_deinit(&perf->counting);
	counting_deinit(&perf->newborn);
	vec_deinit(&perf->pmus);
	vec_deinit(&perf->cpus);
	free(perf);
}

struct perf_mark perf_mark(const struct perf *perf)
{
	return (struct perf_mark){ perf->tasks.writers.count, perf->samples.writers.count,
				   perf->waits.writers.count, perf->counting.open.count };
}

void perf_unwatch(struct perf *perf, struct perf_mark mark)
{
	channel_unwatch(&perf->tasks, mark.tasks);
	channel_unwatch(&perf->samples, mark.samples);
	channel_unwatch(&perf->waits, mark.waits);
	counting_unwatch(&perf->counting, mark.counters);
}

struct error *perf_watch(struct perf *perf, pid_t pid, pid_t tid)
{
	struct perf_mark mark = perf_mark(perf);

	if ((perf->all_tasks || channel_watch(&perf->tasks, &perf->cpus, tid)) &&
	    (perf->all_samples || channel_watch(&perf->samples, &perf->cpus, tid)) &&
	    channel_watch(&perf->waits, &perf->cpus, tid) &&
	    counting_watch(&perf->counting, &perf->cpus, pid, tid))
		return NULL;

	int errnum = errno;

	perf_unwatch(perf, mark);
	if (errnum == ESRCH)
		return NULL;

	struct error *error = error_from_code(errnum, "perf cannot watch process %d", pid);

	if (errnum == EMFILE)
		return error_remedy(error, "raise ulimit -n: each thread takes some for each CPU");
	if (errnum == EPERM)
		return error_remedy(error, "raise ulimit -l, or count fewer events");
	return error;
}

bool perf_count_newborn(struct perf *perf, pid_t pid, pid_t tid)
{
	size_t kept = perf->newborn.open.count;

	if (counting_watch(&perf->newborn, &perf->pmus, pid, tid) || errno == ESRCH)
		return true;
	counting_unwatch(&perf->newborn, kept);
	return false;
}

void perf_count_ended(struct perf *perf, pid_t pid, pid_t tid, event_visitor *visit, void *context)
{
	counting_end(&perf->newborn, pid, tid, visit, context);
}

struct relay {
	event_visitor *visit;
	void *context;
	struct perf *perf;
};

static void relay_sample(void *context, struct event *event)
{
	const struct relay *relay = context;

	if (event->type == EVENT_SAMPLE) {
		stack_trim(&relay->perf->trim, event);
		relay->perf->sample_count++;
		relay->perf->sampled_ns += event->sample.weight;
	}
	relay->visit(relay->context, event);
}

static void relay_wait(void *context, struct event *event)
{
	const struct relay *relay = context;

	if (event->type == EVENT_SAMPLE) {
		stack_trim(&relay->perf->trim, event);
		event->type = EVENT_BLOCK;
	}
	relay->visit(relay->context, event);
}

static void relay_task(void *context, struct event *event)
{
	const struct relay *relay = context;

	if (event->type == EVENT_LOST)
		event->type = EVENT_LOST_TASKS;
	if (relay->perf->swaps_events)
		forkers_see(&relay->perf->forkers, event);
	relay->visit(relay->context, event);
}

void perf_drain_stacks(struct perf *perf, event_visitor *visit, void *context)
{
	channel_drain(&perf->samples, relay_sample, &(struct relay){ visit, context, perf });
	channel_drain(&perf->waits, relay_wait, &(struct relay){ visit, context, perf });
}

void perf_drain_tasks(struct perf *perf, event_visitor *visit, void *context)
{
	channel_drain(&perf->tasks, relay_task, &(struct relay){ visit, context, perf });
	counting_drain(&perf->counting, visit, context);
}

/* When the timer's interrupts come late or take too long, some kernels merge its periods. */
static void report_merged_periods(const struct perf *perf, event_visitor *visit, void *context)
{
	int64_t periods = perf->period_ns ? perf->sampled_ns / perf->period_ns : 0;

	if (!periods || periods - perf->sample_count < MAX(periods / 10, MANY_PERIODS))
		return;

	AUTO_FREE char *message = xasprintf("the kernel took %" PRId64
					    "%% of the samples that were "
					    "due, and gave them the weight of the rest; lower -F",
					    100 * perf->sample_count / periods);

	visit(context, &(struct event){ EVENT_NOTE, .time_ns = clock_now_ns(),
					.note = { NOTE_THROTTLED, message } });
}

void perf_finish(struct perf *perf, event_visitor *visit, void *context)
{
	const struct channel *channels[] = { &perf->tasks, &perf->samples, &perf->waits };

	report_merged_periods(perf, visit, context);
	counting_read_own(&perf->counting, visit, context);
	counting_read_own(&perf->newborn, visit, context);
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		struct event lost = { channels[i] == &perf->tasks ? EVENT_LOST_TASKS : EVENT_LOST,
				      .time_ns = clock_now_ns(),
				      .lost = channel_untold_losses(channels[i]) };

		if (lost.lost)
			visit(context, &lost);
	}
}
