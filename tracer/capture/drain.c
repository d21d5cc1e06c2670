/* The threads that empty the kernel's rings. */
#include "tracer/capture/drain.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/thread.h"
#include "tracer/module/file.h"
#include "tracer/procfs/procfs.h"

/*
 * A filling ring wakes its reader. Tasks are also read often, to open a binary before the build
 * deletes it, but only while they keep starting and ending: a wake-up costs as much as two samples.
 */
#define USUAL_PERIOD_NS (100 * NS_PER_MS)
#define BUSY_PERIOD_NS (20 * NS_PER_MS)
#define RETRY_NS (100 * NS_PER_US)

#define KEPT_FREE_BYTES (16 << 20)

/* A record is stamped a moment before it can be read. */
#define IN_FLIGHT_NS (5 * NS_PER_MS)

/* What came of reading the rings once. */
struct round {
	int64_t posted_until_ns; /* no event that is still to be posted is older */
	int64_t pause_ns; /* until the next */
};

/* A thread, and the rings that it reads. */
struct reader {
	struct drain *drain;
	struct round (*read)(struct drain *drain, int64_t now_ns);
	int lane;
	pollfd_vec fds; /* stop_fd, for tasks wake_fd, and then the rings */
	struct thread_handle thread;
};

struct drain {
	const struct drain_config *config;
	int stop_fd, wake_fd;
	atomic_bool resting; /* the reader of tasks pauses for long, unless wake_fd is written */
	atomic_bool tasks_expected; /* since its last round */
	bool running;
	struct reader stacks, tasks;
	struct heap task_events; /* by time */
};

void drain_post(void *inbox, struct event *event)
{
	inbox_post(inbox, event);
}

static struct round read_stacks(struct drain *drain, int64_t now_ns)
{
	perf_drain_stacks(drain->config->perf, drain_post, drain->config->inbox);
	return (struct round){ now_ns, USUAL_PERIOD_NS };
}

static void hold(void *queue, struct event *event)
{
	heap_push_pointer(queue, event->time_ns, event_copy(event));
}

/* Returns false for the event of a process that is not the workload's. */
static bool post_task_event(const struct drain_config *config, struct event *event)
{
	if (config->perf->all_tasks && !bpf_capture_admits(config->bpf, event))
		return false;
	if (config->exec_reader && !exec_reader_see(config->exec_reader, event))
		return true;
	if (event->type == EVENT_MAP) {
		strip_deleted_mark((char *)event->map.path);
		if (config->pins)
			event->map.pinned = file_pins_open(config->pins, event->pid, &event->map);
	}
	inbox_post(config->inbox, event);
	return true;
}

void drain_expect_tasks(struct drain *drain)
{
	drain->tasks_expected = true;
	if (atomic_exchange(&drain->resting, false))
		eventfd_write(drain->wake_fd, 1);
}

/* Returns false if news has come meanwhile. */
static bool begin_rest(struct drain *drain)
{
	const struct drain_config *config = drain->config;

	if (config->exec_reader && exec_reader_has_adopted(config->exec_reader))
		return false;
	drain->resting = true;
	return !drain->tasks_expected && (!config->bpf || bpf_capture_wake_on_next(config->bpf));
}

static struct round read_tasks(struct drain *drain, int64_t now_ns)
{
	const struct drain_config *config = drain->config;
	bool busy = atomic_exchange(&drain->tasks_expected, false);

	drain->resting = false;
	if (drain->tasks.fds.items[1].revents)
		eventfd_read(drain->wake_fd, &(eventfd_t){ 0 });
	if (config->bpf)
		busy |= bpf_capture_drain(config->bpf);
	if (config->perf)
		perf_drain_tasks(config->perf, hold, &drain->task_events);
	/* A later record waits a round: its cause may have reached a ring that was already read. */
	for (struct event *event; (event = heap_pop_pointer(&drain->task_events, now_ns));
	     free(event))
		busy |= post_task_event(config, event);

	int64_t oldest_ns = config->exec_reader ? exec_reader_step(config->exec_reader, now_ns) :
						  INT64_MAX;

	/*
	 * A command line must be read before its process ends, so a record that waits is retried
	 * soon. Under bpf there is none to read, and the record may be any process's on the
	 * machine.
	 */
	if (oldest_ns != INT64_MAX || (drain->task_events.count && config->exec_reader))
		return (struct round){ MIN(oldest_ns, now_ns), RETRY_NS };
	return (struct round){ now_ns,
			       busy || !begin_rest(drain) ? BUSY_PERIOD_NS : USUAL_PERIOD_NS };
}

static void *run_reader(void *context)
{
	struct reader *reader = context;

	thread_prefer_latency();
	while (!reader->fds.items[0].revents) {
		struct round round = reader->read(reader->drain, clock_now_ns());
		struct timespec timeout = timespec_from_ns(round.pause_ns);

		inbox_advance_lane(reader->drain->config->inbox, reader->lane,
				   round.posted_until_ns - IN_FLIGHT_NS);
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
	reader->lane = inbox_add_lane(reader->drain->config->inbox);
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
	AUTO_CLOSE int stop_fd = eventfd(0, EFD_CLOEXEC);
	AUTO_CLOSE int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (stop_fd < 0 || wake_fd < 0)
		return error_from_errno("cannot create an eventfd");

	struct drain *drain = *out = NEW(struct drain);

	*drain = (struct drain){ config, TAKE_FD(stop_fd), TAKE_FD(wake_fd),
				 .stacks = { drain, read_stacks }, .tasks = { drain, read_tasks } };
	add_pollfd(&drain->stacks, drain->stop_fd);
	add_pollfd(&drain->tasks, drain->stop_fd);
	add_pollfd(&drain->tasks, drain->wake_fd);
	return NULL;
}

struct error *drain_start(struct drain *drain)
{
	const struct drain_config *config = drain->config;

	keep_freed_memory();
	drain->running = true;
	if (config->bpf)
		add_pollfd(&drain->tasks, bpf_capture_fd(config->bpf));
	if (config->perf) {
		channel_add_pollfds(&config->perf->tasks, &drain->tasks.fds);
		channel_add_pollfds(&config->perf->samples, &drain->stacks.fds);
		channel_add_pollfds(&config->perf->waits, &drain->stacks.fds);
	}
	if (drain->stacks.fds.count > 1)
		TRY(start_reader(&drain->stacks, "drain-stacks"));
	return config->bpf || config->perf ? start_reader(&drain->tasks, "drain-tasks") : NULL;
}

void drain_stop(struct drain *drain)
{
	const struct drain_config *config = drain->config;

	if (!TAKE(drain->running, false))
		return;
	eventfd_write(drain->stop_fd, 1);
	thread_join(&drain->stacks.thread);
	thread_join(&drain->tasks.thread);
	if (config->perf)
		read_stacks(drain, INT64_MAX);
	read_tasks(drain, INT64_MAX);
	if (config->perf)
		perf_finish(config->perf, drain_post, config->inbox);
	if (config->bpf)
		bpf_capture_finish(config->bpf);
}

void drain_destroy(struct drain *drain)
{
	drain_stop(drain);
	close(drain->stop_fd);
	close(drain->wake_fd);
	vec_deinit(&drain->stacks.fds);
	vec_deinit(&drain->tasks.fds);
	vec_deinit(&drain->task_events);
	free(drain);
}
