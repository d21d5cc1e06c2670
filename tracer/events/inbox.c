/* The queue between the threads that capture and the recorder. */
#include "tracer/events/inbox.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/map.h"
#include "tracer/events/pool.h"

/* The recorder is woken early at the first; past the second, samples are dropped. */
#define HURRY_BYTES (2 * MIB)
#define FULL_BYTES (96 * MIB)

/* Consumed events go back to the pool this many at a time. */
#define GIVE_BACK_EVENTS 256

struct inbox {
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool woken;
	event_vec posted;
	size_t posted_bytes; /* since the last take */
	struct event_pool pool;
	int64_t dropped;
	int64_t latest_pressing_ns, taken_until_ns;
	i64_vec lanes;
	struct map exec_observers; /* context -> event_consumer */

	/* These belong to the thread that takes. */
	event_vec taken, consumed;
	struct heap by_time;
};

struct inbox *inbox_create(void)
{
	struct inbox *inbox = NEW(struct inbox);

	pthread_mutex_init(&inbox->lock, NULL);
	pthread_cond_init(&inbox->wake, NULL);
	return inbox;
}

static void discard(void *context, const struct event *event)
{
	(void)context;
	event_discard(event);
}

void inbox_destroy(struct inbox *inbox)
{
	inbox_take_rest(inbox, discard, NULL);
	vec_deinit(&inbox->by_time);
	vec_deinit(&inbox->posted);
	vec_deinit(&inbox->taken);
	vec_deinit(&inbox->consumed);
	event_pool_deinit(&inbox->pool);
	map_deinit(&inbox->exec_observers);
	vec_deinit(&inbox->lanes);
	pthread_cond_destroy(&inbox->wake);
	pthread_mutex_destroy(&inbox->lock);
	free(inbox);
}

static void wake_locked(struct inbox *inbox)
{
	if (!inbox->woken)
		pthread_cond_signal(&inbox->wake);
	inbox->woken = true;
}

/* The poller must soon know which processes live, and a mapping keeps its file open meanwhile. */
static bool is_pressing(const struct event *event)
{
	return event->type == EVENT_FORK || event->type == EVENT_PROCESS_EXIT ||
	       event->type == EVENT_MAP || event->type == EVENT_PARTIAL ||
	       event->type == EVENT_LOST_TASKS;
}

static void post_locked(struct inbox *inbox, const struct event *event, bool now)
{
	size_t bytes_before = inbox->pool.bytes;
	struct event *copy = event_pool_copy(&inbox->pool, event);

	/* Read under the lock, this time cannot be below that of a take that has already begun. */
	if (now)
		copy->time_ns = clock_now_ns();
	if (event->type == EVENT_EXEC || event->type == EVENT_FORK)
		map_for_each(slot, &inbox->exec_observers)
			((event_consumer *)slot->value.pointer)((void *)slot->key, copy);
	if (is_pressing(event))
		inbox->latest_pressing_ns = MAX(inbox->latest_pressing_ns, copy->time_ns);
	vec_push(&inbox->posted, copy);
	inbox->posted_bytes += MAX(inbox->pool.bytes, bytes_before) - bytes_before;
	if (inbox->posted_bytes > HURRY_BYTES)
		wake_locked(inbox);
}

static void post(struct inbox *inbox, const struct event *event, bool now)
{
	pthread_mutex_lock(&inbox->lock);
	if (inbox->pool.bytes > FULL_BYTES && event_has_stack(event))
		inbox->dropped++;
	else
		post_locked(inbox, event, now);
	pthread_mutex_unlock(&inbox->lock);
}

void inbox_post(struct inbox *inbox, const struct event *event)
{
	post(inbox, event, false);
}

void inbox_post_now(struct inbox *inbox, const struct event *event)
{
	post(inbox, event, true);
}

void inbox_post_note(struct inbox *inbox, const char *kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *message = xvasprintf(format, args);
	va_end(args);
	inbox_post_now(inbox, &(struct event){ .type = EVENT_NOTE, .note = { kind, message } });
}

void inbox_observe_execs(struct inbox *inbox, event_consumer *observe, void *context)
{
	pthread_mutex_lock(&inbox->lock);
	if (observe)
		map_at(&inbox->exec_observers, (uintptr_t)context)->pointer = observe;
	else
		map_remove(&inbox->exec_observers, (uintptr_t)context);
	pthread_mutex_unlock(&inbox->lock);
}

int inbox_add_lane(struct inbox *inbox)
{
	pthread_mutex_lock(&inbox->lock);
	int lane = (int)inbox->lanes.count;

	vec_push(&inbox->lanes, 0);
	pthread_mutex_unlock(&inbox->lock);
	return lane;
}

void inbox_advance_lane(struct inbox *inbox, int lane, int64_t read_until_ns)
{
	pthread_mutex_lock(&inbox->lock);
	inbox->lanes.items[lane] = read_until_ns;
	pthread_mutex_unlock(&inbox->lock);
}

void inbox_wake(struct inbox *inbox)
{
	pthread_mutex_lock(&inbox->lock);
	wake_locked(inbox);
	pthread_mutex_unlock(&inbox->lock);
}

static void give_back(struct inbox *inbox)
{
	pthread_mutex_lock(&inbox->lock);
	while (inbox->consumed.count)
		event_pool_give_back(&inbox->pool, vec_pop(&inbox->consumed));
	pthread_mutex_unlock(&inbox->lock);
}

/* Called with the lock held, which it releases before it consumes anything. */
static void take_until(struct inbox *inbox, int64_t horizon_ns, event_consumer *consume,
		       void *context)
{
	struct event lost = { .type = EVENT_LOST, .lost = TAKE(inbox->dropped, 0) };
	event_vec posted = TAKE(inbox->posted, inbox->taken);

	inbox->woken = false;
	inbox->posted_bytes = 0;
	pthread_mutex_unlock(&inbox->lock);

	vec_for_each(event, &posted)
		heap_push_pointer(&inbox->by_time, (*event)->time_ns, *event);
	inbox->taken = posted;
	inbox->taken.count = 0;
	if (lost.lost)
		consume(context, &lost);
	for (struct event *event; (event = heap_pop_pointer(&inbox->by_time, horizon_ns));) {
		consume(context, event);
		vec_push(&inbox->consumed, event);
		if (inbox->consumed.count == GIVE_BACK_EVENTS)
			give_back(inbox);
	}
	give_back(inbox);
}

bool inbox_wait(struct inbox *inbox, int64_t timeout_ns)
{
	struct timespec deadline = timespec_from_ns(clock_now_ns() + timeout_ns);

	pthread_mutex_lock(&inbox->lock);
	if (!inbox->woken)
		pthread_cond_clockwait(&inbox->wake, &inbox->lock, CLOCK_MONOTONIC, &deadline);

	bool pressing = inbox->woken || inbox->latest_pressing_ns > inbox->taken_until_ns;

	pthread_mutex_unlock(&inbox->lock);
	return pressing;
}

int64_t inbox_take(struct inbox *inbox, event_consumer *consume, void *context)
{
	pthread_mutex_lock(&inbox->lock);

	int64_t horizon_ns = clock_now_ns();

	vec_for_each(read_until_ns, &inbox->lanes)
		horizon_ns = MIN(horizon_ns, *read_until_ns);
	inbox->taken_until_ns = horizon_ns;
	take_until(inbox, horizon_ns, consume, context);
	return horizon_ns;
}

void inbox_take_rest(struct inbox *inbox, event_consumer *consume, void *context)
{
	pthread_mutex_lock(&inbox->lock);
	take_until(inbox, INT64_MAX, consume, context);
}
