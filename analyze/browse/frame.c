/* What surrounds the tree or the flame graph: the header, the pane and the footer. */
#include "analyze/browse/browser.h"

#define HEADER_LINES 2
#define PANE_LINES 7
#define MIN_LINES_FOR_PANE 16
#define LABEL_COLUMNS 11
#define MAX_CRUMBS 4

static const char *const tabs[GROUPING_COUNT] = { " 1 processes ", " 2 tools ", " 3 sources ",
						  " 4 targets " };

struct hint {
	const char *key, *action;
};

/* The footer shows as many as fit, and always the last two. */
static const struct hint browse_hints[] = {
	{ "Enter", "open" }, { "a", "answers" }, { "Tab", "group" }, { "f", "flame" },
	{ "i", "invert" },   { "/", "search" },	 { "z", "zoom" },    { "u", "back" },
	{ "e", "hot path" }, { "c", "code" },	 { "d", "details" }, { "p", "pane" },
	{ "?", "help" },     { "q", "quit" },
};

static const struct hint page_hints[] = { { "Up Down", "scroll" }, { "Esc", "back" } };

static int pane_lines(const struct browser *browser)
{
	return browser->pane_hidden || LINES < MIN_LINES_FOR_PANE ? 0 : PANE_LINES;
}

struct area frame_body(const struct browser *browser)
{
	return (struct area){ HEADER_LINES,
			      MAX(LINES - HEADER_LINES - pane_lines(browser) - 1, 1) };
}

int frame_tab_at(int column)
{
	for (int tab = 0; tab < GROUPING_COUNT; tab++) {
		column -= strlen(tabs[tab]);
		if (column < 0)
			return tab;
	}
	return -1;
}

static void draw_banner(const struct browser *browser)
{
	const struct scope *scope = browser->costs->scope;
	struct pen pen = pen_at(&browser->screen, 0);
	uint32_t count = scope->selection.count;
	bool whole = string_equal(scope->run->state, "complete") && scope->run->lost_records <= 0;
	AUTO_FREE char *totals = xasprintf("  %s wall, %s process%s%s%s  ",
					   format_duration(scope->run->wall_ns).text,
					   format_count(count).text, count == 1 ? "" : "es",
					   scope->selection.everything ? "" : " selected",
					   browser_is_following(browser) ? ", following" :
					   whole			 ? "" :
									   ", incomplete");

	pen.end = MAX(COLS - (int)strlen(totals), COLS / 2);
	pen_printf(&pen, INK_BANNER, " stackpulse  %s", scope->run->command ?: db_path(scope->db));
	pen_pad(&pen, INK_BANNER, pen.end);
	pen.end = COLS;
	pen_write(&pen, INK_BANNER, totals);
}

/* The way from the root to the node zoomed into, or the end of it. */
static void draw_crumbs(struct pen *pen, const struct viewport *viewport)
{
	const struct node *path[MAX_CRUMBS];
	int count = 0;

	for (const struct node *node = viewport->top; node->parent && count < MAX_CRUMBS;
	     node = node->parent)
		path[count++] = node;
	if (count)
		pen_printf(pen, INK_FAINT, "  zoom %.1f%%:",
			   100 * node_share(viewport->top, &viewport->outline->root));
	for (int i = count - 1; i >= 0; i--) {
		AUTO_CAPTION struct caption caption = {};

		/* An outer name gives way to the inner ones. */
		describe_caption(viewport->outline, path[i], &caption);
		if (i && (int)caption.name.count > (pen->end - pen->x) / (i + 1) - 3)
			continue;
		pen_printf(pen, i ? INK_FAINT : INK_PLAIN, " %s", text_string(&caption.name));
		if (i)
			pen_symbol(pen, INK_FAINT, " ›", " >");
	}
}

static void draw_tabs(struct browser *browser)
{
	struct pen pen = pen_at(&browser->screen, 1);

	for (enum grouping tab = 0; tab < GROUPING_COUNT; tab++)
		pen_write(&pen, tab == browser->grouping ? INK_CURSOR : INK_FAINT, tabs[tab]);
	if (browser->inverted.outline)
		pen_write(&pen, INK_KEY, "  inverted: callers below");
	draw_crumbs(&pen, browser_viewport(browser));
}

/*
 * Draws facts from their line `skipped` on, and returns how many lines they have in all. In the
 * pane only the last may take more than one.
 */
static int draw_facts(const struct screen *screen, const fact_vec *facts, struct area area,
		      int skipped, bool whole)
{
	int line = -skipped, label_columns = LABEL_COLUMNS;

	vec_for_each(fact, facts)
		label_columns = MAX(label_columns, (int)strlen(fact->label) + 2);
	vec_for_each(fact, facts) {
		AUTO(string_vec_deinit) string_vec lines = {};
		size_t room = fact == &vec_last(facts) ? MAX(area.height - line, 1) : 1;

		screen_wrap(fact->value, COLS - label_columns, whole ? SIZE_MAX : room, &lines);
		for (size_t i = 0; i < lines.count; i++, line++) {
			struct pen pen = pen_at(screen, area.top + line);

			if (line < 0 || line >= area.height)
				continue;
			pen_printf(&pen, whole ? INK_KEY : INK_FAINT, " %-*s", label_columns - 1,
				   i ? "" : fact->label);
			pen_write(&pen, INK_PLAIN, lines.items[i]);
		}
	}
	return line + skipped;
}

static void draw_pane(struct browser *browser)
{
	const struct viewport *viewport = browser_viewport(browser);
	struct pen rule = pen_at(&browser->screen, LINES - 1 - PANE_LINES);
	AUTO_FACTS fact_vec facts = {};

	while (rule.x < rule.end)
		pen_symbol(&rule, INK_FAINT, "─", "-");
	describe_facts(viewport->outline, viewport->cursor, &facts);
	draw_facts(&browser->screen, &facts, (struct area){ rule.y + 1, PANE_LINES - 1 }, 0, false);
}

static void draw_page(struct browser *browser)
{
	struct area area = { 1, MAX(LINES - 2, 1) };
	int lines = draw_facts(&browser->screen, &browser->page, (struct area){}, 0, true);

	browser->page_line = MAX(MIN(browser->page_line, lines - area.height), 0);
	draw_facts(&browser->screen, &browser->page, area, browser->page_line, true);
}

static int hint_columns(const struct hint *hint)
{
	return strlen(hint->key) + strlen(hint->action) + 2;
}

static void draw_hints(struct pen *pen, const struct hint *hints, size_t count)
{
	int reserved = hint_columns(&hints[count - 2]) + hint_columns(&hints[count - 1]);
	int gap = COLS >= 100;

	for (size_t i = 0; i < count; i++) {
		if (i < count - 2 &&
		    pen->x + hint_columns(&hints[i]) + reserved + 3 * gap > pen->end)
			i = count - 2;
		pen_printf(pen, INK_KEY, " %s", hints[i].key);
		pen_printf(pen, INK_PLAIN, " %s%*s", hints[i].action, gap, "");
	}
}

static void draw_footer(const struct browser *browser)
{
	struct pen pen = pen_at(&browser->screen, LINES - 1);

	if (browser->mode == MODE_PROMPT) {
		pen_write(&pen, INK_KEY, " search: ");
		pen_write(&pen, INK_PLAIN, text_string(&browser->prompt));
		pen_write(&pen, INK_CURSOR, " ");
	} else if (browser->mode == MODE_PAGE) {
		draw_hints(&pen, page_hints, ARRAY_SIZE(page_hints));
	} else if (browser->message.count) {
		pen_printf(&pen, INK_STRONG, " %s", browser->message.items);
	} else {
		draw_hints(&pen, browse_hints, ARRAY_SIZE(browse_hints));
	}
}

void frame_draw(struct browser *browser)
{
	erase();
	draw_banner(browser);
	if (browser->mode == MODE_PAGE) {
		draw_page(browser);
	} else {
		browser->layout->draw(browser_viewport(browser), &browser->screen,
				      frame_body(browser), &browser->search);
		draw_tabs(browser);
		if (pane_lines(browser))
			draw_pane(browser);
	}
	move(LINES - 1, 0);
	clrtoeol();
	draw_footer(browser);
	refresh();
}

void frame_announce(const struct browser *browser, const char *message)
{
	struct pen pen = pen_at(&browser->screen, LINES - 1);

	pen_printf(&pen, INK_STRONG, " %s", message);
	pen_pad(&pen, INK_PLAIN, pen.end);
	refresh();
}
