/* The outline as a flame graph that hangs from its root: a line a level, as wide as its weight. */
#include "analyze/browse/describe.h"
#include "analyze/browse/viewport.h"

struct box {
	struct node *node;
	double left, width; /* in columns */
};

typedef VEC(struct box) box_vec;

static int box_start(const struct box *box)
{
	return (int)(box->left + 0.5);
}

static int box_end(const struct box *box)
{
	return (int)(box->left + box->width + 0.5);
}

/* Replaces the boxes of one level by those of the next that are a column wide or more. */
static void descend(struct viewport *viewport, box_vec *boxes)
{
	box_vec below = {};

	vec_for_each(box, boxes) {
		double left = box->left, right = left + box->width;

		outline_grow(viewport->outline, box->node);
		for (uint32_t i = 0; i < box->node->child_count; i++) {
			struct node *child = &box->node->children[i];
			double width = MIN(box->width * node_share(child, box->node), right - left);

			if (width < 1)
				break;
			vec_push(&below, (struct box){ child, left, width });
			left += width;
		}
	}
	vec_deinit(boxes);
	*boxes = below;
}

static box_vec boxes_at_level(struct viewport *viewport, uint32_t level)
{
	box_vec boxes = {};

	vec_push(&boxes, (struct box){ viewport->top, 0, COLS });
	while (level-- && boxes.count)
		descend(viewport, &boxes);
	return boxes;
}

static uint32_t cursor_level(const struct viewport *viewport)
{
	return viewport->cursor->depth - viewport->top->depth;
}

static const struct box *find_box(const box_vec *boxes, const struct node *node)
{
	vec_for_each(box, boxes) {
		if (box->node == node)
			return box;
	}
	return NULL;
}

static bool cursor_has_box(struct viewport *viewport)
{
	AUTO_VEC box_vec boxes = boxes_at_level(viewport, cursor_level(viewport));

	return find_box(&boxes, viewport->cursor);
}

/* The tree or a search may have left the cursor on a node too light to have a column. */
static void zoom_until_cursor_shows(struct viewport *viewport)
{
	if (cursor_has_box(viewport))
		return;

	struct node *top = viewport->cursor;

	while (top->parent != viewport->top &&
	       node_share(viewport->cursor, top->parent) * COLS >= 8)
		top = top->parent;
	viewport_zoom(viewport, top);
}

static enum ink box_ink(const struct viewport *viewport, const struct node *node, size_t place,
			const struct search *search)
{
	/* Neighbours, beside or above, never have the same shade. */
	int shade = (place + node->depth) % 2 + node->depth / 2 % 2 * 2;

	if (node == viewport->cursor)
		return INK_CURSOR;
	if (search_matches(search, viewport->outline->costs, node))
		return INK_MATCH;
	if (node->part.kind == PART_UNSAMPLED)
		return INK_FAINT;
	return (node->part.kind == PART_FUNCTION ? INK_FUNCTION_BOX : INK_PROCESS_BOX) + shade;
}

static void draw_box(struct pen pen, const struct viewport *viewport, const struct box *box,
		     enum ink ink)
{
	AUTO_CAPTION struct caption caption = {};
	AUTO_TEXT struct text share = {};

	pen.x = box_start(box);
	pen.end = MIN(pen.end, box_end(box));
	describe_caption(viewport->outline, box->node, &caption);
	if (ink == INK_CURSOR)
		pen_write(&pen, ink, ">");
	else if (!pen.screen->colour)
		pen_write(&pen, ink, "|");
	if (pen.end - pen.x > 2)
		pen_write(&pen, ink, text_string(&caption.name));
	if (caption.subject.count && pen.end - pen.x > 4)
		pen_printf(&pen, ink, " %s", caption.subject.items);
	text_printf(&share, " %.1f%%", 100 * node_share(box->node, viewport->top));
	if (pen.end - pen.x > (int)share.count)
		pen_write(&pen, ink, share.items);
	while (!pen.screen->colour && pen.x < pen.end)
		pen_write(&pen, ink, "_");
	pen_pad(&pen, ink, pen.end);
}

static void draw_flame(struct viewport *viewport, const struct screen *screen, struct area area,
		       const struct search *search)
{
	zoom_until_cursor_shows(viewport);

	/* Keeps in sight some of what the cursor calls. */
	uint32_t level = cursor_level(viewport), lowest_line = (area.height - 1) * 2 / 3;

	viewport->first_level = MIN(viewport->first_level, level);
	if (level > viewport->first_level + lowest_line)
		viewport->first_level = level - lowest_line;

	AUTO_VEC box_vec boxes = boxes_at_level(viewport, viewport->first_level);

	for (int line = 0; line < area.height; line++) {
		if (line)
			descend(viewport, &boxes);
		vec_for_each(box, &boxes)
			draw_box(pen_at(screen, area.top + line), viewport, box,
				 box_ink(viewport, box->node, box - boxes.items, search));
	}
}

static void move_sideways(struct viewport *viewport, int direction)
{
	AUTO_VEC box_vec boxes = boxes_at_level(viewport, cursor_level(viewport));
	const struct box *box = find_box(&boxes, viewport->cursor);

	if (box && (size_t)(box - boxes.items + direction) < boxes.count)
		viewport_select(viewport, box[direction].node);
}

static void step_down(struct viewport *viewport, int levels)
{
	AUTO_VEC box_vec boxes = boxes_at_level(viewport, cursor_level(viewport));

	while (levels--) {
		descend(viewport, &boxes);
		if (!viewport->cursor->child_count || !find_box(&boxes, viewport->cursor->children))
			return;
		viewport_select(viewport, viewport->cursor->children);
	}
}

static void step_up(struct viewport *viewport, int levels)
{
	while (levels-- && viewport->cursor != viewport->top)
		viewport->cursor = viewport->cursor->parent;
}

static void steer_flame(struct viewport *viewport, struct area area, enum motion motion)
{
	switch (motion) {
	case MOVE_UP:
	case MOVE_PAGE_UP:
		step_up(viewport, motion == MOVE_UP ? 1 : area.height);
		break;
	case MOVE_DOWN:
	case MOVE_PAGE_DOWN:
		step_down(viewport, motion == MOVE_DOWN ? 1 : area.height);
		break;
	case MOVE_LEFT:
	case MOVE_RIGHT:
		move_sideways(viewport, motion == MOVE_LEFT ? -1 : 1);
		break;
	case MOVE_FIRST:
		viewport->cursor = viewport->top;
		break;
	case MOVE_LAST:
		step_down(viewport, INT32_MAX);
		break;
	case MOVE_ENTER:
		viewport_zoom(viewport, viewport->cursor);
		break;
	}
}

static struct node *flame_node_at(struct viewport *viewport, int line, int column)
{
	AUTO_VEC box_vec boxes = boxes_at_level(viewport, viewport->first_level + line);

	vec_for_each(box, &boxes) {
		if (column >= box_start(box) && column < box_end(box))
			return box->node;
	}
	return NULL;
}

const struct layout flame_layout = { draw_flame, steer_flame, flame_node_at };
