/*
 * Where the threads that capture leave their events, and from where the recorder takes them in
 * time order. Every function may be called from any thread.
 */
#pragma once

#include "tracer/events/event.h"

struct inbox;

typedef void event_consumer(void *context, const struct event *event);

struct inbox *inbox_create(void);
void inbox_destroy(struct inbox *inbox);

/*
 * Adds a copy of the event and of all that it points to. Events of equal time keep their order.
 * It never waits for the recorder: when too much is queued, samples are counted as lost instead.
 */
void inbox_post(struct inbox *inbox, const struct event *event);

/* The same for an event that happens now, whose time_ns it ignores. Such an event is never late. */
void inbox_post_now(struct inbox *inbox, const struct event *event);

PRINTF_LIKE(3, 4)
void inbox_post_note(struct inbox *inbox, const char *kind, const char *format, ...);

/*
 * Has each EVENT_EXEC, and the EVENT_FORK that may lead to one, shown to `observe` as it is posted,
 * on the thread that posts it. The observer must be quick, and must not use the inbox. Each context
 * has one observer. NULL removes it, and then no call is under way.
 */
void inbox_observe_execs(struct inbox *inbox, event_consumer *observe, void *context);

/*
 * A source that posts events of the past holds a lane, and says how far it has read. Later events
 * stay in the inbox until every lane has passed them. Returns the lane.
 */
int inbox_add_lane(struct inbox *inbox);
void inbox_advance_lane(struct inbox *inbox, int lane, int64_t read_until_ns);

/*
 * Waits for up to `timeout_ns`, or less if much is queued or inbox_wake is called. Returns whether
 * the events should be taken now: in those two cases, or if the tree of processes has changed.
 */
bool inbox_wait(struct inbox *inbox, int64_t timeout_ns);
void inbox_wake(struct inbox *inbox);

/*
 * Hands the events that every lane has passed to `consume`, and returns the time up to which it has
 * done so. One thread at a time may take events.
 */
int64_t inbox_take(struct inbox *inbox, event_consumer *consume, void *context);

/* Hands over every event left, once the sources have stopped. */
void inbox_take_rest(struct inbox *inbox, event_consumer *consume, void *context);
