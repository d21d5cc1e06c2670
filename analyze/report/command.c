/* stackpulse-analyze report. */
#include <math.h>

#include "analyze/command.h"
#include "analyze/output.h"
#include "analyze/redaction.h"
#include "analyze/report/sections.h"

#define DEFAULT_ROWS 10

struct request {
	struct diff_request comparison;
	const char *output_path;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &request->comparison;
		return 0;
	case 'o':
		request->output_path = value;
		return 0;
	case ARGP_KEY_END:
		if (!isnan(request->comparison.limit_percent) &&
		    !request->comparison.baselines.count)
			program_check_option(state, error_usage("--fail-above needs a --baseline"));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "output", 'o', "FILE", .doc = "write the page here" },
			{},
		},
	.parser = parse_option,
	.doc = "One page of Markdown for a job's summary or a pull request: the verdict, what failed "
	       "or hung, what changed, what to fix first, and the dearest targets.\v"
	       "Examples:\n"
	       "  stackpulse-analyze report >>\"$GITHUB_STEP_SUMMARY\"\n"
	       "  stackpulse-analyze report --fail-above 10 --baseline={a,b,c}.db run.db",
	.children = (const struct argp_child[]){ { &diff_request_argp }, {} },
};

/* A run that got no verdict differs from its baselines in ways that mean nothing. */
static struct error *compare(struct diff *diff, struct db *db, struct verdict *verdict,
			     struct digest *digest)
{
	TRY(diff_load(diff, db));
	TRY(verdict_reach(diff, verdict));
	if (verdict->kind != VERDICT_NONE)
		TRY(digest_collect(diff, digest));
	verdict_explain(verdict, digest);
	return NULL;
}

static struct error *write_page(const struct report *report, const char *path,
				enum table_format format)
{
	AUTO_PAGE struct page page = {};
	struct output output;

	TRY(report_fill_page(report, &page));
	TRY(output_open(path, report->graph->steps.scope->db, &output));
	page_write(&page, format, output.stream);
	return output_finish(&output, NULL);
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = { diff_request_default() };
	struct options options = options_parse(&argp, &request, OPTIONS_REPORT | OPTIONS_SECRETS,
					       argc, argv);
	AUTO_DIFF_REQUEST struct diff_request comparison = request.comparison;
	AUTO_SCOPE struct scope *scope = NULL;
	AUTO_GRAPH struct graph *graph = NULL;
	AUTO_ADVICE struct advice advice = {};
	AUTO_DIFF struct diff diff = { &comparison, &options, DIGEST_KINDS };
	AUTO_VERDICT struct verdict verdict = {};
	AUTO_DIGEST struct digest digest = {};

	TRY(redaction_open_scope(&options.redaction, options.path, &options.filter,
				 REPORT_FOREST_PARTS, &scope));
	if (comparison.baselines.count)
		TRY(compare(&diff, scope->db, &verdict, &digest));
	TRY(graph_create(scope, &graph));
	TRY(advice_find(graph, UNKNOWN, &advice));

	struct report report = { graph, &advice, comparison.baselines.count ? &verdict : NULL,
				 &digest,
				 known_or(options.output.limit, DEFAULT_ROWS) ?: INT32_MAX };

	TRY(write_page(&report, request.output_path, options.output.format));
	if (!isnan(comparison.limit_percent)) {
		verdict_note(&verdict);
		*status = verdict_exit_status(&verdict);
	}
	return NULL;
}

COMMAND(report, "report", "one page of Markdown for a CI job or a pull request", 92, run);
