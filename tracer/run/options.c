/* Parsing and checking the options of stackpulse-run. */
#include "tracer/run/options.h"

#include <limits.h>

#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "tracer/run/labels.h"

#define MAX_HZ 100000
#define MAX_PTRACE_HZ 2000
#define MIN_STACK_BYTES 64

enum {
	OPTION_STACK_SIZE = 0x100,
	OPTION_CAPTURE,
	OPTION_SAMPLER,
	OPTION_COUNTERS,
	OPTION_FILES,
	OPTION_ENV,
	OPTION_OFF_CPU,
	OPTION_NO_PROBES,
	OPTION_STUCK_AFTER,
	OPTION_WAIT_ALL,
	OPTION_DEBUG_DIR,
	OPTION_DEBUGINFOD,
	OPTION_PID,
	OPTION_DURATION,
	OPTION_LABEL,
};

static const struct argp_option option_table[] = {
	{ .doc = "The recording:", .group = 1 },
	{ "output", 'o', "FILE", 0, "Default run.db; a name ending in .zst is written compressed" },
	{ "force", 'f', NULL, 0, "Overwrite a file that is not a recording" },
	{ "label", OPTION_LABEL, "NAME=VALUE", 0,
	  "Label the run; may be repeated. In CI, commit, branch and job are added" },
	{ "quiet", 'q', NULL, 0, "No closing summary" },
	{ .doc = "What to record:", .group = 2 },
	{ "frequency", 'F', "HZ", 0,
	  "Samples a second: default 999, or 199 with ptrace; 0 records the tree alone" },
	{ "event", 'e', "NAME", 0,
	  "What to sample: cpu-clock (default), cycles, instructions, page-faults..." },
	{ "counters", OPTION_COUNTERS, "LIST", 0,
	  "Exact counts per process: instructions,cycles,page-faults..." },
	{ "files", OPTION_FILES, NULL, 0, "Record the files that each process reads and writes" },
	{ "env", OPTION_ENV, NULL, 0,
	  "Also record how each process's environment differs from its parent's" },
	{ "off-cpu", OPTION_OFF_CPU, NULL, 0, "Also record the stacks at which threads block" },
	{ "no-probes", OPTION_NO_PROBES, NULL, 0,
	  "Do not read from the memory of compilers and make what they are working on" },
	{ "stuck-after", OPTION_STUCK_AFTER, "TIME", 0,
	  "Report who is stuck, with stacks, when the tree stands still or loops that long" },
	{ "wait-all", OPTION_WAIT_ALL, NULL, 0,
	  "Also wait for descendants that outlive the command" },
	{ .doc = "Attaching:", .group = 3 },
	{ "pid", OPTION_PID, "PID", 0, "Record a running process and its descendants" },
	{ "duration", OPTION_DURATION, "TIME", 0, "Stop after this long, rather than at Ctrl-C" },
	{ .doc = "How to record:", .group = 4 },
	{ "capture", OPTION_CAPTURE, "MODE", 0,
	  "Where command lines come from: auto (default), bpf, ptrace or proc" },
	{ "sampler", OPTION_SAMPLER, "MODE", 0,
	  "Where stacks come from: auto (default), perf, ptrace or none" },
	{ "stack-size", OPTION_STACK_SIZE, "BYTES", 0,
	  "How much stack a sample copies: default and most 65528" },
	{ "debug-dir", OPTION_DEBUG_DIR, "DIR", 0,
	  "Look for debug files here first; may be repeated" },
	{ "debuginfod", OPTION_DEBUGINFOD, NULL, 0, "Fetch debug files from $DEBUGINFOD_URLS" },
	{ .doc = "Help:", .group = -1 },
	{}
};

struct parse_state {
	struct run_options *options;
	int64_t hz; /* UNKNOWN if not given */
};

static struct error *parse_positive_duration(const char *option, const char *string, int64_t *ns)
{
	TRY(parse_duration(option, string, ns));
	return *ns > 0 ? NULL : error_usage("%s must be more than 0", option);
}

static struct error *parse_stack_size(const char *string, size_t *stack_bytes)
{
	int64_t bytes;

	TRY(parse_size("--stack-size", string, &bytes));
	/* 64K is the natural way to ask for the most. */
	if (bytes < MIN_STACK_BYTES || bytes > 64 * KIB)
		return error_usage("--stack-size must be from %d to %d bytes, not %s",
				   MIN_STACK_BYTES, MAX_STACK_BYTES, string);
	*stack_bytes = MIN(roundup(bytes, 8), MAX_STACK_BYTES);
	return NULL;
}

static struct error *parse_counters(const char *list, struct source_options *sources)
{
	AUTO_FREE char *copy = xstrdup(list);

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		const struct perf_kind *kind;
		bool repeated = false;

		TRY(perf_kind_parse("--counters", name, &kind));
		vec_for_each(earlier, &sources->counters)
			repeated |= *earlier == kind;
		if (!repeated)
			vec_push(&sources->counters, kind);
	}
	return NULL;
}

static struct error *parse_event(const char *name, struct source_options *sources)
{
	TRY(perf_kind_parse("--event", name, &sources->event));
	/* For one task, the two clocks are the same. */
	if (perf_kind_is_clock(sources->event))
		sources->event = NULL;
	return NULL;
}

static struct error *parse_pid(const char *string, pid_t *pid)
{
	int64_t number;

	TRY(parse_integer("--pid", string, 1, INT_MAX, &number));
	*pid = (pid_t)number;
	return NULL;
}

static struct error *check_target(const struct run_options *options)
{
	if (!options->command && !options->pid)
		return error_remedy(error_usage("no command to record"),
				    "stackpulse-run -- make -j8, or stackpulse-run --pid PID");
	if (options->command && options->pid)
		return error_usage("give a command or --pid, not both");
	if (options->duration_ns && !options->pid)
		return error_remedy(error_usage("--duration goes with --pid"),
				    "to limit a command, run it under timeout(1)");
	if (options->wait_all && options->pid)
		return error_usage("--wait-all goes with a command, not with --pid");
	return *options->output ? NULL : error_usage("--output needs a file name");
}

static struct error *check_sources(struct source_options *sources, int64_t hz)
{
	bool sampler_named = sources->sampler == SAMPLER_PERF || sources->sampler == SAMPLER_PTRACE;

	if (!hz && sampler_named)
		return error_usage("-F 0 takes no samples, so it cannot go with --sampler %s",
				   sampler_names[sources->sampler]);
	if (!hz)
		sources->sampler = SAMPLER_NONE;
	sources->hz = (int)known_or(hz, 0);
	if (sources->event && sources->sampler > SAMPLER_PERF)
		return error_usage("--event needs the perf sampler, and a frequency above 0");
	if (sources->sampler == SAMPLER_PTRACE && hz > MAX_PTRACE_HZ)
		return error_usage("the ptrace sampler goes up to -F %d", MAX_PTRACE_HZ);
	if (sources->files && sources->capture == CAPTURE_PROC)
		return error_usage("--files needs the bpf or the ptrace capture");
	return NULL;
}

static struct error *parse_value(struct parse_state *parse, int key, char *value)
{
	struct run_options *options = parse->options;
	struct source_options *sources = &options->sources;

	switch (key) {
	case 'F':
		return parse_integer("--frequency", value, 0, MAX_HZ, &parse->hz);
	case 'e':
		return parse_event(value, sources);
	case OPTION_STACK_SIZE:
		return parse_stack_size(value, &sources->stack_bytes);
	case OPTION_CAPTURE:
		return parse_choice("--capture", value, capture_names, CAPTURE_COUNT,
				    (int *)&sources->capture);
	case OPTION_SAMPLER:
		return parse_choice("--sampler", value, sampler_names, SAMPLER_COUNT,
				    (int *)&sources->sampler);
	case OPTION_COUNTERS:
		return parse_counters(value, sources);
	case OPTION_STUCK_AFTER:
		return parse_positive_duration("--stuck-after", value, &options->stuck_after_ns);
	case OPTION_DURATION:
		return parse_positive_duration("--duration", value, &options->duration_ns);
	case OPTION_LABEL:
		return labels_parse(&options->labels, value);
	case OPTION_PID:
		return parse_pid(value, &options->pid);
	case ARGP_KEY_SUCCESS:
		return check_target(options) ?: check_sources(sources, parse->hz);
	default:
		return NULL;
	}
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct parse_state *parse = state->input;
	struct run_options *options = parse->options;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->redaction;
		break;
	case 'o':
		options->output = value;
		break;
	case 'f':
		options->force = true;
		break;
	case 'q':
		options->quiet = true;
		break;
	case OPTION_FILES:
		options->sources.files = true;
		break;
	case OPTION_ENV:
		options->env = true;
		break;
	case OPTION_OFF_CPU:
		options->sources.off_cpu = true;
		break;
	case OPTION_NO_PROBES:
		options->no_probes = options->sources.no_origins = true;
		break;
	case OPTION_WAIT_ALL:
		options->wait_all = true;
		break;
	case OPTION_DEBUG_DIR:
		vec_push(&options->debug_dirs, value);
		break;
	case OPTION_DEBUGINFOD:
		options->symbols.debuginfod = true;
		break;
	case ARGP_KEY_ARG:
		/* The first word that is no option begins the command, options and all. */
		options->command = state->argv + state->next - 1;
		state->next = state->argc;
		break;
	default:
		program_check_option(state, parse_value(parse, key, value));
	}
	return 0;
}

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { &redaction_on_request_argp, 0, "Secrets:", 5 },
						 {} },
	.args_doc = "[--] COMMAND [ARG...]\n--pid PID [--duration TIME]",
	.doc = "Record every process of a command, with its command line, timings and symbolized "
	       "stack samples, into one SQLite file.\v"
	       "Examples:\n"
	       "  stackpulse-run -- make -j16               record a build into run.db\n"
	       "  stackpulse-run --files -o ci.db.zst ninja with file accesses, compressed\n"
	       "  stackpulse-run --pid 4242 --duration 30s  join a running build server\n\n"
	       "It exits as the command did; with 127 or 126 if the command cannot be found or "
	       "run; and with 125 if the recorder cannot start, in which case the command has not "
	       "run.",
};

void run_options_parse(struct run_options *options, int argc, char **argv)
{
	*options = (struct run_options){ .output = "run.db",
					 .sources.stack_bytes = MAX_STACK_BYTES };
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL,
		   &(struct parse_state){ options, UNKNOWN });
	labels_add_from_ci(&options->labels);
	options->symbols.debug_dirs = options->debug_dirs.items;
	options->symbols.debug_dir_count = options->debug_dirs.count;
}

void run_options_deinit(struct run_options *options)
{
	vec_deinit(&options->sources.counters);
	vec_deinit(&options->debug_dirs);
	dict_deinit(&options->labels);
}
