/* stackpulse-analyze browse. */
#include "analyze/command.h"

#include "analyze/browse/browser.h"
#include "analyze/browse/place.h"
#include "analyze/browse/reloader.h"
#include "analyze/options.h"
#include "tree/gaps.h"

static const struct argp argp = {
	.doc = "Browse a recording in the terminal: one tree from the run, through its steps, "
	       "down to your headers and functions. It follows a recording that is still growing. "
	       "Press ? there for the keys.\v"
	       "Examples:\n"
	       "  stackpulse-analyze browse\n"
	       "  stackpulse-analyze browse --tool cc1plus build.db",
};

static void announce_read(void *browser)
{
	frame_announce(browser, "Reading the recording...");
}

static void browser_deinit(struct browser *browser)
{
	for (size_t i = 0; i < GROUPING_COUNT; i++)
		viewport_deinit(&browser->grouped[i]);
	viewport_deinit(&browser->inverted);
	search_deinit(&browser->search);
	costs_close_cleanup(&browser->costs);
	facts_deinit(&browser->page);
	vec_deinit(&browser->prompt);
	vec_deinit(&browser->message);
}

static void open_two_levels(struct browser *browser)
{
	struct viewport *viewport = &browser->grouped[GROUP_PROCESSES];

	for (int i = 0; i < LINES && i < (int)viewport->top->child_count; i++)
		viewport_open(viewport, &viewport->top->children[i]);
}

void browser_move(struct browser *browser, struct costs *costs)
{
	AUTO_FREE char *text = TAKE_PTR(browser->search.text);

	for (size_t i = 0; i < GROUPING_COUNT; i++)
		place_move(&browser->grouped[i], costs);
	place_move_inverted(&browser->inverted, &browser->grouped[browser->grouping]);
	search_start(&browser->search, costs, text ?: "");
}

/* A failure may pass, as when the recorder is closing the file, so the old rows stay. */
static void catch_up(struct browser *browser, struct reloader *reloader)
{
	struct costs *costs = NULL;
	AUTO_ERROR struct error *error = reloader_read(reloader, &costs);
	bool was_empty = !browser->costs->shown[0];

	if (error) {
		text_truncate(&browser->message, 0);
		text_add(&browser->message, error->message);
		return;
	}
	costs->insides = browser->costs->insides;
	browser_move(browser, costs);
	costs_close(TAKE(browser->costs, costs));
	if (was_empty)
		open_two_levels(browser);
}

static struct error *browse(struct reloader *reloader)
{
	AUTO(browser_deinit) struct browser browser = { .layout = &tree_layout };

	TRY(reloader_read(reloader, &browser.costs));
	note_recording_gaps(browser.costs->scope->db);
	if (!browser.costs->shown[0] && !browser_is_following(&browser))
		return error_remedy(
			error_new("there is no process to show"),
			"loosen the filters, or see what was recorded with stackpulse-tree");
	TRY(screen_open(&browser.screen));
	browser.costs->before_slow_read = announce_read;
	browser.costs->context = &browser;
	viewport_init(&browser.grouped[GROUP_PROCESSES],
		      outline_create(browser.costs, GROUP_PROCESSES));
	open_two_levels(&browser);
	while (!browser.done && !browser.costs->error) {
		bool following = browser_is_following(&browser);

		frame_draw(&browser);
		if (!browser.costs->error)
			keys_handle_next(&browser, following ? reloader_wait_ms(reloader) : -1);
		if (following && !browser.done && !browser.costs->error &&
		    reloader_is_due(reloader))
			catch_up(&browser, reloader);
	}
	screen_close(&browser.screen);
	return TAKE_PTR(browser.costs->error);
}

static struct error *run(int argc, char **argv, int *status)
{
	struct options options = options_parse(&argp, NULL, OPTIONS_FILTERS | OPTIONS_DB, argc,
					       argv);

	(void)status;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_remedy(error_new("browse needs a terminal"),
				    "print the same tree with 'stackpulse-analyze profile --tree'");
	return browse(&(struct reloader){ options.path, &options.filter });
}

COMMAND(browse, "browse", "processes and their functions, in the terminal", 120, run);
