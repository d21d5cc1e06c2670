/* Measuring the time that overlapping processes cover. */
#include "analyze/diff/wall.h"

/* The length of a union of spans, which are added in the order of their starts. */
struct cover {
	int64_t length_ns, end_ns;
};

static void cover_add(struct cover *cover, int64_t start_ns, int64_t end_ns)
{
	cover->length_ns += MAX(end_ns - MAX(start_ns, cover->end_ns), 0);
	cover->end_ns = MAX(cover->end_ns, end_ns);
}

static int64_t time_alone_ns(const struct forest *forest, const struct process_row *process)
{
	struct cover children = { .end_ns = forest_start_ns(process) };

	forest_for_each_child(id, forest, process->id) {
		const struct process_row *child = &forest->processes[id];

		cover_add(&children, forest_start_ns(child),
			  MIN(forest_end_ns(forest, child), forest_end_ns(forest, process)));
	}
	return forest_wall_ns(forest, process) - children.length_ns;
}

int64_t *wall_by_process(const struct scope *scope)
{
	int64_t *costs = xcalloc((size_t)scope->forest->process_count + 1, sizeof(*costs));

	forest_for_each(process, scope->forest)
		costs[process->id] = selection_has(&scope->selection, process->id) ?
					     time_alone_ns(scope->forest, process) :
					     UNKNOWN;
	return costs;
}

struct lifetime {
	int64_t start_ns, end_ns;
};

static int compare_starts(const void *a, const void *b)
{
	const struct lifetime *left = a, *right = b;

	return COMPARE(left->start_ns, right->start_ns);
}

int64_t wall_total(const struct scope *scope)
{
	AUTO_VEC VEC(struct lifetime) lifetimes = {};
	struct cover cover = {};

	if (scope->selection.everything)
		return scope->run->wall_ns;
	forest_for_each(process, scope->forest)
		if (selection_has(&scope->selection, process->id))
			vec_push(&lifetimes,
				 (struct lifetime){ forest_start_ns(process),
						    forest_end_ns(scope->forest, process) });
	vec_sort(&lifetimes, compare_starts);
	vec_for_each(lifetime, &lifetimes)
		cover_add(&cover, lifetime->start_ns, lifetime->end_ns);
	return lifetimes.count ? cover.length_ns : UNKNOWN;
}
