/* Choosing the boxes of the timeline. */
#include "analyze/html/boxes.h"

struct subtree {
	int64_t start_ns, end_ns;
	uint32_t folded_children; /* of those that are shown */
	bool shown, kept;
};

struct candidate {
	int64_t length_ns;
	uint32_t id;
};

/* A process that was the selected tool before its last exec has samples to show. */
static void mark_earlier_tools(const struct scope *scope, struct subtree *subtrees)
{
	for (uint32_t id = 1; id <= scope->forest->exec_count; id++) {
		const struct exec_row *exec = &scope->forest->execs[id];

		subtrees[exec->process_id].shown |=
			selection_has_work(&scope->selection, exec->process_id, exec->tool_id);
	}
}

static struct subtree *measure_subtrees(const struct scope *scope)
{
	const struct forest *forest = scope->forest;
	struct subtree *subtrees = xcalloc((size_t)forest->process_count + 1, sizeof(*subtrees));

	forest_for_each(process, forest) {
		subtrees[process->id] = (struct subtree){
			.start_ns = forest_start_ns(process),
			.end_ns = forest_end_ns(forest, process),
			.shown = selection_has(&scope->selection, process->id),
		};
	}
	mark_earlier_tools(scope, subtrees);
	for (uint32_t id = forest->process_count; id; id--) {
		struct subtree *parent = &subtrees[forest->processes[id].parent_id];

		if (!subtrees[id].shown)
			continue;
		parent->start_ns = MIN(parent->start_ns, subtrees[id].start_ns);
		parent->end_ns = MAX(parent->end_ns, subtrees[id].end_ns);
		parent->folded_children++;
		parent->shown = true;
	}
	return subtrees;
}

/* No subtree outlasts its parent's, so this order has parents first. */
static int compare_longest(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	return COMPARE(right->length_ns, left->length_ns) ?: COMPARE(left->id, right->id);
}

/* Everything starts in one fold, and leaves it for as long as there are boxes to spare. */
static void keep_longest(struct boxes *boxes, const struct forest *forest, struct subtree *subtrees,
			 size_t limit)
{
	AUTO_VEC VEC(struct candidate) candidates = {};
	size_t needed = 1;

	for (uint32_t id = 1; id <= forest->process_count; id++) {
		if (subtrees[id].shown)
			vec_push(&candidates,
				 (struct candidate){ subtrees[id].end_ns - subtrees[id].start_ns,
						     id });
	}
	vec_sort(&candidates, compare_longest);
	subtrees[0].kept = true;
	vec_for_each(next, &candidates) {
		struct subtree *parent = &subtrees[forest->processes[next->id].parent_id];
		size_t more = (parent->folded_children > 1) +
			      (subtrees[next->id].folded_children > 0);

		if (!parent->kept || needed + more > limit) {
			boxes->longest_folded_ns = MAX(boxes->longest_folded_ns, next->length_ns);
			continue;
		}
		needed += more;
		subtrees[next->id].kept = true;
		parent->folded_children--;
	}
}

/* Returns the box that the folded descendants of a box share. `fold_of` is by box. */
static uint32_t fold_under(struct boxes *boxes, uint32_t *fold_of, uint32_t parent,
			   const struct process_row *process)
{
	if (fold_of[parent])
		return fold_of[parent];
	vec_push(&boxes->folds, (struct process_row){ .tool_id = process->tool_id,
						      .start_ns = INT64_MAX,
						      .cpu_ns = UNKNOWN,
						      .user_ns = UNKNOWN,
						      .queued_ns = UNKNOWN,
						      .held_ns = UNKNOWN,
						      .max_rss_bytes = UNKNOWN,
						      .threads = UNKNOWN,
						      .exit_code = UNKNOWN,
						      .signal = UNKNOWN });
	vec_push(&boxes->all, (struct box){ &vec_last(&boxes->folds), parent });

	uint32_t fold = boxes->all.count - 1;

	return fold_of[parent] = fold_of[fold] = fold;
}

static void add_to_fold(struct boxes *boxes, const struct box *box, const struct forest *forest,
			const struct process_row *process)
{
	struct process_row *sum = &boxes->folds.items[box->process - boxes->folds.items];

	if (sum->tool_id != process->tool_id)
		sum->tool_id = 0;
	sum->start_ns = MIN(sum->start_ns, forest_start_ns(process));
	sum->end_ns = MAX(sum->end_ns, forest_end_ns(forest, process));
	sum->cpu_ns = known_sum(sum->cpu_ns, process->cpu_ns);
	sum->user_ns = known_sum(sum->user_ns, process->user_ns);
	sum->max_rss_bytes = MAX(sum->max_rss_bytes, process->max_rss_bytes);
	boxes->folded++;
}

void boxes_build(struct boxes *boxes, const struct scope *scope, size_t limit)
{
	const struct forest *forest = scope->forest;
	size_t most = MIN(limit, forest->process_count) + 1;
	AUTO_FREE struct subtree *subtrees = measure_subtrees(scope);
	AUTO_FREE uint32_t *fold_of = xcalloc(most, sizeof(*fold_of));

	*boxes = (struct boxes){ .by_process = xcalloc((size_t)forest->process_count + 1,
						       sizeof(uint32_t)) };
	vec_reserve(&boxes->folds, most); /* Boxes point into it, so it must not move. */
	vec_push(&boxes->all, (struct box){ &forest->processes[0] });
	keep_longest(boxes, forest, subtrees, limit);
	forest_for_each(process, forest) {
		uint32_t parent = boxes->by_process[process->parent_id], box = boxes->all.count;

		if (!subtrees[process->id].shown)
			continue;
		if (subtrees[process->id].kept) {
			vec_push(&boxes->all, (struct box){ process, parent });
		} else {
			box = fold_under(boxes, fold_of, parent, process);
			add_to_fold(boxes, &boxes->all.items[box], forest, process);
		}
		boxes->by_process[process->id] = box;
		if (!selection_has(&scope->selection, process->id))
			continue;
		boxes->all.items[box].count++;
		boxes->all.items[box].failed += process_failed(process);
	}
}

void boxes_deinit(struct boxes *boxes)
{
	vec_deinit(&boxes->all);
	vec_deinit(&boxes->folds);
	free(boxes->by_process);
}
