/* Parsing the options that diff and report share. */
#include "analyze/diff/request.h"

#include <math.h>

#include "analyze/options.h"

enum { OPTION_BASELINE = 0x300, OPTION_METRIC, OPTION_COUNTER, OPTION_NOISE, OPTION_FAIL_ABOVE };

struct diff_request diff_request_default(void)
{
	return (struct diff_request){ .noise_percent = NAN, .limit_percent = NAN };
}

static struct error *finish(struct diff_request *request)
{
	if (request->noise_percent > 100)
		return error_usage("--noise is at most 100");
	if (request->counter && request->metric == METRIC_WALL)
		return error_usage("--counter and --metric wall exclude each other");
	if (request->counter)
		request->metric = METRIC_COUNTER;
	return NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct diff_request *request = state->input;

	switch (key) {
	case OPTION_BASELINE:
		vec_push(&request->baselines, value);
		return 0;
	case OPTION_METRIC:
		request->metric = options_choice(state, "--metric", value, metric_names,
						 ARRAY_SIZE(metric_names));
		return 0;
	case OPTION_COUNTER:
		request->counter = value;
		return 0;
	case OPTION_NOISE:
		request->noise_percent = options_percent(state, "--noise", value);
		return 0;
	case OPTION_FAIL_ABOVE:
		request->limit_percent = options_percent(state, "--fail-above", value);
		return 0;
	case ARGP_KEY_END:
		program_check_option(state, finish(request));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "baseline", OPTION_BASELINE, "FILE",
	  .doc = "an earlier run; repeat it, and the noise is measured" },
	{ "metric", OPTION_METRIC, "TIME", .doc = "the time to compare: cpu (default) or wall" },
	{ "counter", OPTION_COUNTER, "NAME",
	  .doc = "compare this counter, such as instructions, in place of a time" },
	{ "noise", OPTION_NOISE, "PERCENT",
	  .doc = "how far like runs vary at least; default 10, where it is not measured" },
	{ "fail-above", OPTION_FAIL_ABOVE, "PERCENT",
	  .doc = "exit 3 if the total grew by more than this, and than measured noise" },
	{},
};

const struct argp diff_request_argp = { options, parse_option };
