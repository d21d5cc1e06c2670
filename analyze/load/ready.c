/*
 * Placing each process's delays in time. Only their total is recorded. They are taken to follow its
 * CPU time, except in a process with one thread, of which more is known: it is never ready twice
 * over, and if it hardly ever blocked while it had no child, it was ready all through those times.
 */
#include "analyze/load/ready.h"

/* The part of its time without a child for which a process must be ready to count as never idle. */
#define STEADY_SHARE 0.75

struct span {
	int64_t start_ns, end_ns;
};

typedef VEC(struct span) span_vec;

/* Lists the parts of a process's life in which it had no child, and returns their total length. */
static int64_t list_times_alone(const struct steps *steps, uint32_t id, span_vec *spans)
{
	int64_t from_ns = steps_start_ns(steps, id), end_ns = steps_end_ns(steps, id), total_ns = 0;

	spans->count = 0;
	forest_for_each_child(child, steps->forest, id) {
		int64_t to_ns = MIN(steps_start_ns(steps, child), end_ns);

		if (to_ns > from_ns)
			vec_push(spans, (struct span){ from_ns, to_ns });
		from_ns = MAX(from_ns, steps_end_ns(steps, child));
	}
	if (end_ns > from_ns)
		vec_push(spans, (struct span){ from_ns, end_ns });
	vec_for_each(span, spans)
		total_ns += span->end_ns - span->start_ns;
	return total_ns;
}

/* Adds what can be placed without its bursts, and returns the ready time that is left for those. */
static double place_steady_time(const struct steps *steps, const struct process_row *process,
				const struct slices *slices, span_vec *spans, double *ready)
{
	const struct place *all = &steps->places[0];
	double cpu_ns = MAX(process->cpu_ns, 0);
	double wanted_ns = cpu_ns + process_delayed_ns(process);

	if (process->threads != 1)
		return wanted_ns;

	double alone_ns = list_times_alone(steps, process->id, spans);

	if (wanted_ns < alone_ns * STEADY_SHARE)
		return wanted_ns;
	vec_for_each(span, spans)
		slices_add(slices, ready, span->start_ns, span->end_ns,
			   MIN(wanted_ns / alone_ns, 1));
	/*
	 * On a busy machine, a parent queues beside its new child only to start waiting for it. So
	 * no more of the rest counts than its CPU time accounts for.
	 */
	return MIN(MAX(wanted_ns - alone_ns, 0),
		   cpu_ns * (1 + (double)all->delayed_ns / MAX(all->cpu_ns, 1)));
}

double *ready_threads(const struct steps *steps, const struct cpu_load *load)
{
	const struct forest *forest = steps->forest;
	double *ready = xcalloc(load->slices.count, sizeof(*ready));
	AUTO_FREE double *left_ns = xcalloc(forest->process_count + 1, sizeof(*left_ns));
	AUTO_VEC span_vec spans = {};

	forest_for_each(process, forest)
		if (selection_has(&steps->scope->selection, process->id))
			left_ns[process->id] = place_steady_time(steps, process, &load->slices,
								 &spans, ready);
	vec_for_each(burst, &load->bursts) {
		const struct process_row *process = &forest->processes[burst->process_id];
		double per_cpu = process->cpu_ns > 0 ? left_ns[process->id] / process->cpu_ns : 1;
		double threads = per_cpu * burst->cpu_ns / (burst->end_ns - burst->start_ns);

		slices_add(&load->slices, ready, burst->start_ns, burst->end_ns,
			   process->threads > 0 ? MIN(threads, process->threads) : threads);
	}
	return ready;
}
