/* stackpulse-analyze export. */
#include "analyze/command.h"
#include "analyze/export/export.h"
#include "analyze/export/views.h"
#include "analyze/graph/failures.h"
#include "analyze/options.h"
#include "analyze/output.h"
#include "analyze/redaction.h"
#include "analyze/rerun/environment.h"
#include "base/units.h"

enum {
	OPTION_FORMAT = 0x100,
	OPTION_VIEW,
	OPTION_WEIGHTS,
	OPTION_WALL,
	OPTION_OFF_CPU,
	OPTION_CODE
};

static const struct format {
	const char *name;
	struct error *(*write)(const struct export_job *job); /* NULL for the formats of views */
	unsigned forest_parts;
	bool has_stacks, binary;
	bool shown; /* it is made for people to look at, so secrets are masked by default */
	enum table_format rows;
} formats[] = {
	{ "folded", export_folded, .has_stacks = true },
	{ "svg", export_svg, .has_stacks = true, .shown = true },
	{ "pprof", export_pprof, FOREST_PATHS, .has_stacks = true, .binary = true, .shown = true },
	{ "perfetto", export_perfetto,
	  FOREST_COMMANDS | FOREST_PATHS | FOREST_MEMORY | FOREST_STATUS, .shown = true },
	{ "otlp", export_otlp, FAILURES_FOREST_PARTS | FOREST_TOOL_CONTEXT | FOREST_MEMORY,
	  .shown = true },
	{ "perf-script", export_perf_script, .has_stacks = true },
	{ "compile-commands", export_compile_commands,
	  FOREST_COMMANDS | FOREST_PATHS | ENVIRONMENT_FOREST_PARTS },
	{ "csv", NULL, FOREST_MEMORY, .rows = TABLE_CSV },
	{ "jsonl", NULL, FOREST_MEMORY, .rows = TABLE_JSON_LINES },
};

struct request {
	const struct format *format;
	const char *path, *view;
	struct export_job job;
};

static struct error *parse_format(const char *value, const struct format **format)
{
	const char *names[ARRAY_SIZE(formats)];
	int index;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i] = formats[i].name;
	TRY(parse_choice("--format", value, names, ARRAY_SIZE(names), &index));
	*format = &formats[index];
	return NULL;
}

static struct error *check_request(const struct request *request)
{
	const struct format *format = request->format;
	bool to_stdout = !request->path || !strcmp(request->path, "-");

	if (!format)
		return error_usage("export needs --format");
	if (request->view && format->write)
		return error_usage("--view goes with --format csv or jsonl");
	if (request->job.weighted && !format->has_stacks)
		return error_usage("--format %s has no samples to weigh", format->name);
	if (request->job.kind == WEIGHT_CODE && format->write == export_perf_script)
		return error_usage("--code goes with --format folded, svg or pprof");
	if (format->binary && to_stdout && isatty(STDOUT_FILENO))
		return error_remedy(error_usage("--format %s is binary", format->name),
				    "name a file with -o");
	if (format->rows == TABLE_CSV && to_stdout && !request->view)
		return error_remedy(error_usage("a CSV file holds one view"),
				    "choose it with --view, or write them all with -o DIRECTORY");
	return NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;
	struct error *error = NULL;

	switch (key) {
	case OPTION_FORMAT:
		error = parse_format(value, &request->format);
		break;
	case 'o':
		request->path = value;
		break;
	case OPTION_VIEW:
		request->view = value;
		error = views_check_name(value);
		break;
	case OPTION_WEIGHTS:
		request->job.weighted = true;
		break;
	case OPTION_WALL:
		options_weight_kind(state, WEIGHT_WALL, &request->job.kind);
		break;
	case OPTION_OFF_CPU:
		options_weight_kind(state, WEIGHT_OFF_CPU, &request->job.kind);
		break;
	case OPTION_CODE:
		options_weight_kind(state, WEIGHT_CODE, &request->job.kind);
		break;
	case ARGP_KEY_END:
		request->job.weighted |= request->job.kind != WEIGHT_SAMPLED;
		error = check_request(request);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	program_check_option(state, error);
	return 0;
}

static const struct argp_option own_options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", .doc = "one of those listed below" },
	{ "output", 'o', "PATH", .doc = "write to this file; for all views, to this directory" },
	{ "view", OPTION_VIEW, "NAME", .doc = "csv, jsonl: only this view" },
	{ "weights", OPTION_WEIGHTS, .doc = "folded: nanoseconds or events, not sample counts" },
	{ "wall", OPTION_WALL, .doc = "weigh each sample by how few CPUs were busy" },
	{ "off-cpu", OPTION_OFF_CPU, .doc = "the stacks at which threads slept" },
	{ "code", OPTION_CODE,
	  .doc = "your own code: what compilers worked on, and what scripts ran" },
	{},
};

static const struct argp argp = {
	.options = own_options,
	.parser = parse_option,
	.doc = "Write a recording in another tool's format.\v"
	       "Formats:\n"
	       "  folded            stacks for flamegraph.pl, inferno and speedscope\n"
	       "  svg               a flame graph for a browser\n"
	       "  pprof             a profile with tool and source as labels\n"
	       "  perfetto          a timeline of processes for the Perfetto UI\n"
	       "  otlp              a span for each step, for an OpenTelemetry collector\n"
	       "  perf-script       samples as `perf script` prints them, for Firefox Profiler\n"
	       "  compile-commands  compile_commands.json, for clangd and clang-tidy\n"
	       "  csv, jsonl        the views, with run_id in every row, for a warehouse\n\n"
	       "Secrets are masked in svg, pprof, perfetto and otlp; elsewhere, with --redact.\n\n"
	       "Examples:\n"
	       "  stackpulse-analyze export --format svg --tool cc1plus -o flame.svg\n"
	       "  stackpulse-analyze export --format csv --view processes\n"
	       "  stackpulse-analyze export --format jsonl -o rows/",
};

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = {};
	struct options options = options_parse(
		&argp, &request, OPTIONS_FILTERS | OPTIONS_SECRETS | OPTIONS_DB, argc, argv);
	const struct format *format = request.format;
	AUTO_SCOPE struct scope *scope = NULL;
	struct output output;

	(void)status;
	if (!options.redaction.choice && !format->shown)
		options.redaction.choice = REDACTION_OFF;
	TRY(redaction_open_scope(&options.redaction, options.path, &options.filter,
				 format->forest_parts, &scope));
	if (!format->write && !request.view && request.path && strcmp(request.path, "-"))
		return views_write_directory(scope, format->rows, request.path, format->name);
	TRY(output_open(request.path, scope->db, &output));
	request.job.scope = scope;
	request.job.out = output.stream;
	return output_finish(&output, format->write ? format->write(&request.job) :
						      views_write(scope, format->rows, request.view,
								  output.stream));
}

COMMAND(export, "export", "flame graphs, traces, compile_commands.json, CSV and more", 110, run);
