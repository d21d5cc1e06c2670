/* A place in an outline, and the two ways to draw it and move about in it. */
#pragma once

#include "analyze/browse/screen.h"
#include "analyze/browse/search.h"

struct viewport {
	struct outline *outline;
	struct node *top; /* the node zoomed into */
	struct node *cursor; /* under `top`, and every node above it is open */
	struct node *first_row; /* of the tree, when it was last drawn */
	uint32_t first_level; /* of the flame graph, likewise */
};

enum motion {
	MOVE_UP,
	MOVE_DOWN,
	MOVE_LEFT,
	MOVE_RIGHT,
	MOVE_PAGE_UP,
	MOVE_PAGE_DOWN,
	MOVE_FIRST,
	MOVE_LAST,
	MOVE_ENTER,
};

struct layout {
	void (*draw)(struct viewport *viewport, const struct screen *screen, struct area area,
		     const struct search *search);
	void (*steer)(struct viewport *viewport, struct area area, enum motion motion);
	/* The node that was last drawn at a line of the area and a column, or NULL. */
	struct node *(*node_at)(struct viewport *viewport, int line, int column);
};

extern const struct layout tree_layout, flame_layout;

/* The viewport takes over the outline. */
void viewport_init(struct viewport *viewport, struct outline *outline);
void viewport_deinit(struct viewport *viewport);

/* Puts the cursor on a node under viewport.top, and opens the way to it. NULL changes nothing. */
void viewport_select(struct viewport *viewport, struct node *node);

/* Opens the node, and on down for as long as there is only one function to choose. */
void viewport_open(struct viewport *viewport, struct node *node);

/* Follows the heaviest child down from the cursor, while it holds a good part of its parent. */
void viewport_follow_heaviest(struct viewport *viewport);

void viewport_zoom(struct viewport *viewport, struct node *top);
