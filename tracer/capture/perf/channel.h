/* One stream of perf records: a ring for each CPU, and the events that write to them. */
#pragma once

#include <poll.h>

#include "tracer/capture/perf/attr.h"
#include "tracer/capture/perf/ring.h"
#include "tracer/events/inbox.h"

typedef VEC(struct pollfd) pollfd_vec;
typedef VEC(int) fd_vec;

struct channel_ring {
	int fd;
	struct ring ring;
};

/* A zeroed channel is closed, and does nothing when it is used. */
struct channel {
	struct perf_event_attr attr; /* of the events that write to it */
	struct record_format format;
	VEC(struct channel_ring) rings; /* in the order of the CPUs */
	fd_vec writers;
	int64_t lost; /* as far as LOST records have told */
};

/*
 * These return false, with errno set, on failure. The rings belong to events on `owner`: 0 for the
 * caller, or EVERY_THREAD.
 */
bool channel_open(struct channel *channel, const cpu_vec *cpus, pid_t owner, size_t ring_bytes,
		  size_t wakeup_bytes);
bool channel_watch(struct channel *channel, const cpu_vec *cpus, pid_t tid);

/* Watches EVERY_THREAD. Unless `filter_fd` is -1, that BPF program picks the samples to keep. */
bool channel_watch_all(struct channel *channel, const cpu_vec *cpus, int filter_fd);

void channel_set_attr(struct channel *channel, struct perf_event_attr attr);

/* Closes all writers but the first `kept`, and with them the copies that were inherited. */
void channel_unwatch(struct channel *channel, size_t kept);
void channel_close(struct channel *channel);

void channel_add_pollfds(const struct channel *channel, pollfd_vec *fds);

/* The visitor may change the event, which lasts only for the call. Damage is an EVENT_LOST. */
typedef void event_visitor(void *context, struct event *event);
void channel_drain(struct channel *channel, event_visitor *visit, void *context);

/* The same for a ring that belongs to no channel. Returns how many records the kernel lost. */
int64_t ring_drain_events(struct ring *ring, struct record_format format, event_visitor *visit,
			  void *context);

/* The losses that no LOST record has told: the kernel writes one only with the next record. */
int64_t channel_untold_losses(const struct channel *channel);
