/* What each key and each button of the mouse does. */
#include <limits.h>

#include "analyze/browse/browser.h"

#define CONTROL(letter) ((letter) - 'A' + 1)
#define ESCAPE 27
#define DELETE 127
#define WHEEL_LINES 3

static void steer(struct browser *browser, int motion)
{
	static const int page_steps[] = {
		[MOVE_UP] = -1,
		[MOVE_DOWN] = 1,
		[MOVE_FIRST] = -INT_MAX / 2,
		[MOVE_LAST] = INT_MAX / 2,
		[MOVE_ENTER] = 1,
	};

	if (browser->mode != MODE_PAGE)
		browser->layout->steer(browser_viewport(browser), frame_body(browser), motion);
	else if (motion == MOVE_PAGE_UP || motion == MOVE_PAGE_DOWN)
		browser->page_line += motion == MOVE_PAGE_UP ? 2 - LINES : LINES - 2;
	else
		browser->page_line += page_steps[motion];
}

static void group_by(struct browser *browser, int grouping)
{
	struct viewport *viewport = &browser->grouped[grouping];

	viewport_deinit(&browser->inverted);
	browser->grouping = grouping;
	if (!viewport->outline)
		viewport_init(viewport, outline_create(browser->costs, grouping));
}

static void cycle_grouping(struct browser *browser, int direction)
{
	group_by(browser, (browser->grouping + GROUPING_COUNT + direction) % GROUPING_COUNT);
}

static void show_match(struct browser *browser, struct node *match)
{
	struct viewport *viewport = browser_viewport(browser);
	const struct search *search = &browser->search;
	const struct costs *costs = browser->costs;

	viewport_select(viewport, match);
	if (!search->text)
		text_add(&browser->message, "Press / to search");
	else if (!match)
		text_printf(&browser->message, "No match for '%s'%s%s", search->text,
			    viewport->top->parent ? " in this zoom" : "",
			    search->function_weight && !costs->insides ?
				    "; c shows the tools' own functions" :
				    "");
	else if (search->function_weight && !costs->error)
		text_printf(&browser->message,
			    "'%s' is on %.1f%% of all stacks; n next, N previous", search->text,
			    100.0 * search->function_weight / costs->samples.total);
}

static void find(struct browser *browser, int direction)
{
	const struct viewport *viewport = browser_viewport(browser);

	show_match(browser, search_next(&browser->search, viewport->outline, viewport->top,
					viewport->cursor, direction < 0));
}

static void find_heaviest(struct browser *browser)
{
	const struct viewport *viewport = browser_viewport(browser);

	frame_announce(browser, "Searching...");
	search_start(&browser->search, browser->costs, text_string(&browser->prompt));
	show_match(browser, search_heaviest(&browser->search, viewport->outline, viewport->top));
}

static void invert(struct browser *browser)
{
	struct viewport *viewport = &browser->inverted;

	if (viewport->outline) {
		viewport_deinit(viewport);
		return;
	}
	viewport_init(viewport, outline_invert(browser->costs, browser_viewport(browser)->cursor));
	if (viewport->top->child_count) {
		viewport_open(viewport, viewport->top);
		return;
	}
	viewport_deinit(viewport);
	text_add(&browser->message, "No sample fell here, so there are no callers to show");
}

static void zoom_out_to(struct browser *browser, struct node *top)
{
	struct viewport *viewport = browser_viewport(browser);

	viewport_zoom(viewport, top);

	/* The flame graph would zoom straight back in, to show a cursor on a light node. */
	while (browser->layout == &flame_layout && viewport->cursor != top &&
	       node_share(viewport->cursor, top) * COLS < 2)
		viewport->cursor = viewport->cursor->parent;
}

static void go_back(struct browser *browser)
{
	struct viewport *viewport = browser_viewport(browser);

	if (viewport->top->parent)
		zoom_out_to(browser, viewport->top->parent);
	else
		viewport_deinit(&browser->inverted);
}

static void reset(struct browser *browser)
{
	struct viewport *viewport = browser_viewport(browser);

	if (browser->search.text)
		search_deinit(&browser->search);
	else if (viewport->top->parent)
		zoom_out_to(browser, &viewport->outline->root);
	else
		viewport_deinit(&browser->inverted);
}

static void zoom_in(struct browser *browser)
{
	viewport_zoom(browser_viewport(browser), browser_viewport(browser)->cursor);
}

static void follow_heaviest(struct browser *browser)
{
	viewport_follow_heaviest(browser_viewport(browser));
}

static void switch_layout(struct browser *browser)
{
	browser->layout = browser->layout == &tree_layout ? &flame_layout : &tree_layout;
}

static void switch_pane(struct browser *browser)
{
	browser->pane_hidden = !browser->pane_hidden;
}

static void start_prompt(struct browser *browser)
{
	browser->mode = MODE_PROMPT;
	text_truncate(&browser->prompt, 0);
}

static void start_page(struct browser *browser)
{
	browser->mode = MODE_PAGE;
	browser->page_line = 0;
	facts_deinit(&browser->page);
}

static void show_details(struct browser *browser)
{
	const struct viewport *viewport = browser_viewport(browser);

	start_page(browser);
	describe_facts(viewport->outline, viewport->cursor, &browser->page);
}

static void show_answers(struct browser *browser)
{
	start_page(browser);
	costs_read_answers(browser->costs);
	vec_for_each(answer, &browser->costs->answers)
		facts_add(&browser->page, answer->label, "%s", answer->value);
	if (!browser->page.count)
		facts_add(&browser->page, "answers", "nothing stands out in this run");
}

static void switch_insides(struct browser *browser)
{
	browser->costs->insides = !browser->costs->insides;
	browser_move(browser, browser->costs);
	text_add(&browser->message, browser->costs->insides ?
					    "Showing the tools' own functions" :
					    "Showing your code where it is known");
}

static void quit(struct browser *browser)
{
	browser->done = true;
}

static void show_help(struct browser *browser);

/* A key calls `act`, or else `act_with` and the argument. The help lists the rows with a name. */
static const struct binding {
	int keys[3];
	void (*act)(struct browser *browser);
	void (*act_with)(struct browser *browser, int argument);
	int argument;
	const char *name, *help;
} bindings[] = {
	{ { KEY_UP, 'k' },
	  NULL,
	  steer,
	  MOVE_UP,
	  "Up Down, k j",
	  "move; in the flame graph, to the caller or a callee" },
	{ { KEY_DOWN, 'j' }, NULL, steer, MOVE_DOWN },
	{ { KEY_LEFT, 'h' },
	  NULL,
	  steer,
	  MOVE_LEFT,
	  "Left Right, h l",
	  "close or open; in the flame graph, move sideways" },
	{ { KEY_RIGHT, 'l' }, NULL, steer, MOVE_RIGHT },
	{ { KEY_PPAGE, CONTROL('B'), CONTROL('U') },
	  NULL,
	  steer,
	  MOVE_PAGE_UP,
	  "PgUp PgDn, ^B ^F",
	  "move by a screen" },
	{ { KEY_NPAGE, CONTROL('F'), CONTROL('D') }, NULL, steer, MOVE_PAGE_DOWN },
	{ { KEY_HOME, 'g' },
	  NULL,
	  steer,
	  MOVE_FIRST,
	  "Home End, g G",
	  "go to the top or the bottom" },
	{ { KEY_END, 'G' }, NULL, steer, MOVE_LAST },
	{ { '\r', '\n', ' ' },
	  NULL,
	  steer,
	  MOVE_ENTER,
	  "Enter, Space",
	  "open or close; in the flame graph, zoom in" },
	{ { 'e' },
	  follow_heaviest,
	  .name = "e",
	  "open the hot path: the heaviest child, again and again" },
	{ { '\t' },
	  NULL,
	  cycle_grouping,
	  1,
	  "Tab, 1 2 3 4",
	  "group by process tree, tool, source file or target" },
	{ { KEY_BTAB }, NULL, cycle_grouping, -1 },
	{ { '1' }, NULL, group_by, GROUP_PROCESSES },
	{ { '2' }, NULL, group_by, GROUP_TOOLS },
	{ { '3' }, NULL, group_by, GROUP_SOURCES },
	{ { '4' }, NULL, group_by, GROUP_TARGETS },
	{ { 'a' },
	  show_answers,
	  .name = "a",
	  "show what failed, what to fix first and what cost most" },
	{ { 'c' },
	  switch_insides,
	  .name = "c",
	  "switch between your code and the tools' own functions" },
	{ { 'f' }, switch_layout, .name = "f", "switch between the tree and the flame graph" },
	{ { 'i' },
	  invert,
	  .name = "i",
	  "invert: a function's callers, or a row's hottest functions" },
	{ { 'z' }, zoom_in, .name = "z", "zoom in: the selected row becomes 100%" },
	{ { 'u', KEY_BACKSPACE, DELETE },
	  go_back,
	  .name = "u, Backspace",
	  "zoom out by one level" },
	{ { '/' }, start_prompt, .name = "/", "search commands, sources, targets and functions" },
	{ { 'n' }, NULL, find, 1, "n N", "go to the next or the previous match" },
	{ { 'N' }, NULL, find, -1 },
	{ { ESCAPE },
	  reset,
	  .name = "Esc",
	  "drop the search, or else the zoom, or else the inversion" },
	{ { 'd' },
	  show_details,
	  .name = "d",
	  "show the details in full, with the whole command line" },
	{ { 'p' }, switch_pane, .name = "p", "hide or show the pane" },
	{ { KEY_MOUSE }, .name = "mouse", "click selects, then opens; right click zooms out" },
	{ { '?', KEY_F(1) }, show_help, .name = "?", "show this help" },
	{ { 'q' }, quit, .name = "q, ^Q", "quit" },
};

static void show_help(struct browser *browser)
{
	start_page(browser);
	for (const struct binding *row = bindings; row < bindings + ARRAY_SIZE(bindings); row++) {
		if (row->name)
			vec_push(&browser->page, (struct fact){ row->name, xstrdup(row->help) });
	}
}

static void press(struct browser *browser, int key)
{
	const struct binding *found = NULL;

	for (const struct binding *row = bindings; row < bindings + ARRAY_SIZE(bindings); row++) {
		for (size_t i = 0; i < ARRAY_SIZE(row->keys) && row->keys[i]; i++)
			found = row->keys[i] == key ? row : found;
	}
	if (browser->mode == MODE_PAGE && (!found || found->act_with != steer))
		browser->mode = MODE_BROWSE;
	else if (found && found->act)
		found->act(browser);
	else if (found && found->act_with)
		found->act_with(browser, found->argument);
}

static void type(struct browser *browser, int key)
{
	struct text *prompt = &browser->prompt;
	size_t kept = prompt->count;

	if (key == '\r' || key == '\n') {
		browser->mode = MODE_BROWSE;
		find_heaviest(browser);
	} else if (key == ESCAPE) {
		browser->mode = MODE_BROWSE;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H')) {
		while (kept && (prompt->items[--kept] & 0xc0) == 0x80)
			;
		text_truncate(prompt, kept);
	} else if (key == CONTROL('U')) {
		text_truncate(prompt, 0);
	} else if (key >= ' ' && key <= UCHAR_MAX) {
		text_add_char(prompt, key);
	}
}

static void click(struct browser *browser, int line, int column)
{
	struct viewport *viewport = browser_viewport(browser);
	struct area body = frame_body(browser);
	int tab = line == body.top - 1 ? frame_tab_at(column) : -1;

	if (tab >= 0) {
		group_by(browser, tab);
	} else if (line >= body.top && line < body.top + body.height) {
		struct node *node = browser->layout->node_at(viewport, line - body.top, column);

		if (node == viewport->cursor)
			steer(browser, MOVE_ENTER);
		else
			viewport_select(viewport, node);
	}
}

static void use_mouse(struct browser *browser)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return;
	if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)) {
		for (int moved = 0; moved < WHEEL_LINES; moved++) {
			steer(browser, event.bstate & BUTTON4_PRESSED ? MOVE_UP : MOVE_DOWN);
			frame_draw(browser);
		}
	} else if (browser->mode == MODE_BROWSE && event.bstate & BUTTON1_PRESSED) {
		click(browser, event.y, event.x);
	} else if (browser->mode == MODE_BROWSE && event.bstate & BUTTON3_PRESSED) {
		go_back(browser);
	}
}

void keys_handle_next(struct browser *browser, int wait_ms)
{
	wtimeout(stdscr, wait_ms);

	/* Not get_wch, which after a byte that is no character swallows the next keys too. */
	int key = getch();

	if (key == ERR)
		browser->done = !isatty(STDIN_FILENO);
	if (key == ERR || key == KEY_RESIZE)
		return;
	text_truncate(&browser->message, 0);
	if (key == CONTROL('Q'))
		quit(browser);
	else if (key == CONTROL('L'))
		clearok(curscr, true);
	else if (key == KEY_MOUSE)
		use_mouse(browser);
	else if (browser->mode == MODE_PROMPT)
		type(browser, key);
	else
		press(browser, key);
}
