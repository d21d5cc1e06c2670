/* Turns samples into the recording's rows of modules, functions, frames and stacks. */
#pragma once

#include "schema/write/writer.h"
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

/*
 * For an event that has a stack. `process_start_ns`, on CLOCK_MONOTONIC, tells the process from
 * earlier ones with its pid.
 */
struct resolved_stack resolver_stack(struct resolver *resolver, const struct address_space *space,
				     int64_t process_start_ns, const struct event *event);

/*
 * Call it several times a second. It lets go of the workload's files that are no longer needed, and
 * takes up debug files that have been downloaded. `pins` may be NULL.
 */
void resolver_tidy(struct resolver *resolver, struct file_pins *pins);

/*
 * Call it after the last sample. Unless it is in a hurry, it gives downloads a second to end.
 * Returns a note for the user, to be freed, if some did not; or NULL.
 */
char *resolver_finish_downloads(struct resolver *resolver, bool hurry);
