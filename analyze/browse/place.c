/* Finding the rows of one outline in another. */
#include "analyze/browse/place.h"

struct move {
	struct outline *outline; /* the new one */
	struct map groups; /* the new number of a source or a target, by its old one */
};

struct pair {
	const struct node *old;
	struct node *new;
};

/* Processes keep their ids as a recording grows, but sources and targets are numbered afresh. */
static void match_groups(struct move *move, struct costs *old, enum part_kind kind)
{
	struct costs *new = move->outline->costs;
	const uint32_t *old_numbers = costs_groups(old, kind),
		       *new_numbers = costs_groups(new, kind);
	uint32_t count = MIN(old->scope->forest->process_count, new->scope->forest->process_count);

	for (uint32_t id = 1; id <= count; id++) {
		if (old_numbers[id])
			map_at(&move->groups, old_numbers[id])->number = new_numbers[id];
	}
}

/* A process becomes a step when it starts a child. */
static uint64_t key_of(struct part part)
{
	return map_pair(part_is_subtree(part) ? PART_PROCESS : part.kind, part.id);
}

static uint64_t new_key_of(struct move *move, struct part old)
{
	if (part_is_group(old) && old.id)
		old.id = map_at(&move->groups, old.id)->number;
	return key_of(old);
}

static void open_same_rows(struct move *move, const struct node *old_root)
{
	AUTO_VEC VEC(struct pair) pending = {};

	vec_push(&pending, (struct pair){ old_root, &move->outline->root });
	while (pending.count) {
		struct pair pair = vec_pop(&pending);
		AUTO(map_deinit) struct map open = {};

		pair.new->open = outline_grow(move->outline, pair.new);
		for (uint32_t i = 0; i < pair.old->child_count; i++) {
			if (pair.old->children[i].open)
				map_at(&open, new_key_of(move, pair.old->children[i].part))
					->number = i + 1;
		}
		for (uint32_t i = 0; open.count && i < pair.new->child_count; i++) {
			const union map_value *number =
				map_find(&open, key_of(pair.new->children[i].part));

			if (number)
				vec_push(&pending,
					 (struct pair){ &pair.old->children[number->number - 1],
							&pair.new->children[i] });
		}
	}
}

static struct node *find_counterpart(struct move *move, const struct node *old)
{
	AUTO_VEC VEC(const struct node *) path = {};
	struct node *node = &move->outline->root;

	for (; old->parent; old = old->parent)
		vec_push(&path, old);
	while (path.count && outline_grow(move->outline, node)) {
		uint64_t key = new_key_of(move, vec_pop(&path)->part);
		uint32_t i = 0;

		while (i < node->child_count && key_of(node->children[i].part) != key)
			i++;
		if (i == node->child_count)
			break;
		node = &node->children[i];
	}
	return node;
}

/* Rows change their order as their weights grow, and the cursor should not move with them. */
static void keep_line(const struct viewport *old, struct viewport *new)
{
	struct node *row = old->cursor;

	new->first_row = new->cursor;
	for (int line = 0; row && row != old->first_row && line < LINES; line++) {
		row = node_before(old->top, row, node_is_open, NULL);
		new->first_row = node_before(new->top, new->first_row, node_is_open, NULL) ?:
											     new->top;
	}
}

static void move_to(struct viewport *viewport, struct outline *outline)
{
	struct viewport old = *viewport;
	struct move move = { outline };
	const struct node *first = old.outline->root.children;

	if (old.outline->root.child_count && part_is_group(first->part))
		match_groups(&move, old.outline->costs, first->part.kind);
	viewport_init(viewport, outline);
	open_same_rows(&move, &old.outline->root);
	outline->root.open &= old.outline->root.open || !old.outline->root.child_count;
	viewport->top = find_counterpart(&move, old.top);
	viewport->first_level = old.first_level;
	viewport_select(viewport, find_counterpart(&move, old.cursor));
	keep_line(&old, viewport);
	map_deinit(&move.groups);
	viewport_deinit(&old);
}

void place_move(struct viewport *viewport, struct costs *costs)
{
	if (viewport->outline)
		move_to(viewport, outline_create(costs, viewport->outline->grouping));
}

void place_move_inverted(struct viewport *viewport, const struct viewport *under)
{
	if (viewport->outline)
		move_to(viewport, outline_invert(under->outline->costs, under->cursor));
}
