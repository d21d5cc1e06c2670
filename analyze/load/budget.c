/* The worst case for each -j: the largest jobs all at their peaks together. */
#include "analyze/load/budget.h"

#include "base/heap.h"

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

struct budget budget_plan(const struct steps *steps, int64_t budget_bytes)
{
	const struct forest *forest = steps->forest;
	/* By process. For one that holds a scheduler, only the drivers down to the deepest. */
	AUTO_FREE int64_t *needs = xcalloc(forest->process_count + 1, sizeof(*needs));
	AUTO_VEC struct heap alive = {}, jobs = {};
	struct budget budget = {};

	for (uint32_t id = forest->process_count; id; id--) {
		const struct place *place = &steps->places[id];

		if (place->has_scheduler) {
			needs[id] += own_bytes(&forest->processes[id]);
			needs[place->parent_id] = MAX(needs[place->parent_id], needs[id]);
		} else if (place->scheduled) {
			needs[id] = subtree_bytes(steps, needs, id, &alive);
			if (steps->places[place->parent_id].has_scheduler && place->selected)
				heap_push(&jobs, -needs[id], id);
		}
	}
	budget.jobs = jobs.count;
	if (!jobs.count)
		return budget;
	budget.largest_id = jobs.items[0].value;
	budget.largest_bytes = needs[budget.largest_id];
	budget.needed_bytes = needs[0] + budget.largest_bytes;
	for (int64_t sum = needs[0]; jobs.count; budget.safe_jobs++) {
		sum += needs[heap_pop(&jobs)];
		if (sum > budget_bytes)
			break;
		budget.needed_bytes = sum;
	}
	return budget;
}
