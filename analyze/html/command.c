/* stackpulse-analyze html. */
#include "analyze/command.h"

#include "analyze/html/document.h"
#include "analyze/options.h"
#include "analyze/output.h"
#include "analyze/redaction.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

#define DEFAULT_BOXES 120000
#define DEFAULT_SAMPLES 100000
#define MOST_BOXES 1000000
#define MOST_SAMPLES 5000000

enum { OPTION_BASELINE = 0x100, OPTION_MAX_PROCESSES, OPTION_MAX_SAMPLES };

struct request {
	const char *output;
	struct content_request content;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case 'o':
		request->output = value;
		return 0;
	case OPTION_BASELINE:
		vec_push(&request->content.comparison.baselines, value);
		return 0;
	case OPTION_MAX_PROCESSES:
		program_check_option(state, parse_integer("--max-processes", value, 1, MOST_BOXES,
							  &request->content.max_boxes));
		return 0;
	case OPTION_MAX_SAMPLES:
		program_check_option(state, parse_integer("--max-samples", value, 1, MOST_SAMPLES,
							  &request->content.max_samples));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "output", 'o', "FILE",
			  .doc = "by default standard output, or on a terminal DB's name with .html" },
			{ "baseline", OPTION_BASELINE, "FILE",
			  .doc = "show what changed since this run; repeat it, and the noise is measured" },
			{ "max-processes", OPTION_MAX_PROCESSES, "N",
			  .doc = "past N (120000), fold the shortest together" },
			{ "max-samples", OPTION_MAX_SAMPLES, "N",
			  .doc = "past N (100000), keep an even spread of them" },
			{},
		},
	.parser = parse_option,
	.doc = "Write one page that opens offline: what failed and what to fix first, and a timeline "
	       "of the steps, with the flame graph of whichever you select. It holds every command "
	       "line, with secrets masked.\v"
	       "Examples:\n"
	       "  stackpulse-analyze html -o report.html\n"
	       "  stackpulse-analyze html --baseline main.db -o report.html\n"
	       "  stackpulse-analyze html --from 10s --to 20s -o part.html build.db",
};

/* build/run.db.zst gives run.html. */
static char *page_name(const char *recording)
{
	const char *name = path_base(recording);
	int length = strlen(name) - (ends_with(name, ".zst") ? strlen(".zst") : 0);

	if (length > 3 && starts_with(name + length - 3, ".db"))
		length -= 3;
	return xasprintf("%.*s.html", length, name);
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { .content = { .comparison = diff_request_default(),
						.max_boxes = DEFAULT_BOXES,
						.max_samples = DEFAULT_SAMPLES } };
	struct options options = options_parse(
		&argp, &request, OPTIONS_FILTERS | OPTIONS_DB | OPTIONS_SECRETS, argc, argv);
	AUTO_DIFF_REQUEST struct diff_request baselines = request.content.comparison;
	AUTO_FREE char *own_name = !request.output && isatty(STDOUT_FILENO) ?
					   page_name(options.path) :
					   NULL;
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO(content_deinit) struct content content = {};
	struct output output;

	(void)status;
	request.content.options = &options;
	TRY(redaction_open_scope(&options.redaction, options.path, &options.filter, FOREST_ALL,
				 &scope));
	TRY(content_gather(&content, scope, &request.content));
	TRY(output_open(request.output ?: own_name, scope->db, &output));
	document_write(&content, output.stream);
	TRY(output_finish(&output, NULL));
	vec_for_each(omission, &content.omissions)
		program_note("%s", *omission);
	if (own_name)
		program_note("wrote %s", own_name);
	return NULL;
}

COMMAND(html, "html", "one page with a timeline and flame graphs", 130, run);
