/* Counting events for each thread, with inherit_stat. */
#include "tracer/capture/perf/counting.h"

#include <sched.h>
#include <signal.h>

#include "base/clock.h"
#include "base/thread.h"

/* A READ record takes 56 bytes, so the largest ring holds the exits of over 2,000 threads. */
#define MAX_RING_BYTES (128 * KIB)
#define ALL_RINGS_BYTES (512 * KIB)

/* Every PMU has this many counters. */
#define PINNED_COUNTERS 4

/*
 * The kernel writes a READ record from whichever CPU the task exits on, and only the lock of the
 * one event keeps two writers apart. So each event needs a ring of its own.
 */
static bool map_ring(struct counter *counter, size_t share_bytes)
{
	size_t page_size = getpagesize(), size = MAX((size_t)MAX_RING_BYTES, page_size);

	while (size > MAX(share_bytes, page_size))
		size /= 2;
	return ring_map(&counter->ring, counter->inherited_fd, size);
}

static bool open_counter(struct counting *counting, struct counter *counter, const struct cpu *cpu,
			 bool pinned, size_t share_bytes)
{
	struct perf_event_attr attr = perf_attr_counter(counter->request.kind, counting->rights);

	attr.disabled = attr.enable_on_exec = counting->on_exec;
	if (counting->inherit) {
		counter->format = perf_attr_format(&attr);
		counter->inherited_fd = perf_attr_open(attr, counter->tid, cpu);
		if (counter->inherited_fd < 0 || !map_ring(counter, share_bytes))
			return false;
	}
	/*
	 * Reading the inherited event gives a sum with all descendants, so the thread needs
	 * another. That also keeps the kernel from swapping this thread's events with a child's,
	 * after which the child would exit with no READ record.
	 */
	attr.inherit = attr.inherit_stat = 0;
	attr.pinned = pinned;
	counter->own_fd = perf_attr_open(attr, counter->tid, cpu);
	return counter->own_fd >= 0;
}

bool counting_watch(struct counting *counting, const cpu_vec *cpus, pid_t pid, pid_t tid)
{
	/* Of many threads that are watched, only the first few get large rings. */
	size_t rings = counting->open.count + counting->requests.count * cpus->count;
	size_t share_bytes = MAX(ALL_RINGS_BYTES, 32 * KIB * cpus->count) / MAX(rings, 1);
	int hardware = 0;

	vec_for_each(request, &counting->requests) {
		bool pinned = request->kind->type == PERF_TYPE_HARDWARE &&
			      ++hardware <= PINNED_COUNTERS;

		vec_for_each(cpu, cpus) {
			vec_push(&counting->open, (struct counter){ *request, pid, tid, -1, -1 });
			if (!open_counter(counting, &vec_last(&counting->open), cpu, pinned,
					  share_bytes))
				return false;
		}
	}
	return true;
}

static void close_counter(struct counter *counter)
{
	ring_unmap(&counter->ring);
	close_cleanup(&counter->own_fd);
	close_cleanup(&counter->inherited_fd);
}

void counting_unwatch(struct counting *counting, size_t kept)
{
	while (counting->open.count > kept)
		close_counter(&vec_pop(&counting->open));
}

void counting_deinit(struct counting *counting)
{
	counting_unwatch(counting, 0);
	vec_deinit(&counting->open);
	vec_deinit(&counting->requests);
}

struct labeller {
	const struct counter_request *request;
	event_visitor *visit;
	void *context;
};

static void label(void *context, struct event *event)
{
	const struct labeller *labeller = context;
	const struct perf_kind *kind = labeller->request->kind;
	struct event_counter count = event->counter;

	if (event->type == EVENT_COUNTER && labeller->request->as_cpu_time) {
		event->type = EVENT_CPU_TIME;
		event->cpu_ns = count.value;
	} else if (event->type == EVENT_COUNTER) {
		event->counter.name = kind->name;
		if (kind->type == PERF_TYPE_SOFTWARE)
			event->counter.enabled_ns = event->counter.running_ns = 0;
	}
	labeller->visit(labeller->context, event);
}

void counting_drain(struct counting *counting, event_visitor *visit, void *context)
{
	vec_for_each(counter, &counting->open)
		if (counter->ring.control)
			ring_drain_events(&counter->ring, counter->format, label,
					  &(struct labeller){ &counter->request, visit, context });
}

static void read_own(const struct counter *counter, pid_t tid, event_visitor *visit, void *context)
{
	int64_t reading[3];

	if (read(counter->own_fd, reading, sizeof(reading)) == sizeof(reading))
		label(&(struct labeller){ &counter->request, visit, context },
		      &(struct event){ EVENT_COUNTER, counter->pid, tid, clock_now_ns(),
				       .counter = { NULL, reading[0], reading[1], reading[2] } });
}

void counting_read_own(struct counting *counting, event_visitor *visit, void *context)
{
	vec_for_each(counter, &counting->open)
		read_own(counter, counter->tid, visit, context);
}

void counting_end(struct counting *counting, pid_t pid, pid_t tid, event_visitor *visit,
		  void *context)
{
	for (size_t i = counting->open.count; i--;) {
		struct counter *counter = &counting->open.items[i];

		/* A thread that has called exec ends under the pid. */
		if (counter->pid != pid || (tid != pid && counter->tid != tid))
			continue;
		read_own(counter, tid, visit, context);
		close_counter(counter);
		*counter = vec_pop(&counting->open);
	}
}

static void *tell_tid(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

static void notice(void *seen, struct event *event)
{
	*(bool *)seen |= event->type == EVENT_COUNTER;
}

bool counting_can_inherit(struct perf_rights rights)
{
	AUTO(counting_deinit) struct counting trial = { .rights = rights, .inherit = true };
	AUTO_ERROR struct error *error = NULL;
	struct thread_handle thread = {};
	bool seen = false;
	pid_t tid = 0;

	vec_push(&trial.requests, (struct counter_request){ perf_kind_named("task-clock") });
	if (!counting_watch(&trial, &(cpu_vec){ &(struct cpu){ sched_getcpu() }, 1 }, getpid(),
			    gettid()) ||
	    (error = thread_start(&thread, "trial", tell_tid, &tid)))
		return false;
	thread_join(&thread);
	/* A join returns a moment before the thread's exit is over. */
	for (int tries = 1000; tries && !tgkill(getpid(), tid, 0); tries--)
		usleep(100);
	counting_drain(&trial, notice, &seen);
	return seen;
}
