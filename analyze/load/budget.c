/* The worst case for each -j: the largest jobs all at their peaks together. */
#include "analyze/load/budget.h"

#include "base/heap.h"
#include "schema/run_facts.h"

static int64_t own_bytes(const struct process_row *process)
{
	return MAX(process->max_rss_bytes, 0);
}

/* A process needs its own peak, and the most that its children needed at one time. */
static int64_t subtree_bytes(const struct steps *steps, const int64_t *needs, uint32_t id,
			     struct heap *alive)
{
	int64_t now = 0, most = 0;

	alive->count = 0;
	forest_for_each_child(child, steps->forest, id) {
		while (alive->count && alive->items[0].key <= steps_start_ns(steps, child))
			now -= needs[heap_pop(alive)];
		heap_push(alive, steps_end_ns(steps, child), child);
		now += needs[child];
		most = MAX(most, now);
	}
	return own_bytes(&steps->forest->processes[id]) + most;
}

static bool is_job(const struct steps *steps, uint32_t id)
{
	return steps->places[id].job_id == id && steps->places[id].selected;
}

/*
 * Returns the bytes that each process needs, which the caller frees. For a job that includes its
 * descendants. For a driver above the jobs, it includes only the largest chain of drivers below it,
 * so entry 0 is what the build needs before it runs any job.
 */
static int64_t *find_needs(const struct steps *steps)
{
	const struct forest *forest = steps->forest;
	int64_t *needs = xcalloc(forest->process_count + 1, sizeof(*needs));
	AUTO_VEC struct heap alive = {};

	for (uint32_t id = forest->process_count; id; id--) {
		const struct place *place = &steps->places[id];

		if (place->has_scheduler) {
			needs[id] += own_bytes(&forest->processes[id]);
			needs[place->parent_id] = MAX(needs[place->parent_id], needs[id]);
		} else if (place->scheduled) {
			needs[id] = subtree_bytes(steps, needs, id, &alive);
		}
	}
	return needs;
}

/* Returns the fewest jobs that were running when the kernel killed a process, or 0. */
static uint32_t jobs_at_kill(const struct steps *steps)
{
	uint32_t fewest = 0;

	forest_for_each(victim, steps->forest) {
		if (victim->oom_killed <= 0 || !steps->places[victim->id].scheduled)
			continue;

		int64_t time_ns = steps_end_ns(steps, victim->id);
		uint32_t running = 0;

		for (uint32_t id = 1; id <= steps->forest->process_count; id++)
			running += steps_start_ns(steps, id) < time_ns &&
				   steps_end_ns(steps, id) >= time_ns && is_job(steps, id);
		if (running && (!fewest || running < fewest))
			fewest = running;
	}
	return fewest;
}

/* A job that is a script, as libtool is, goes by the name of the step in it that needs the most. */
static uint32_t largest_step(const struct steps *steps, const int64_t *needs, uint32_t id)
{
	while (steps_is_driver(steps, id)) {
		uint32_t largest_id = steps->forest->links[id].first_child;

		forest_for_each_child(child, steps->forest, id)
			largest_id = needs[child] > needs[largest_id] ? child : largest_id;
		if (needs[largest_id] < own_bytes(&steps->forest->processes[id]))
			break;
		id = largest_id;
	}
	return id;
}

struct budget budget_plan(const struct steps *steps, int64_t budget_bytes)
{
	AUTO_FREE int64_t *needs = find_needs(steps);
	AUTO_VEC struct heap jobs = {};
	struct budget budget = { .killed_among = jobs_at_kill(steps) };

	for (uint32_t id = steps->forest->process_count; id; id--)
		if (is_job(steps, id))
			heap_push(&jobs, -needs[id], id);
	budget.jobs = jobs.count;
	if (!jobs.count)
		return budget;
	budget.largest_id = largest_step(steps, needs, jobs.items[0].value);
	budget.largest_bytes = needs[jobs.items[0].value];
	budget.needed_bytes = needs[0] + budget.largest_bytes;

	/* A killed job never reached its peak, but that many jobs are known not to fit. */
	uint32_t most = budget.killed_among &&
					budget_bytes <= run_usable_memory_bytes(steps->scope->run) ?
				budget.killed_among - 1 :
				budget.jobs;

	for (int64_t sum = needs[0]; budget.safe_jobs < most; budget.safe_jobs++) {
		sum += needs[heap_pop(&jobs)];
		if (sum > budget_bytes)
			break;
		budget.needed_bytes = sum;
	}
	return budget;
}
