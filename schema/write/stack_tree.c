/* Finding the nodes of a call path, and storing the new ones as one row. */
#include "schema/write/stack_tree.h"

/* A tree that grows past these starts again, which costs only some repeated nodes. */
#define MAX_CACHED_NODES 1048576
#define MAX_CACHED_BRANCHES 98304

void stack_tree_deinit(struct stack_tree *tree)
{
	vec_deinit(&tree->chained);
	map_deinit(&tree->branches);
	vec_deinit(&tree->callers.bytes);
}

/* Returns 0 if there is none. */
static uint32_t find_child(const struct stack_tree *tree, uint32_t parent, uint32_t frame_id)
{
	uint32_t place = parent - tree->forgotten;

	if (place < tree->chained.count && tree->chained.items[place] == frame_id)
		return parent + 1;

	const union map_value *branch = map_find(&tree->branches, map_pair(parent, frame_id));

	return branch ? branch->number : 0;
}

static uint32_t last_node(const struct stack_tree *tree)
{
	return tree->forgotten + tree->chained.count;
}

static uint32_t add_child(struct stack_tree *tree, uint32_t parent, uint32_t frame_id)
{
	uint32_t node = last_node(tree) + 1;

	vec_push(&tree->chained, node == parent + 1 ? frame_id : 0);
	if (node != parent + 1)
		map_at(&tree->branches, map_pair(parent, frame_id))->number = node;
	return node;
}

/* Lists the frames from the last to the first, and returns the half-bytes that each takes. */
static size_t list_callers(struct digits *out, const uint32_t *frame_ids, size_t count)
{
	uint32_t highest = 1;

	for (size_t i = 0; i < count; i++)
		highest = MAX(highest, frame_ids[i]);

	size_t width = digits_needed(highest);

	digits_start(out, count * (1 + width));
	while (count--) {
		digits_begin_item(out);
		digits_add(out, frame_ids[count], width);
	}
	return 1 + width;
}

static void put_chain(struct stack_tree *tree, struct store *store, uint32_t parent,
		      const uint32_t *frame_ids, size_t count)
{
	struct cell cells[] = { { last_node(tree) + (int64_t)count },
				{ parent ?: UNKNOWN },
				{ frame_ids[count - 1] },
				{ UNKNOWN },
				{ UNKNOWN } };

	if (count > 1) {
		cells[4].number = (int64_t)list_callers(&tree->callers, frame_ids, count - 1);
		cells[3].bytes = (char *)tree->callers.bytes.items;
		cells[3].blob_size = tree->callers.bytes.count;
	}
	store_put(store, TABLE_STACK, cells, ARRAY_SIZE(cells));
}

void stack_tree_extend(struct stack_tree *tree, struct store *store, uint32_t parent,
		       const uint32_t *frame_ids, size_t count, uint32_t *nodes)
{
	size_t i = 0;

	if (tree->chained.count + count > MAX_CACHED_NODES ||
	    tree->branches.count >= MAX_CACHED_BRANCHES) {
		tree->forgotten += TAKE(tree->chained.count, 0);
		map_clear(&tree->branches);
	}
	for (uint32_t child; i < count && (child = find_child(tree, parent, frame_ids[i])); i++)
		parent = nodes[i] = child;
	if (i < count)
		put_chain(tree, store, parent, frame_ids + i, count - i);
	for (; i < count; i++)
		parent = nodes[i] = add_child(tree, parent, frame_ids[i]);
}
