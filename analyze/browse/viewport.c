/* Moving the cursor and the zoom, whichever layout shows them. */
#include "analyze/browse/viewport.h"

/* Below this share of its parent, the heaviest child is only one of many. */
#define HOT_SHARE 0.2

void viewport_init(struct viewport *viewport, struct outline *outline)
{
	struct node *root = &outline->root;

	*viewport = (struct viewport){ outline, .top = root, .cursor = root, .first_row = root };
}

void viewport_deinit(struct viewport *viewport)
{
	if (viewport->outline)
		outline_destroy(viewport->outline);
	*viewport = (struct viewport){};
}

void viewport_select(struct viewport *viewport, struct node *node)
{
	if (!node)
		return;
	viewport->cursor = node;
	while ((node = node->parent))
		node->open = true;
}

void viewport_open(struct viewport *viewport, struct node *node)
{
	node->open = outline_grow(viewport->outline, node);
	while (node->child_count == 1 && node->children->part.kind == PART_FUNCTION) {
		node = node->children;
		node->open = node->child_count;
	}
}

void viewport_follow_heaviest(struct viewport *viewport)
{
	struct node *node = viewport->cursor;

	while (outline_grow(viewport->outline, node)) {
		struct node *heaviest = node->children;
		bool among_functions = node->part.kind == PART_FUNCTION;

		if (heaviest->part.kind == PART_UNSAMPLED && node->child_count > 1)
			heaviest++;
		if (among_functions && node != viewport->cursor &&
		    node_share(heaviest, node) < HOT_SHARE)
			break;
		node = heaviest;
	}
	viewport_select(viewport, node);
}

void viewport_zoom(struct viewport *viewport, struct node *top)
{
	viewport->top = viewport->first_row = top;
	viewport->first_level = 0;
	viewport_open(viewport, top);
}
