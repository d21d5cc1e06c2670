/* Turns samples into the recording's rows of modules, functions, frames and stacks. */
#pragma once

#include "schema/writer.h"
#include "tracer/events/event.h"
#include "tracer/module/address_space.h"
#include "tracer/module/modules.h"

struct resolver;

struct resolved_stack {
	uint32_t stack_id, leaf_frame_id; /* 0 if the sample has no frame at all */
	enum stack_end end;
};

struct resolver *resolver_create(const struct symbol_options *options, struct writer *writer);

/* It may still write names, so destroy it before the writer is finished. */
void resolver_destroy(struct resolver *resolver);

/* `process_start_ns`, on CLOCK_MONOTONIC, tells the process from earlier ones with its pid. */
struct resolved_stack resolver_resolve(struct resolver *resolver, const struct address_space *space,
				       pid_t pid, int64_t process_start_ns,
				       const struct event_sample *sample);
