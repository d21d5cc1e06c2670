/* What a process used, in a form that adds up over many. */
#pragma once

#include "tree/forest.h"

/* Any may be UNKNOWN. */
struct usage_figures {
	int64_t cpu_ns, user_ns, sys_ns, queued_ns, held_ns, blocked_ns;
	int64_t max_rss_bytes; /* the largest, not the sum */
	int64_t read_bytes, write_bytes, threads, samples;
};

/* Those of the `processes` view. Entry 0 of a forest gives all UNKNOWN, to start a sum from. */
static inline struct usage_figures usage_of(const struct process_row *process)
{
	struct usage_figures usage = {
		.cpu_ns = process->cpu_ns,
		.user_ns = process->user_ns,
		.sys_ns = UNKNOWN,
		.queued_ns = process->queued_ns,
		.held_ns = process->held_ns,
		.blocked_ns = process_blocked_ns(process),
		.max_rss_bytes = process->max_rss_bytes,
		.read_bytes = process->read_bytes,
		.write_bytes = process->write_bytes,
		.threads = process->threads,
		.samples = process->samples,
	};

	if (known(usage.cpu_ns) && known(usage.user_ns))
		usage.sys_ns = usage.cpu_ns - usage.user_ns;
	return usage;
}

/* The proc capture often knows CPU time without its split. A sum of parts then falls short. */
static inline bool split_falls_short(int64_t cpu_ns, int64_t user_ns, int64_t sys_ns)
{
	return known(cpu_ns) && known_or(user_ns, 0) + known_or(sys_ns, 0) < cpu_ns - cpu_ns / 100;
}

static inline void usage_add(struct usage_figures *sum, const struct usage_figures *term)
{
	sum->cpu_ns = known_sum(sum->cpu_ns, term->cpu_ns);
	sum->user_ns = known_sum(sum->user_ns, term->user_ns);
	sum->sys_ns = known_sum(sum->sys_ns, term->sys_ns);
	sum->queued_ns = known_sum(sum->queued_ns, term->queued_ns);
	sum->held_ns = known_sum(sum->held_ns, term->held_ns);
	sum->blocked_ns = known_sum(sum->blocked_ns, term->blocked_ns);
	sum->max_rss_bytes = MAX(sum->max_rss_bytes, term->max_rss_bytes);
	sum->read_bytes = known_sum(sum->read_bytes, term->read_bytes);
	sum->write_bytes = known_sum(sum->write_bytes, term->write_bytes);
	sum->threads = known_sum(sum->threads, term->threads);
	sum->samples = known_sum(sum->samples, term->samples);
}
