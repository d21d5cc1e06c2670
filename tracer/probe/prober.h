/*
 * The thread that runs the probes. It learns of execs from the inbox, reads the processes that a
 * probe wants on a timer, and posts an EVENT_READING for each. It never stops or writes to them.
 */
#pragma once

#include "base/error.h"
#include "tracer/events/inbox.h"

struct prober;

/* Call it before the first exec is posted. */
struct error *prober_create(struct inbox *inbox, struct prober **out);

/* Posts the last readings. Call it once the sources have stopped. */
void prober_destroy(struct prober *prober);
DEFINE_AUTO_PTR(struct prober, prober_destroy)
