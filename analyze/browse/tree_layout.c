/* The outline as indented rows, each with its share. */
#include "analyze/browse/describe.h"
#include "analyze/browse/viewport.h"

#define BAR_COLUMNS 10
#define WIDE_SCREEN 100
#define INDENT 2
#define LEVELS_PER_SHIFT 4

/* The row `count` below this one, or above it if that is negative, or the last there is. */
static struct node *row_away(const struct viewport *viewport, struct node *row, int count)
{
	for (int left = abs(count); left; left--)
		row = (count > 0 ? node_after : node_before)(viewport->top, row, node_is_open, NULL) ?:
			      row;
	return row;
}

/* A move of one line off the screen scrolls by a line, and a jump centres the cursor. */
static void scroll_to_cursor(struct viewport *viewport, int height)
{
	struct node *row = viewport->cursor;
	int line = 0;

	for (; line <= height && row != viewport->first_row; line++)
		row = row_away(viewport, row, -1);
	if (line == height)
		viewport->first_row = row_away(viewport, viewport->first_row, 1);
	else if (line > height && row_away(viewport, viewport->cursor, 1) == viewport->first_row)
		viewport->first_row = viewport->cursor;
	else if (line > height)
		viewport->first_row = row_away(viewport, viewport->cursor, -height / 2);
	viewport->first_row =
		row_away(viewport, row_away(viewport, viewport->first_row, height - 1), 1 - height);
}

static void draw_bar(struct pen *pen, enum ink ink, double share, int columns)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	int end = pen->x + columns;

	for (int left = (int)(share * columns * 8 + 0.5); left > 0; left -= 8)
		pen_symbol(pen, ink, eighths[MIN(left, 8)], left >= 4 ? "#" : "");
	pen_pad(pen, INK_PLAIN, end + 1);
}

/* Draws the lines that join a row to its ancestors, but for those shifted off to the left. */
static void draw_guides(struct pen *pen, const struct node *node, uint32_t left_depth)
{
	int left = pen->x;

	for (const struct node *at = node; at->depth > left_depth; at = at->parent) {
		bool last = node_is_last_child(at);

		pen->x = left + (at->depth - left_depth - 1) * INDENT;
		if (at == node)
			pen_symbol(pen, INK_FAINT, last ? "└ " : "├ ", "  ");
		else if (!last)
			pen_symbol(pen, INK_FAINT, "│ ", "  ");
	}
	pen->x = left + (node->depth - MIN(left_depth, node->depth)) * INDENT;
}

static void draw_caption(struct pen *pen, const struct viewport *viewport, const struct node *node,
			 const struct search *search)
{
	AUTO_CAPTION struct caption caption = {};
	bool selected = node == viewport->cursor;
	enum ink ink = node_owner(node) == node ? INK_STRONG : INK_PLAIN;

	if (node->part.kind == PART_UNSAMPLED)
		ink = INK_FAINT;
	if (search_matches(search, viewport->outline->costs, node))
		ink = INK_MATCH;
	describe_caption(viewport->outline, node, &caption);

	const struct {
		const struct text *text;
		enum ink ink;
	} pieces[] = {
		{ &caption.name, ink },
		{ &caption.subject, INK_PLAIN },
		{ &caption.failure, INK_FAILURE },
		{ &caption.detail, INK_FAINT },
	};

	ink = selected ? INK_CURSOR : INK_FAINT;
	if (!caption.expandable)
		pen_symbol(pen, ink, "·", " ");
	else
		pen_symbol(pen, ink, node->open ? "▾" : "▸", node->open ? "-" : "+");
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		if (!pieces[i].text->count)
			continue;
		pen_write(pen, selected ? INK_CURSOR : INK_PLAIN, " ");
		pen_write(pen, selected ? INK_CURSOR : pieces[i].ink, pieces[i].text->items);
	}
	if (selected)
		pen_pad(pen, INK_CURSOR, pen->end);
}

static void draw_row(struct pen pen, const struct viewport *viewport, const struct node *node,
		     const struct search *search)
{
	const struct costs *costs = viewport->outline->costs;
	bool selected = node == viewport->cursor;
	double share = node_share(node, viewport->top);
	enum ink ink = share >= 0.1 ? INK_STRONG : share >= 0.01 ? INK_PLAIN : INK_FAINT;
	int weight_columns = MAX(8, strlen(costs_format(costs, viewport->top->weight).text));

	if (selected)
		ink = INK_CURSOR;
	pen_write(&pen, ink, selected ? ">" : " ");
	if (known(node->weight))
		pen_printf(&pen, ink, "%5.1f%%", 100 * share);
	else
		pen_printf(&pen, ink, "%6s", "-");
	pen_printf(&pen, ink, " %*s ", weight_columns, costs_format(costs, node->weight).text);
	draw_bar(&pen, node_owner(node) == node ? INK_PROCESS_BAR : INK_FUNCTION_BAR, share,
		 COLS >= WIDE_SCREEN ? BAR_COLUMNS : BAR_COLUMNS / 2);

	/* A deep cursor shifts all rows left, a few levels at a time, so that its name fits. */
	uint32_t levels = MAX((pen.end - pen.x) / 2 / INDENT, LEVELS_PER_SHIFT);
	uint32_t below_top = viewport->cursor->depth - viewport->top->depth;
	uint32_t shift = below_top > levels ? roundup(below_top - levels, LEVELS_PER_SHIFT) : 0;
	uint32_t left_depth = viewport->top->depth + shift;

	if (node->depth < left_depth) {
		pen.x--;
		pen_symbol(&pen, INK_FAINT, "‹", "<");
	}
	draw_guides(&pen, node, left_depth);
	draw_caption(&pen, viewport, node, search);
}

static void draw_tree(struct viewport *viewport, const struct screen *screen, struct area area,
		      const struct search *search)
{
	scroll_to_cursor(viewport, area.height);

	struct node *row = viewport->first_row;

	for (int line = 0; row && line < area.height; line++) {
		draw_row(pen_at(screen, area.top + line), viewport, row, search);
		row = node_after(viewport->top, row, node_is_open, NULL);
	}
}

static void steer_tree(struct viewport *viewport, struct area area, enum motion motion)
{
	struct node *cursor = viewport->cursor;
	int page = motion == MOVE_PAGE_UP ? -area.height : area.height;

	switch (motion) {
	case MOVE_UP:
	case MOVE_DOWN:
		viewport->cursor = row_away(viewport, cursor, motion == MOVE_UP ? -1 : 1);
		break;
	case MOVE_PAGE_UP:
	case MOVE_PAGE_DOWN:
		viewport->cursor = row_away(viewport, cursor, page);
		viewport->first_row = row_away(viewport, viewport->first_row, page);
		break;
	case MOVE_FIRST:
		viewport->cursor = viewport->top;
		break;
	case MOVE_LAST:
		viewport->cursor = node_last(viewport->top, node_is_open, NULL);
		break;
	case MOVE_LEFT:
		if (cursor->open)
			cursor->open = false;
		else if (cursor != viewport->top)
			viewport->cursor = cursor->parent;
		break;
	case MOVE_RIGHT:
		if (cursor->open && cursor->child_count)
			viewport->cursor = cursor->children;
		else
			viewport_open(viewport, cursor);
		break;
	case MOVE_ENTER:
		if (cursor->open)
			cursor->open = false;
		else
			viewport_open(viewport, cursor);
		break;
	}
}

static struct node *tree_node_at(struct viewport *viewport, int line, int column)
{
	struct node *row = viewport->first_row;

	(void)column;
	while (row && line--)
		row = node_after(viewport->top, row, node_is_open, NULL);
	return row;
}

const struct layout tree_layout = { draw_tree, steer_tree, tree_node_at };
