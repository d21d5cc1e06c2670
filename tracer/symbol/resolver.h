/* The resolver is in tracer/record/resolver.h. This is for callers that have yet to move. */
#pragma once

#include "tracer/record/resolver.h"

static inline struct resolved_stack resolver_resolve(struct resolver *resolver,
						     const struct address_space *space, pid_t pid,
						     int64_t process_start_ns,
						     const struct event_sample *sample)
{
	struct event event = { EVENT_SAMPLE, pid, pid, INT64_MAX, .sample = *sample };

	resolver_tidy(resolver, NULL);
	return resolver_stack(resolver, space, process_start_ns, &event);
}
