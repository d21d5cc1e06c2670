/*
 * Building call trees. Both kinds grow from the root: a node owns some paths, and splitting those
 * by their next function gives its children. A node lighter than min_total is never split, so the
 * cost follows the size of the tree that is asked for.
 */
#include "analyze/profile/calltree.h"

#include "base/text.h"

/* Going down, a subtree of the prefix tree. Going up, what is left of a stack. */
struct path {
	uint32_t stack_id;
	int64_t weight;
};

/* A node that is still to be split. It owns the last paths, from `first_path` on. */
struct pending {
	uint32_t node;
	size_t first_path;
};

/* The paths of one node that go on in the same function. */
struct group {
	uint32_t function_id;
	size_t paths, next_place;
	int64_t weight;
};

/* For going down: the prefix tree of the entries at hand, linked from callers to callees. */
struct branch {
	uint32_t first_child, next_sibling;
	int64_t weight; /* of the node and all below it */
};

struct builder {
	struct calltree *tree;
	const struct stacks *stacks;
	uint32_t *focus_node; /* by stack id: the call of the focus at or above it, or 0 */
	struct branch *branches; /* by stack id; zero between uses */
	bool *in_use; /* by stack id */
	u32_vec linked; /* the branches in use, callers first */
	uint32_t *group_number; /* by function id, from 1; zero between uses */
	VEC(struct group) groups;
	VEC(struct path) paths;
	VEC(struct path) onward; /* where the paths of the node being split go next */
	VEC(struct pending) pending;
};

static uint32_t *find_focus_nodes(const struct calltree *tree, const struct stacks *stacks)
{
	const struct dict_entry *name = dict_find_string(&stacks->names, tree->focus);
	uint32_t *found = xcalloc(stacks->nodes.count, sizeof(*found));

	for (uint32_t id = 1; name && id < stacks->nodes.count; id++) {
		uint32_t above = found[stacks->nodes.items[id].parent_id];
		uint32_t function_id = stacks_frame(stacks, id)->function_id;
		bool calls = stacks->functions.items[function_id].name == name->key;

		found[id] = calls && (tree->inverted || !above) ? id : above;
	}
	return found;
}

static uint32_t add_node(struct calltree *tree, uint32_t parent, uint32_t function_id,
			 int64_t total)
{
	struct call_node *above = &tree->nodes.items[parent];
	uint32_t index = tree->nodes.count;

	vec_push(&tree->nodes, (struct call_node){
				       .parent = parent,
				       .next_sibling = TAKE(above->first_child, index),
				       .depth = above->depth + 1,
				       .tool_id = above->tool_id,
				       .function_id = function_id,
				       .total = total,
			       });
	return index;
}

static int compare_groups(const void *a, const void *b)
{
	const struct group *left = a, *right = b;

	return COMPARE(left->weight, right->weight) ?:
						      COMPARE(right->function_id, left->function_id);
}

static struct group *group_of(struct builder *builder, const struct path *path)
{
	uint32_t function_id = stacks_function_id(builder->stacks, path->stack_id);
	uint32_t *number = &builder->group_number[function_id];

	if (!*number) {
		vec_push(&builder->groups, (struct group){ function_id });
		*number = builder->groups.count;
	}
	return &builder->groups.items[*number - 1];
}

/* Turns `onward` into children of the node, each with its paths. What is left is the node's own. */
static void split(struct builder *builder, uint32_t node)
{
	struct calltree *tree = builder->tree;
	size_t place = builder->paths.count;

	tree->nodes.items[node].self = tree->nodes.items[node].total;
	vec_for_each(path, &builder->onward) {
		struct group *group = group_of(builder, path);

		group->paths++;
		group->weight += path->weight;
		tree->nodes.items[node].self -= path->weight;
	}
	/* The lightest first, since each goes to the front of the list of children. */
	vec_sort(&builder->groups, compare_groups);
	vec_for_each(group, &builder->groups) {
		builder->group_number[group->function_id] = group - builder->groups.items + 1;
		if (group->weight < tree->min_total)
			continue;
		vec_push(&builder->pending,
			 (struct pending){ add_node(tree, node, group->function_id, group->weight),
					   place });
		group->next_place = place;
		place += group->paths;
	}
	vec_resize(&builder->paths, place);
	vec_for_each(path, &builder->onward) {
		struct group *group = group_of(builder, path);

		if (group->weight >= tree->min_total)
			builder->paths.items[group->next_place++] = *path;
	}
	vec_for_each(group, &builder->groups)
		builder->group_number[group->function_id] = 0;
	builder->groups.count = builder->onward.count = 0;
}

/* Adds to `onward` where the path goes next. */
static void follow_path(struct builder *builder, struct path path)
{
	if (builder->tree->inverted) {
		path.stack_id = builder->stacks->nodes.items[path.stack_id].parent_id;
		if (path.stack_id)
			vec_push(&builder->onward, path);
		return;
	}
	for (uint32_t id = builder->branches[path.stack_id].first_child; id;
	     id = builder->branches[id].next_sibling)
		vec_push(&builder->onward, (struct path){ id, builder->branches[id].weight });
}

/* The caller in this tree, in which a call of the focus is a root. */
static uint32_t branch_parent(const struct builder *builder, uint32_t id)
{
	if (builder->focus_node && builder->focus_node[id] == id)
		return 0;
	return builder->stacks->nodes.items[id].parent_id;
}

/* Links the leaf, and those of its callers that are not in use yet, and adds its weight to it. */
static void link_branch(struct builder *builder, struct path leaf)
{
	struct branch *branches = builder->branches;
	size_t first = builder->linked.count;

	for (uint32_t id = leaf.stack_id; id && !builder->in_use[id];) {
		uint32_t parent_id = branch_parent(builder, id);

		builder->in_use[id] = true;
		branches[id].next_sibling = TAKE(branches[parent_id].first_child, id);
		vec_push(&builder->linked, id);
		id = parent_id;
	}
	branches[leaf.stack_id].weight += leaf.weight;
	/* The new branches were listed from the leaf up, and callers must come first. */
	for (size_t last = builder->linked.count; first + 1 < last; first++, last--) {
		uint32_t *ids = builder->linked.items;

		ids[first] = TAKE(ids[last - 1], ids[first]);
	}
}

static void add_up_branches(struct builder *builder)
{
	for (size_t i = builder->linked.count; i--;) {
		uint32_t id = builder->linked.items[i];

		builder->branches[branch_parent(builder, id)].weight +=
			builder->branches[id].weight;
	}
}

static void unlink_branches(struct builder *builder)
{
	vec_for_each(id, &builder->linked) {
		builder->branches[*id] = (struct branch){};
		builder->in_use[*id] = false;
	}
	builder->branches[0] = (struct branch){};
	builder->linked.count = 0;
}

static bool in_focus(const struct builder *builder, const struct stack_weight *entry)
{
	return !builder->focus_node || builder->focus_node[entry->stack_id];
}

/* Grows everything below `top`, which is the root or a tool, from its entries. */
static void grow(struct builder *builder, uint32_t top, const struct stack_weight *entries,
		 size_t count)
{
	for (const struct stack_weight *entry = entries; entry < entries + count; entry++) {
		struct path leaf = { entry->stack_id, entry->weight };

		if (!leaf.stack_id || !in_focus(builder, entry))
			continue;
		if (!builder->tree->inverted) {
			link_branch(builder, leaf);
			continue;
		}
		if (builder->focus_node)
			leaf.stack_id = builder->focus_node[leaf.stack_id];
		vec_push(&builder->onward, leaf);
	}
	if (!builder->tree->inverted) {
		add_up_branches(builder);
		follow_path(builder, (struct path){});
	}
	split(builder, top);
	while (builder->pending.count) {
		struct pending next = vec_pop(&builder->pending);

		while (builder->paths.count > next.first_path)
			follow_path(builder, vec_pop(&builder->paths));
		split(builder, next.node);
	}
	if (!builder->tree->inverted)
		unlink_branches(builder);
}

/* The adjacent entries of one tool. */
struct tool_run {
	const struct stack_weight *entries;
	size_t count;
	int64_t weight;
};

static int compare_runs(const void *a, const void *b)
{
	const struct tool_run *left = a, *right = b;

	return COMPARE(left->weight, right->weight) ?: COMPARE(right->entries, left->entries);
}

static void grow_all(struct builder *builder, const struct weights *weights)
{
	struct calltree *tree = builder->tree;
	AUTO_VEC VEC(struct tool_run) runs = {};

	vec_push(&tree->nodes, (struct call_node){});
	vec_for_each(entry, &weights->entries) {
		int64_t weight = in_focus(builder, entry) ? entry->weight : 0;

		if (!runs.count ||
		    (tree->by_tool && entry->tool_id != vec_last(&runs).entries->tool_id))
			vec_push(&runs, (struct tool_run){ entry });
		vec_last(&runs).count++;
		vec_last(&runs).weight += weight;
		tree->nodes.items[0].total += weight;
	}
	vec_sort(&runs, compare_runs);
	vec_for_each(run, &runs) {
		uint32_t top = 0;

		if (tree->by_tool) {
			if (run->weight < MAX(tree->min_total, 1))
				continue;
			top = add_node(tree, 0, 0, run->weight);
			tree->nodes.items[top].tool_id = run->entries->tool_id;
		}
		grow(builder, top, run->entries, run->count);
	}
}

void calltree_build(struct calltree *tree, const struct stacks *stacks,
		    const struct weights *weights)
{
	AUTO_FREE uint32_t *focus_node = tree->focus ? find_focus_nodes(tree, stacks) : NULL;
	AUTO_FREE uint32_t *group_number = xcalloc(stacks->functions.count, sizeof(*group_number));
	AUTO_FREE struct branch *branches = tree->inverted ?
						    NULL :
						    xcalloc(stacks->nodes.count, sizeof(*branches));
	AUTO_FREE bool *in_use = xcalloc(stacks->nodes.count, sizeof(*in_use));
	struct builder builder = { tree,     stacks, focus_node,
				   branches, in_use, .group_number = group_number };

	grow_all(&builder, weights);
	vec_deinit(&builder.linked);
	vec_deinit(&builder.groups);
	vec_deinit(&builder.paths);
	vec_deinit(&builder.onward);
	vec_deinit(&builder.pending);
}

void calltree_deinit(struct calltree *tree)
{
	vec_deinit(&tree->nodes);
}

uint32_t calltree_next(const struct calltree *tree, uint32_t index)
{
	uint32_t next = tree->nodes.items[index].first_child;

	for (; index && !next; index = tree->nodes.items[index].parent)
		next = tree->nodes.items[index].next_sibling;
	return next;
}

const char *calltree_name(const struct calltree *tree, const struct scope *scope, uint32_t index)
{
	const struct call_node *node = &tree->nodes.items[index];

	if (!index)
		return "all";
	if (tree->by_tool && node->depth == 1)
		return forest_tool_name(scope->forest, node->tool_id);
	return stacks_function_name(scope->stacks, node->function_id);
}
