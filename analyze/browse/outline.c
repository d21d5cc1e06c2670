/* Growing the browser's tree, and walking it. */
#include "analyze/browse/outline.h"

#include "analyze/profile/calltree.h"
#include "tree/totals.h"

/* An inverted tree has a node for each frame of each stack, so a big one drops its lightest. */
#define INVERTED_MAX_SAMPLES 50000

typedef VEC(struct node) node_vec;

static void add_part(node_vec *nodes, enum part_kind kind, uint32_t id, int64_t weight)
{
	vec_push(nodes, (struct node){ .part = { kind, id }, .weight = weight });
}

static int compare_heaviest(const void *a, const void *b)
{
	const struct node *left = a, *right = b;

	return COMPARE(right->weight, left->weight) ?: COMPARE(left->part.id, right->part.id);
}

static void adopt(struct node *parent, struct node *children, size_t count)
{
	parent->children = children;
	parent->child_count = count;
	parent->grown = true;
	for (size_t i = 0; i < count; i++) {
		children[i].parent = parent;
		children[i].depth = parent->depth + 1;
	}
}

static void adopt_sorted(struct outline *outline, struct node *parent, node_vec *children)
{
	vec_sort(children, compare_heaviest);
	vec_push(&outline->blocks, children->items);
	adopt(parent, children->items, children->count);
}

static void list_child_processes(const struct costs *costs, uint32_t id, node_vec *nodes)
{
	forest_for_each_child(child, costs->scope->forest, id) {
		if (costs->shown[child])
			add_part(nodes, costs_subtree(costs, child).kind, child,
				 costs->total[child]);
	}
	if (nodes->count && costs->own[id] > 0)
		add_part(nodes, PART_OWN, id, costs->own[id]);
}

static void list_step_processes(const struct costs *costs, uint32_t step, node_vec *nodes)
{
	for (uint32_t id = step; id; id = forest_next(costs->scope->forest, step, id)) {
		if (known(costs->own[id]) || selection_has(&costs->scope->selection, id))
			add_part(nodes, PART_OWN, id, costs->own[id]);
	}
}

static void list_tools(struct costs *costs, node_vec *nodes)
{
	if (costs->accounted) {
		AUTO_VEC tool_total_vec totals = totals_by_tool(&costs->scope->selection);

		vec_for_each(total, &totals)
			add_part(nodes, PART_TOOL, total->tool_id, total->cpu_ns);
		return;
	}
	vec_for_each(entry, &costs->samples.entries) {
		if (!nodes->count || vec_last(nodes).part.id != entry->tool_id)
			add_part(nodes, PART_TOOL, entry->tool_id, 0);
		vec_last(nodes).weight += entry->weight;
	}
}

static void list_groups(struct costs *costs, enum part_kind kind, node_vec *nodes)
{
	const uint32_t *numbers = costs_groups(costs, kind);
	AUTO_VEC i64_vec weights = {};

	forest_for_each(process, costs->scope->forest) {
		vec_resize(&weights, MAX(weights.count, (size_t)numbers[process->id] + 1));
		weights.items[numbers[process->id]] += known_or(costs->own[process->id], 0);
	}
	for (uint32_t number = 0; number < weights.count; number++) {
		if (weights.items[number])
			add_part(nodes, kind, number, weights.items[number]);
	}
}

/* A target lists its steps, and a source the processes that worked on it. */
static void list_members(struct costs *costs, struct part group, node_vec *nodes)
{
	const uint32_t *numbers = costs_groups(costs, group.kind);

	forest_for_each(process, costs->scope->forest) {
		uint32_t id = process->id, step = costs->steps.places[id].step_id;
		bool in_step = group.kind == PART_TARGET && group.id && numbers[step] == group.id &&
			       costs_subtree(costs, step).kind == PART_STEP;

		if (numbers[id] != group.id)
			continue;
		if (in_step && id == step && costs->shown[id])
			add_part(nodes, PART_STEP, id, costs->total[id]);
		else if (!in_step && known(costs->own[id]))
			add_part(nodes, PART_OWN, id, costs->own[id]);
	}
}

/*
 * Copies a call tree under `top`, breadth first so that siblings are adjacent. Until a node gets
 * its children, its child_count holds its index in the call tree.
 */
static void graft(struct outline *outline, struct node *top, const struct calltree *tree,
		  double scale, int64_t unsampled)
{
	const struct call_node *calls = tree->nodes.items;
	struct node *block = xcalloc(tree->nodes.count, sizeof(*block)), *end = block;

	vec_push(&outline->blocks, block);
	top->child_count = 0;
	for (struct node *parent = top; parent != end;
	     parent = parent == top ? block : parent + 1) {
		struct node *first = end;
		bool is_call = parent->part.kind != PART_UNSAMPLED;
		uint32_t i = is_call ? calls[parent->child_count].first_child : 0;

		for (; i; i = calls[i].next_sibling)
			*end++ = (struct node){ .part = { PART_FUNCTION, calls[i].function_id },
						.weight = calls[i].total * scale,
						.child_count = i };
		if (parent == top && unsampled > 0) {
			*end++ = (struct node){ .part.kind = PART_UNSAMPLED, .weight = unsampled };
			qsort(first, end - first, sizeof(*first), compare_heaviest);
		}
		adopt(parent, first, end - first);
	}
}

static void grow_functions(struct outline *outline, struct node *node, struct part part,
			   const char *focus)
{
	AUTO_WEIGHTS struct weights weights = {};
	AUTO_CALLTREE struct calltree tree = { .inverted = outline->inverted, .focus = focus };

	node->grown = true;
	costs_pick(outline->costs, part, &weights);
	if (!weights.total)
		return;
	if (tree.inverted && weights.samples > INVERTED_MAX_SAMPLES)
		tree.min_total = weights.total / INVERTED_MAX_SAMPLES;
	calltree_build(&tree, outline->costs->scope->stacks, &weights);

	/* Samples only divide the CPU time: a short process may have used less than one's worth. */
	int64_t whole = known_or(node->weight, weights.total), unsampled = whole - weights.total;
	double scale = MIN(1, (double)whole / weights.total);

	if (focus) {
		node->weight = tree.nodes.items[0].total * scale;
		unsampled = 0;
	}
	graft(outline, node, &tree, scale, unsampled);
}

bool outline_grow(struct outline *outline, struct node *node)
{
	struct costs *costs = outline->costs;
	struct part part = node->part;
	node_vec children = {};

	if (node->grown)
		return node->child_count;
	if (part.kind == PART_RUN && outline->grouping == GROUP_TOOLS)
		list_tools(costs, &children);
	else if (part.kind == PART_RUN && outline->grouping == GROUP_SOURCES)
		list_groups(costs, PART_SOURCE, &children);
	else if (part.kind == PART_RUN && outline->grouping == GROUP_TARGETS)
		list_groups(costs, PART_TARGET, &children);
	else if (part.kind == PART_RUN || part.kind == PART_PROCESS)
		list_child_processes(costs, part.id, &children);
	else if (part.kind == PART_STEP)
		list_step_processes(costs, part.id, &children);
	else if (part_is_group(part))
		list_members(costs, part, &children);

	if (children.count)
		adopt_sorted(outline, node, &children);
	else
		grow_functions(outline, node, part, NULL);
	return node->child_count;
}

struct outline *outline_create(struct costs *costs, enum grouping grouping)
{
	struct outline *outline = NEW(struct outline);

	*outline = (struct outline){ costs, grouping, .root.weight = costs->total[0] };
	outline->root.open = outline_grow(outline, &outline->root);
	return outline;
}

struct outline *outline_invert(struct costs *costs, const struct node *node)
{
	struct outline *outline = NEW(struct outline);
	const struct node *owner = node_owner(node);
	const char *focus = NULL;

	if (node->part.kind == PART_FUNCTION)
		focus = stacks_function_name(costs->scope->stacks, node->part.id);
	*outline = (struct outline){
		.costs = costs,
		.inverted = true,
		.root = { .part = owner->part, .weight = owner->weight, .open = true },
	};
	grow_functions(outline, &outline->root, owner->part, focus);
	return outline;
}

void outline_destroy(struct outline *outline)
{
	vec_for_each(block, &outline->blocks)
		free(*block);
	vec_deinit(&outline->blocks);
	free(outline);
}

const struct node *node_owner(const struct node *node)
{
	while (node->part.kind == PART_FUNCTION || node->part.kind == PART_UNSAMPLED)
		node = node->parent;
	return node;
}

bool node_is_open(void *context, struct node *node)
{
	(void)context;
	return node->open;
}

struct node *node_after(const struct node *top, struct node *node, node_gate *gate, void *context)
{
	if (gate(context, node) && node->child_count)
		return node->children;
	while (node != top && node_is_last_child(node))
		node = node->parent;
	return node == top ? NULL : node + 1;
}

struct node *node_last(struct node *top, node_gate *gate, void *context)
{
	while (gate(context, top) && top->child_count)
		top = &top->children[top->child_count - 1];
	return top;
}

struct node *node_before(const struct node *top, struct node *node, node_gate *gate, void *context)
{
	if (node == top)
		return NULL;
	return node == node->parent->children ? node->parent : node_last(node - 1, gate, context);
}
