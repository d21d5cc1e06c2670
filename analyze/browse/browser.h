/* The state of the terminal browser, which keys.c changes and frame.c draws. */
#pragma once

#include "analyze/browse/describe.h"
#include "analyze/browse/viewport.h"

enum mode {
	MODE_BROWSE,
	MODE_PROMPT, /* typing a search */
	MODE_PAGE, /* reading the help, or all the facts about a node */
};

struct browser {
	struct screen screen;
	struct costs *costs;
	struct search search;

	struct viewport grouped[GROUPING_COUNT]; /* each is made when it is first shown */
	struct viewport inverted; /* covers the grouped viewport while it has an outline */
	enum grouping grouping;
	const struct layout *layout;
	bool pane_hidden;

	enum mode mode;
	struct text prompt;
	struct text message; /* replaces the footer until the next key */
	fact_vec page;
	int page_line;
	bool done;
};

static inline struct viewport *browser_viewport(struct browser *browser)
{
	return browser->inverted.outline ? &browser->inverted :
					   &browser->grouped[browser->grouping];
}

static inline bool browser_is_following(const struct browser *browser)
{
	return string_equal(browser->costs->scope->run->state, "recording");
}

/* Makes every outline anew from these costs, and keeps the user's place in it. */
void browser_move(struct browser *browser, struct costs *costs);

/* Waits for a key, a click or a change of size, and acts on it. A time of -1 is no limit. */
void keys_handle_next(struct browser *browser, int wait_ms);

void frame_draw(struct browser *browser);

/* Shows a line in place of the footer at once, for work that may take a while. */
void frame_announce(const struct browser *browser, const char *message);

/* Where the layout draws. */
struct area frame_body(const struct browser *browser);

/* The grouping whose name the header shows at a column, or -1. */
int frame_tab_at(int column);
