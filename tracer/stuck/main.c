/* stackpulse-stuck: says at each interval whether a running job is slow or stuck, and where. */
#include <poll.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/program.h"
#include "tracer/stuck/progress_log.h"
#include "tracer/stuck/report.h"
#include "tracer/stuck/target.h"
#include "tracer/wait/command_line.h"

#define DEFAULT_INTERVAL_NS (2 * NS_PER_S)
#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define INTERVALS_BEFORE_STACKS 2
#define LISTED_COMMAND_COLUMNS 120

enum { OPTION_FORMAT = 0x100, OPTION_DEBUG_DIR };
enum format { FORMAT_TEXT, FORMAT_JSON };

struct settings {
	const char *target, *log_path;
	int64_t interval_ns, count;
	bool stacks;
	int format;
	VEC(const char *) debug_dirs;
};

static struct error *parse_interval(const char *value, int64_t *ns)
{
	TRY(parse_duration("-i", value, ns));
	return *ns < MIN_INTERVAL_NS ? error_usage("-i takes at least 10ms, not '%s'", value) :
				       NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	static const char *const formats[] = { [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json" };
	struct settings *settings = state->input;
	struct error *error = NULL;

	switch (key) {
	case 'i':
		error = parse_interval(value, &settings->interval_ns);
		break;
	case 'n':
		error = parse_integer("-n", value, 1, INT32_MAX, &settings->count);
		break;
	case 'l':
		settings->log_path = value;
		break;
	case 'g':
		settings->stacks = true;
		break;
	case OPTION_FORMAT:
		error = parse_choice("--format", value, formats, ARRAY_SIZE(formats),
				     &settings->format);
		break;
	case OPTION_DEBUG_DIR:
		vec_push(&settings->debug_dirs, value);
		break;
	case ARGP_KEY_ARG:
		if (settings->target)
			error = error_usage("give one pid or name, not also '%s'", value);
		settings->target = value;
		break;
	case ARGP_KEY_END:
		if (!settings->target || !*settings->target)
			error = error_usage("give the pid or the name of the process to watch");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	program_check_option(state, error);
	return 0;
}

static const struct argp_option options[] = {
	{ "interval", 'i', "SECONDS", .doc = "time between reports (default 2; 500ms works too)" },
	{ "count", 'n', "COUNT", .doc = "end after COUNT reports, not when the process does" },
	{ "log", 'l', "FILE", .doc = "take a change in the last line of FILE as progress" },
	{ "stacks", 'g', .doc = "print stacks after two intervals without progress" },
	{ "debug-dir", OPTION_DEBUG_DIR, "DIR", .doc = "look for debug files here too" },
	{ "format", OPTION_FORMAT, "FORMAT", .doc = "text (default), or json: an object a line" },
	{},
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "PID|NAME",
	.doc = "Tell whether a running process and its descendants are slow or stuck. The verdict "
	       "is progressing, spinning, recursing or blocked.\v"
	       "Examples:\n"
	       "  stackpulse-stuck ninja                     watch the build until it ends\n"
	       "  stackpulse-stuck -n 2 -g 4119              say where it hangs, with stacks\n"
	       "  stackpulse-stuck -i 30 -l train.log train  judge progress by a log",
};

static struct error *find_target(const char *name, pid_t *pid)
{
	AUTO_VEC pid_vec matches = {};
	struct error *error = target_find(name, pid, &matches);

	vec_for_each(match, &matches) {
		AUTO_TEXT struct text argv = {}, line = {};

		procfs_read(&argv, *match, "cmdline");

		AUTO_FREE char *cmdline = command_line_abridge(text_string(&argv), argv.count);

		terminal_fit(&line, *cmdline ? cmdline : name, LISTED_COMMAND_COLUMNS);
		fprintf(stderr, "%7d  %s\n", *match, text_string(&line));
	}
	return error;
}

static struct error *check_log(const char *path)
{
	struct log_line line;

	TRY(progress_log_read(path, &line));
	free(line.text);
	return NULL;
}

static void print_report(const struct settings *settings, const struct watch *watch,
			 const backtraces *traces)
{
	if (settings->format == FORMAT_JSON) {
		AUTO_JSON struct json *json = json_create(stdout, false);

		report_json(json, watch, traces);
		return;
	}

	struct terminal terminal = terminal_of(stdout);
	AUTO_TEXT struct text report = {};

	report_text(&report, &terminal, watch, traces);
	printf("%s[%s] %s", watch->history.count > 2 ? "\n" : "",
	       format_duration(watch->diagnosis.snapshot->time_ns - watch->start_ns).text,
	       report.items);
}

/* Returns early if the process ends. Before Linux 5.3 there is no pidfd, and it just sleeps. */
static void sleep_while_alive(int pidfd, int64_t duration_ns)
{
	struct timespec duration = timespec_from_ns(duration_ns);

	ppoll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, &duration, NULL);
}

static void keep_watch(const struct settings *settings, const struct symbol_options *symbols,
		       pid_t pid)
{
	AUTO(watch_deinit) struct watch watch = { .log_path = settings->log_path };
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	const pid_vec roots = { &pid, 1 };
	enum verdict previous = VERDICT_PROGRESSING;
	bool alive = watch_look(&watch, &roots);

	for (int64_t reports = 0; alive && reports < settings->count && !fflush(stdout);
	     reports++) {
		AUTO(backtraces_deinit) backtraces traces = {};

		sleep_while_alive(pidfd, settings->interval_ns);
		alive = watch_look(&watch, &roots);
		if (!alive)
			break;

		/* Once for each stall, and again if its nature changes. */
		int64_t overdue = watch.stalled_intervals - INTERVALS_BEFORE_STACKS;

		if (settings->stacks &&
		    (!overdue || (overdue > 0 && watch.diagnosis.verdict != previous)))
			backtraces_take(&traces, &watch.diagnosis, symbols, NULL, true);
		previous = watch.diagnosis.verdict;
		print_report(settings, &watch, &traces);
	}
	if (!alive)
		program_note("process %d has ended", pid);
}

static struct error *run(const struct settings *settings)
{
	const struct symbol_options symbols = { settings->debug_dirs.items,
						settings->debug_dirs.count };
	pid_t pid;

	TRY(symbol_options_check(&symbols));
	if (settings->log_path)
		TRY(check_log(settings->log_path));
	TRY(find_target(settings->target, &pid));
	if (settings->stacks && settings->count < INTERVALS_BEFORE_STACKS)
		program_note("-g prints stacks after two intervals, so it needs -n 2 or more");
	keep_watch(settings, &symbols, pid);
	return NULL;
}

int main(int argc, char **argv)
{
	struct settings settings = { .interval_ns = DEFAULT_INTERVAL_NS, .count = INT64_MAX };

	program_init(EXIT_USAGE);
	argp_parse(&argp, argc, argv, 0, NULL, &settings);

	int status = program_finish(run(&settings));

	vec_deinit(&settings.debug_dirs);
	return status;
}
