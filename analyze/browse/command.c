/* stackpulse-analyze browse. */
#include "analyze/command.h"

#include "analyze/browse/browser.h"
#include "analyze/options.h"
#include "tree/gaps.h"

static const struct argp argp = {
	.doc = "Browse a recording in the terminal: one tree from the event, through processes, "
	       "down to the functions that they called. Press ? there for the keys.\v"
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
	costs_deinit(&browser->costs);
	facts_deinit(&browser->page);
	vec_deinit(&browser->prompt);
	vec_deinit(&browser->message);
}

static void open_two_levels(struct browser *browser)
{
	struct viewport *viewport = &browser->grouped[GROUP_PROCESSES];

	viewport_init(viewport, outline_create(&browser->costs, GROUP_PROCESSES));
	for (int i = 0; i < LINES && i < (int)viewport->top->child_count; i++)
		viewport_open(viewport, &viewport->top->children[i]);
}

static struct error *browse(struct db *db, const struct filter *filter)
{
	AUTO(browser_deinit) struct browser browser = { .layout = &tree_layout };

	TRY(costs_init(&browser.costs, db, filter));
	if (!browser.costs.shown[0])
		return error_remedy(
			error_new("there is no process to show"),
			"loosen the filters, or see what was recorded with stackpulse-tree");
	TRY(screen_open(&browser.screen));
	browser.costs.before_slow_read = announce_read;
	browser.costs.context = &browser;
	open_two_levels(&browser);
	while (!browser.done && !browser.costs.error) {
		frame_draw(&browser);
		if (!browser.costs.error)
			keys_handle_next(&browser);
	}
	screen_close(&browser.screen);
	return TAKE_PTR(browser.costs.error);
}

static struct error *run(int argc, char **argv, int *status)
{
	struct options options = options_parse(&argp, NULL, OPTIONS_FILTERS | OPTIONS_DB, argc,
					       argv);
	AUTO_DB struct db *db = NULL;

	(void)status;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_remedy(error_new("browse needs a terminal"),
				    "print the same tree with 'stackpulse-analyze profile --tree'");
	TRY(db_open(options.path, &db));
	note_recording_gaps(db);
	return browse(db, &options.filter);
}

COMMAND(browse, "browse", "processes and their functions, in the terminal", 120, run);
