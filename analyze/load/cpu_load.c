/* Spreading each process's CPU time over its life, by the readings that the recorder took. */
#include "analyze/load/cpu_load.h"

#include "base/units.h"
#include "schema/read/tables.h"

/* A reading is stored only after a change, which happened about this long before it at most. */
#define READING_INTERVAL_NS (250 * NS_PER_MS)

struct reading {
	int64_t time_ns, cpu_ns;
};

/* How much of a process's queued or held time goes with each unit of its CPU time. */
static double per_cpu(const struct process_row *process, int64_t ns)
{
	return process->cpu_ns > 0 ? (double)MAX(ns, 0) / process->cpu_ns : 0;
}

static void add_burst(struct cpu_load *load, const struct process_row *process,
		      struct reading *last, struct reading next)
{
	int64_t cpu_ns = next.cpu_ns > last->cpu_ns ? next.cpu_ns - last->cpu_ns : 0;
	double runnable_ns = cpu_ns * (1 + per_cpu(process, process->queued_ns));
	double longest_ns = MAX(runnable_ns, READING_INTERVAL_NS);
	struct burst burst = { process->id, last->time_ns, MAX(next.time_ns, last->time_ns + 1),
			       cpu_ns };

	if (burst.end_ns - burst.start_ns > longest_ns)
		burst.start_ns = burst.end_ns - (int64_t)longest_ns;
	if (cpu_ns)
		vec_push(&load->bursts, burst);
	*last = (struct reading){ MAX(next.time_ns, last->time_ns), last->cpu_ns + cpu_ns };
}

static struct error *read_bursts(const struct scope *scope, struct cpu_load *load)
{
	const struct forest *forest = scope->forest;
	AUTO_FREE struct reading *last = xcalloc(forest->process_count + 1, sizeof(*last));
	AUTO_VEC gauge_row_vec gauges = {};

	TRY(gauges_load(scope->db, &gauges));
	forest_for_each(process, forest) {
		last[process->id].time_ns = forest_start_ns(process);
		load->held_known |= known(process->held_ns);
	}
	vec_for_each(gauge, &gauges) {
		uint32_t id = gauge->process_id;

		if (gauge->cpu_ns < 0 || !id || id > forest->process_count ||
		    !selection_has(&scope->selection, id))
			continue;

		const struct process_row *process = &forest->processes[id];
		int64_t time_ns = gauge->time_ns, cpu_ns = gauge->cpu_ns;

		add_burst(load, process, &last[id],
			  (struct reading){ MIN(time_ns, forest_end_ns(forest, process)),
					    MIN(cpu_ns, known_or(process->cpu_ns, INT64_MAX)) });
	}
	forest_for_each(process, forest)
		if (selection_has(&scope->selection, process->id))
			add_burst(load, process, &last[process->id],
				  (struct reading){ forest_end_ns(forest, process),
						    process->cpu_ns });
	return NULL;
}

/* Passes to another slice the CPU time for which one has no room. */
static void pass_excess(struct cpu_load *load, size_t from, size_t to, double cpus)
{
	double excess = MAX(load->busy[from] - cpus, 0);

	load->busy[from] -= excess;
	load->busy[to] += excess * slice_length_ns(&load->slices, from) /
			  slice_length_ns(&load->slices, to);
}

/*
 * Bursts are placed only roughly, so together they may seem to use more CPUs than there are. What
 * fits nowhere in the span was used outside it.
 */
static void fit_to_machine(struct cpu_load *load, int64_t cpus)
{
	for (size_t i = 1; cpus > 0 && i < load->slices.count; i++)
		pass_excess(load, i - 1, i, cpus);
	for (size_t i = load->slices.count - 1; cpus > 0 && i; i--)
		pass_excess(load, i, i - 1, cpus);
	if (cpus > 0)
		load->busy[0] = MIN(load->busy[0], cpus);
}

void cpu_load_reslice(struct cpu_load *load, const struct scope *scope, size_t slice_count)
{
	load->slices = slices_of(scope, slice_count);
	free(TAKE(load->busy, xcalloc(load->slices.count, sizeof(*load->busy))));
	free(TAKE(load->queued, xcalloc(load->slices.count, sizeof(*load->queued))));
	free(TAKE(load->held, xcalloc(load->slices.count, sizeof(*load->held))));
	vec_for_each(burst, &load->bursts) {
		double threads = (double)burst->cpu_ns / (burst->end_ns - burst->start_ns);
		const struct process_row *process = &scope->forest->processes[burst->process_id];

		slices_add(&load->slices, load->busy, burst->start_ns, burst->end_ns, threads);
		slices_add(&load->slices, load->queued, burst->start_ns, burst->end_ns,
			   threads * per_cpu(process, process->queued_ns));
		if (process->held_ns > 0)
			slices_add(&load->slices, load->held, burst->start_ns, burst->end_ns,
				   threads * per_cpu(process, process->held_ns));
	}
	fit_to_machine(load, scope->run->cpus);
}

struct error *cpu_load_read(const struct scope *scope, size_t slice_count, struct cpu_load *out)
{
	*out = (struct cpu_load){};
	TRY(read_bursts(scope, out));
	cpu_load_reslice(out, scope, slice_count);
	return NULL;
}

void cpu_load_deinit(struct cpu_load *load)
{
	free(load->busy);
	free(load->queued);
	free(load->held);
	vec_deinit(&load->bursts);
}
