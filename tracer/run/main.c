/* stackpulse-run: sets a recording up, lets the command run, and exits as it did. */
#include <sys/resource.h>

#include "base/clock.h"
#include "base/program.h"
#include "tracer/procfs/procfs.h"
#include "tracer/record/output.h"
#include "tracer/record/recorder.h"
#include "tracer/run/run_info.h"
#include "tracer/run/summary.h"
#include "tracer/stuck/watchdog.h"

/* In the order in which they are created. */
struct session {
	struct run_options options;
	struct inbox *inbox;
	struct workload *workload;
	struct sources *sources;
	struct run_info info;
	struct output *output;
	struct recorder *recorder;
};

static void session_deinit(struct session *session)
{
	/* The workload goes first: its tracer uses the sources and the inbox. */
	workload_destroy_cleanup(&session->workload);
	recorder_destroy_cleanup(&session->recorder);
	output_destroy_cleanup(&session->output);
	run_info_deinit(&session->info);
	sources_destroy_cleanup(&session->sources);
	inbox_destroy(session->inbox);
	run_options_deinit(&session->options);
}

/* The command has been forked by now, and keeps the limits that it was given. */
static void raise_limit(int resource)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit))
		setrlimit(resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* Returns an EVENT_EXEC, to be freed, for what the root process runs or will run. */
static struct event *describe_root(const struct run_options *options)
{
	AUTO_TEXT struct text argv = {};
	AUTO_FREE char *cwd = getcwd(NULL, 0);

	if (options->pid)
		return procfs_read_exec(options->pid, false) ?:
			       event_copy(&(struct event){ EVENT_EXEC });
	for (char **argument = options->command; *argument; argument++)
		text_append(&argv, *argument, strlen(*argument) + 1);
	return event_copy(&(struct event){
		EVENT_EXEC, .exec = { argv.items, argv.count, .cwd = cwd, .cpu_ns = UNKNOWN } });
}

static struct error *start(struct session *session)
{
	const struct run_options *options = &session->options;

	TRY(options->pid ? workload_attach(options->pid, options->duration_ns, &session->workload) :
			   workload_spawn(options->command, options->wait_all, &session->workload));
	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	TRY(symbol_options_check(&options->symbols));

	AUTO_FREE struct event *root = describe_root(options);
	pid_t pid = workload_pid(session->workload);

	TRY(sources_create(&options->sources, session->workload, options->pid ? NULL : &root->exec,
			   session->inbox, &session->sources));

	const struct source_choice *choice = sources_choice(session->sources);

	run_info_init(&session->info, options, choice, pid, &root->exec);
	/* Last, so that no other failure has touched an earlier recording. */
	TRY(output_create(options->output, options->force, &session->output));
	if (choice->shortfall)
		program_note("%s", choice->shortfall);

	struct recorder_config config = { session->inbox,     output_writer(session->output),
					  &options->symbols,  choice,
					  &session->info.row, pid };

	return recorder_create(&config, &session->recorder);
}

/* From here on, nothing that goes wrong may change how the command ends. */
static bool report(struct error *error)
{
	if (error)
		program_print_error(error);
	return !error;
}

static struct workload_outcome watch(struct session *session, bool *ran)
{
	const struct run_options *options = &session->options;
	AUTO_PTR(watchdog_destroy) struct watchdog *watchdog = NULL;
	struct watchdog_config config = { session->workload, options->stuck_after_ns,
					  session->inbox, &options->symbols };

	*ran = report(workload_release(session->workload));
	if (options->stuck_after_ns)
		report(watchdog_create(&config, &watchdog));
	return workload_wait(session->workload);
}

static bool finish(struct session *session, struct workload_outcome *outcome)
{
	const char *path = session->options.output;

	recorder_stop(session->recorder);
	/* What was attached to has run on, and its CPU time has only now been read. */
	if (session->options.pid)
		outcome->end_ns = clock_now_ns();
	sources_stop(session->sources);

	struct error *failure = recorder_finish(session->recorder, outcome);

	failure = error_remedy(error_context(failure, "cannot write %s", path),
			       "the command was not disturbed, and the recording holds what came "
			       "before; next time, put it elsewhere with -o");
	return report(output_finish(session->output, failure) ?: failure);
}

int main(int argc, char **argv)
{
	struct session session = {};
	bool ran;

	program_init(EXIT_CANNOT_RECORD);
	run_options_parse(&session.options, argc, argv);
	session.inbox = inbox_create();
	if (!report(start(&session))) {
		session_deinit(&session);
		return EXIT_CANNOT_RECORD;
	}

	struct workload_outcome outcome = watch(&session, &ran);

	if (finish(&session, &outcome) && ran && !session.options.quiet)
		summary_print(&session.options, sources_choice(session.sources), &session.info.row,
			      recorder_tally(session.recorder));
	session_deinit(&session);
	workload_exit_like(&outcome);
}
