/* Opening and draining the rings of one stream of perf records. */
#include "tracer/capture/perf/channel.h"

#include <sys/ioctl.h>

#include "base/clock.h"

bool channel_open(struct channel *channel, const cpu_vec *cpus, pid_t owner, size_t ring_bytes,
		  size_t wakeup_bytes)
{
	vec_for_each(cpu, cpus) {
		/* An event of our own holds the ring: one of the workload's would hang up. */
		AUTO_CLOSE int fd = perf_attr_open(perf_attr_ring(wakeup_bytes), owner, cpu);
		struct ring ring;

		if (fd < 0 || !ring_map(&ring, fd, ring_bytes))
			return false;
		vec_push(&channel->rings, (struct channel_ring){ TAKE_FD(fd), ring });
	}
	return true;
}

bool channel_watch(struct channel *channel, const cpu_vec *cpus, pid_t tid)
{
	for (size_t i = 0; i < channel->rings.count; i++) {
		int fd = perf_attr_open(channel->attr, tid, &cpus->items[i]);

		if (fd < 0)
			return false;
		vec_push(&channel->writers, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, channel->rings.items[i].fd))
			return false;
	}
	return true;
}

bool channel_watch_all(struct channel *channel, const cpu_vec *cpus, int filter_fd)
{
	channel_set_attr(channel, perf_attr_for_every_thread(channel->attr));
	if (!channel_watch(channel, cpus, EVERY_THREAD))
		return false;
	vec_for_each(fd, &channel->writers)
		if ((filter_fd >= 0 && ioctl(*fd, PERF_EVENT_IOC_SET_BPF, filter_fd)) ||
		    ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0))
			return false;
	return true;
}

void channel_set_attr(struct channel *channel, struct perf_event_attr attr)
{
	channel->attr = attr;
	channel->format = perf_attr_format(&attr);
}

void channel_unwatch(struct channel *channel, size_t kept)
{
	while (channel->writers.count > kept)
		close(vec_pop(&channel->writers));
}

void channel_close(struct channel *channel)
{
	channel_unwatch(channel, 0);
	vec_for_each(each, &channel->rings) {
		ring_unmap(&each->ring);
		close(each->fd);
	}
	vec_deinit(&channel->writers);
	vec_deinit(&channel->rings);
}

void channel_add_pollfds(const struct channel *channel, pollfd_vec *fds)
{
	vec_for_each(each, &channel->rings)
		vec_push(fds, (struct pollfd){ .fd = each->fd, .events = POLLIN });
}

struct decoder {
	struct record_format format;
	event_visitor *visit;
	void *context;
	int64_t lost;
};

static void report_damage(const struct decoder *decoder)
{
	struct event lost = { .type = EVENT_LOST, .time_ns = clock_now_ns(), .lost = 1 };

	decoder->visit(decoder->context, &lost);
}

static void decode(void *context, const void *record, size_t size)
{
	struct decoder *decoder = context;
	struct event event;
	enum record_result result = record_decode(record, size, decoder->format, &event);

	if (result == RECORD_DAMAGED)
		report_damage(decoder);
	if (result != RECORD_EVENT)
		return;
	if (event.type == EVENT_LOST)
		decoder->lost += event.lost;
	decoder->visit(decoder->context, &event);
}

int64_t ring_drain_events(struct ring *ring, struct record_format format, event_visitor *visit,
			  void *context)
{
	struct decoder decoder = { format, visit, context };

	if (!ring_drain(ring, decode, &decoder))
		report_damage(&decoder);
	return decoder.lost;
}

void channel_drain(struct channel *channel, event_visitor *visit, void *context)
{
	vec_for_each(each, &channel->rings)
		channel->lost += ring_drain_events(&each->ring, channel->format, visit, context);
}

int64_t channel_untold_losses(const struct channel *channel)
{
	int64_t total = 0;
	bool overflowed = false;

	/*
	 * The kernel's total also counts timer periods that it merged into the next sample's
	 * weight, in any task. Those are no loss, so it is asked only if a ring ended full.
	 */
	vec_for_each(each, &channel->rings)
		overflowed |= each->ring.was_full;
	if (!overflowed)
		return 0;
	vec_for_each(fd, &channel->writers) {
		struct {
			int64_t value, lost;
		} reading;

		if (read(*fd, &reading, sizeof(reading)) == sizeof(reading))
			total += reading.lost;
	}
	return MAX(total - channel->lost, 0);
}
