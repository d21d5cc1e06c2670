/* The threads that empty the kernel's rings. */
#include "tracer/capture/drain.h"

#include <malloc.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/thread.h"
#include "tracer/module/file.h"
#include "tracer/procfs/procfs.h"

/* Stacks wake their reader. Tasks are read often, to open a binary before the build deletes it. */
#define STACK_PERIOD_NS (100 * NS_PER_MS)
#define TASK_PERIOD_NS (20 * NS_PER_MS)
#define RETRY_NS (100 * NS_PER_US)

#define KEPT_FREE_BYTES (16 << 20)

/* A record is stamped a moment before it can be read. */
#define IN_FLIGHT_NS (5 * NS_PER_MS)

/* A thread, and the rings that it reads. */
struct reader {
	struct drain *drain;
	/* Reads the rings, and returns the time of the oldest event that it has yet to post. */
	int64_t (*read)(struct drain *drain, int64_t now_ns);
	int64_t period_ns;
	int lane;
	pollfd_vec fds; /* the first asks it to stop */
	struct thread_handle thread;
};

struct drain {
	struct drain_config config;
	int stop_fd;
	struct reader stacks, tasks;
	struct heap task_events; /* by time */
};

void drain_post(void *inbox, struct event *event)
{
	inbox_post(inbox, event);
}

static int64_t read_stacks(struct drain *drain, int64_t now_ns)
{
	(void)now_ns;
	perf_drain_stacks(drain->config.perf, drain_post, drain->config.inbox);
	return INT64_MAX;
}

static void hold(void *queue, struct event *event)
{
	heap_push_pointer(queue, event->time_ns, event_copy(event));
}

static void post_task_event(const struct drain_config *config, struct event *event)
{
	if (config->perf->all_tasks && !bpf_capture_admits(config->bpf, event))
		return;
	if (config->exec_reader && !exec_reader_see(config->exec_reader, event))
		return;
	if (event->type == EVENT_MAP) {
		strip_deleted_mark((char *)event->map.path);
		if (config->pins)
			event->map.pinned = file_pins_open(config->pins, event->pid, &event->map);
	}
	inbox_post(config->inbox, event);
}

static int64_t read_tasks(struct drain *drain, int64_t now_ns)
{
	const struct drain_config *config = &drain->config;

	if (config->bpf)
		bpf_capture_drain(config->bpf);
	if (config->perf)
		perf_drain_tasks(config->perf, hold, &drain->task_events);
	/* A later record waits a round: its cause may have reached a ring that was already read. */
	for (struct event *event; (event = heap_pop_pointer(&drain->task_events, now_ns));
	     free(event))
		post_task_event(config, event);

	int64_t oldest_ns = config->exec_reader ? exec_reader_step(config->exec_reader, now_ns) :
						  INT64_MAX;

	return drain->task_events.count ? MIN(oldest_ns, now_ns) : oldest_ns;
}

static void *run_reader(void *context)
{
	struct reader *reader = context;

	thread_prefer_latency();
	while (!reader->fds.items[0].revents) {
		int64_t now_ns = clock_now_ns(), oldest_ns = reader->read(reader->drain, now_ns);
		struct timespec timeout =
			timespec_from_ns(oldest_ns == INT64_MAX ? reader->period_ns : RETRY_NS);

		inbox_advance_lane(reader->drain->config.inbox, reader->lane,
				   MIN(oldest_ns, now_ns) - IN_FLIGHT_NS);
		ppoll(reader->fds.items, reader->fds.count, &timeout, NULL);
	}
	return NULL;
}

static void add_pollfd(struct reader *reader, int fd)
{
	vec_push(&reader->fds, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static struct error *start_reader(struct reader *reader, const char *name)
{
	if (reader->fds.count == 1)
		return NULL;
	reader->lane = inbox_add_lane(reader->drain->config.inbox);
	return thread_start(&reader->thread, name, run_reader, reader);
}

/*
 * Each batch of stacks is allocated here and then freed by the recorder. glibc would give those
 * pages back every time, and faulting them in again cost more than copying the stacks.
 */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
	mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
#endif
}

struct error *drain_create(const struct drain_config *config, struct drain **out)
{
	int stop_fd = eventfd(0, EFD_CLOEXEC);

	if (stop_fd < 0)
		return error_from_errno("cannot create an eventfd");

	struct drain *drain = NEW(struct drain);

	*drain = (struct drain){ *config, stop_fd,
				 .stacks = { drain, read_stacks, STACK_PERIOD_NS },
				 .tasks = { drain, read_tasks, TASK_PERIOD_NS } };
	keep_freed_memory();
	add_pollfd(&drain->stacks, stop_fd);
	add_pollfd(&drain->tasks, stop_fd);
	if (config->bpf)
		add_pollfd(&drain->tasks, bpf_capture_fd(config->bpf));
	if (config->perf) {
		channel_add_pollfds(&config->perf->tasks, &drain->tasks.fds);
		channel_add_pollfds(&config->perf->samples, &drain->stacks.fds);
		channel_add_pollfds(&config->perf->waits, &drain->stacks.fds);
	}

	struct error *error = start_reader(&drain->stacks, "drain-stacks") ?:
				      start_reader(&drain->tasks, "drain-tasks");

	if (error)
		drain_destroy(drain);
	else
		*out = drain;
	return error;
}

void drain_destroy(struct drain *drain)
{
	eventfd_write(drain->stop_fd, 1);
	thread_join(&drain->stacks.thread);
	thread_join(&drain->tasks.thread);
	if (drain->config.perf)
		read_stacks(drain, INT64_MAX);
	read_tasks(drain, INT64_MAX);
	if (drain->config.perf)
		perf_finish(drain->config.perf, drain_post, drain->config.inbox);
	if (drain->config.bpf)
		bpf_capture_finish(drain->config.bpf);
	close(drain->stop_fd);
	vec_deinit(&drain->stacks.fds);
	vec_deinit(&drain->tasks.fds);
	vec_deinit(&drain->task_events);
	free(drain);
}
