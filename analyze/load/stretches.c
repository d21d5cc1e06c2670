/* Dividing the load into stretches, and finding what ran in each. */
#include "analyze/load/stretches.h"

#include "base/units.h"

#define IDLE_THREADS 0.25
#define SERIAL_THREADS 1.5
/* A stretch shorter than this, or than this part of the span, joins a neighbour. */
#define MIN_NS (10 * NS_PER_MS)
#define MIN_SHARE 0.025
/* The part of a stretch's CPU time that a process and its descendants need to be its subject. */
#define MAJORITY 0.6

static int64_t length_ns(const struct stretch *stretch)
{
	return stretch->end_ns - stretch->start_ns;
}

static void classify(struct stretch *stretch)
{
	double threads = stretch->ready;

	stretch->kind = threads < IDLE_THREADS	 ? STRETCH_IDLE :
			threads < SERIAL_THREADS ? STRETCH_SERIAL :
						   STRETCH_PARALLEL;
}

static void join_next(stretch_vec *stretches, size_t index)
{
	struct stretch *first = &stretches->items[index], *second = first + 1;
	double share = (double)length_ns(second) / (second->end_ns - first->start_ns);

	first->busy += (second->busy - first->busy) * share;
	first->queued += (second->queued - first->queued) * share;
	first->held += (second->held - first->held) * share;
	first->ready += (second->ready - first->ready) * share;
	first->end_ns = second->end_ns;
	classify(first);
	vec_splice(stretches, index + 1, 1, 0);
}

/* Joins one pair of stretches, if there are two of a kind or one is too short. */
static bool join_one(stretch_vec *stretches, int64_t min_ns)
{
	const struct stretch *items = stretches->items;
	size_t shortest = 0;

	for (size_t i = 1; i < stretches->count; i++) {
		if (items[i].kind == items[i - 1].kind) {
			join_next(stretches, i - 1);
			return true;
		}
		if (length_ns(&items[i]) < length_ns(&items[shortest]))
			shortest = i;
	}
	if (stretches->count < 2 || length_ns(&items[shortest]) >= min_ns)
		return false;
	if (shortest == stretches->count - 1 ||
	    (shortest && length_ns(&items[shortest - 1]) < length_ns(&items[shortest + 1])))
		shortest--;
	join_next(stretches, shortest);
	return true;
}

/* Of the processes alive for most of a stretch, the last to start is the one waited for. */
static void find_sleeper(const struct steps *steps, struct stretch *stretch)
{
	double best_ns = 0;

	for (uint32_t id = 1; id <= steps->forest->process_count; id++) {
		int64_t alive_ns = overlap_ns(steps_start_ns(steps, id), steps_end_ns(steps, id),
					      stretch->start_ns, stretch->end_ns);
		double weight_ns = MIN(alive_ns, length_ns(stretch) * MAJORITY);

		if (alive_ns && weight_ns >= best_ns &&
		    selection_has(&steps->scope->selection, id)) {
			best_ns = weight_ns;
			stretch->process_id = id;
		}
	}
}

static void find_worker(const struct steps *steps, const struct cpu_load *load,
			struct stretch *stretch)
{
	const struct forest *forest = steps->forest;
	AUTO_FREE double *cpu_ns = xcalloc(forest->process_count + 1, sizeof(*cpu_ns));
	AUTO_FREE double *tool_ns = xcalloc(forest->tool_count + 1, sizeof(*tool_ns));
	double total_ns = 0;

	vec_for_each(burst, &load->bursts) {
		double share = (double)overlap_ns(burst->start_ns, burst->end_ns, stretch->start_ns,
						  stretch->end_ns) /
			       (burst->end_ns - burst->start_ns);

		if (!share)
			continue;

		uint32_t tool_id = forest->processes[burst->process_id].tool_id;

		stretch->processes += !cpu_ns[burst->process_id];
		cpu_ns[burst->process_id] += burst->cpu_ns * share;
		total_ns += burst->cpu_ns * share;
		tool_ns[tool_id] += burst->cpu_ns * share;
		if (tool_ns[tool_id] > tool_ns[stretch->tool_id])
			stretch->tool_id = tool_id;
	}

	/* Children come first, so the first to hold a majority is the deepest. */
	for (uint32_t id = forest->process_count; id && !stretch->process_id; id--) {
		if (cpu_ns[id] > total_ns * MAJORITY)
			stretch->process_id = steps->places[id].step_id;
		else if (cpu_ns[id])
			cpu_ns[steps->places[id].parent_id] += cpu_ns[id];
	}
}

stretch_vec stretches_find(const struct steps *steps, const struct cpu_load *load)
{
	const struct slices *slices = &load->slices;
	AUTO_FREE double *ready = ready_threads(steps, load);
	stretch_vec stretches = {};

	for (size_t i = 0; i < slices->count; i++) {
		vec_push(&stretches, (struct stretch){ .start_ns = slice_start_ns(slices, i),
						       .end_ns = slice_start_ns(slices, i + 1),
						       .busy = load->busy[i],
						       .queued = load->queued[i],
						       .held = load->held[i],
						       .ready = ready[i] });
		classify(&vec_last(&stretches));
	}
	while (join_one(&stretches, MAX((slices->to_ns - slices->from_ns) * MIN_SHARE, MIN_NS)))
		;
	vec_for_each(stretch, &stretches) {
		if (stretch->kind == STRETCH_IDLE)
			find_sleeper(steps, stretch);
		else
			find_worker(steps, load, stretch);
	}
	return stretches;
}
