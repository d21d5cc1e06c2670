/* stackpulse-run: the recorder's process sets a recording up, lets the command run, and finishes.
 */
#include <sys/resource.h>

#include "base/clock.h"
#include "base/program.h"
#include "tracer/capture/tool/tool_context.h"
#include "tracer/probe/prober.h"
#include "tracer/procfs/procfs.h"
#include "tracer/record/output.h"
#include "tracer/record/recorder.h"
#include "tracer/run/labels.h"
#include "tracer/run/run_info.h"
#include "tracer/run/summary.h"
#include "tracer/stuck/watchdog.h"

/* In the order in which they are created. */
struct session {
	struct run_options options;
	struct inbox *inbox;
	struct workload *workload;
	struct prober *prober;
	struct sources *sources;
	struct run_info info;
	struct output *output;
	struct recorder *recorder;
	bool tracer_stuck;
};

static void session_deinit(struct session *session)
{
	recorder_destroy_cleanup(&session->recorder);
	output_destroy_cleanup(&session->output);
	run_info_deinit(&session->info);
	sources_destroy_cleanup(&session->sources);
	prober_destroy_cleanup(&session->prober);
	workload_destroy_cleanup(&session->workload);
	inbox_destroy(session->inbox);
	run_options_deinit(&session->options);
}

/* The command has been forked by now, and keeps the limits that it was given. */
static void raise_limits(void)
{
	static const int resources[] = { RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_MEMLOCK,
					 RLIMIT_NOFILE };
	struct rlimit limit;

	for (size_t i = 0; i < ARRAY_SIZE(resources); i++)
		if (!getrlimit(resources[i], &limit))
			setrlimit(resources[i], &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* Returns an EVENT_EXEC, to be freed, for what the root process runs or will run. */
static struct event *describe_root(const struct run_options *options)
{
	AUTO_TEXT struct text argv = {}, environment = {};
	AUTO(tool_context_deinit) struct tool_context context = {};
	AUTO_FREE char *cwd = getcwd(NULL, 0);

	if (options->pid)
		return procfs_read_exec(options->pid, false) ?:
			       event_copy(&(struct event){ EVENT_EXEC });
	for (char **argument = options->command; *argument; argument++)
		text_append(&argv, *argument, strlen(*argument) + 1);
	for (char **entry = environ; *entry; entry++)
		text_append(&environment, *entry, strlen(*entry) + 1);

	struct event_exec exec = { argv.items, argv.count, .cwd = cwd, .cpu_ns = UNKNOWN };

	tool_context_add_environment(&context, &exec, text_string(&environment), environment.count);
	return event_copy(&(struct event){ EVENT_EXEC, .exec = exec });
}

static struct error *start(struct session *session)
{
	const struct run_options *options = &session->options;

	TRY(options->pid ? workload_attach(options->pid, options->duration_ns, &session->workload) :
			   workload_spawn(options->command, options->wait_all, &session->workload));
	raise_limits();
	TRY(symbol_options_check(&options->symbols));
	if (options->env)
		tool_context_keep_environments();

	AUTO_FREE struct event *root = describe_root(options);
	pid_t pid = workload_pid(session->workload);

	if (!options->no_probes)
		TRY(prober_create(session->inbox, &session->prober));
	TRY(sources_create(&options->sources, pid, options->pid ? NULL : &root->exec,
			   session->inbox, &session->sources));

	const struct source_choice *choice = sources_choice(session->sources);

	run_info_init(&session->info, options, choice, pid, &root->exec);
	/* Last, so that no other failure has touched an earlier recording. */
	TRY(output_create(options->output, options->force, &session->output));
	writer_watch_secrets(output_writer(session->output), redaction_secrets(&options->redaction),
			     options->redaction.choice == REDACTION_ON);
	labels_store(&options->labels, output_writer(session->output));
	if (choice->shortfall)
		program_note("%s", choice->shortfall);

	struct recorder_config config = { session->inbox,      output_writer(session->output),
					  &options->symbols,   choice,
					  &session->info.row,  pid,
					  !options->no_probes, options->pid ? NULL : &root->exec };

	return recorder_create(&config, &session->recorder);
}

/* From here on, nothing that goes wrong may change how the command ends. */
static bool report(struct error *error)
{
	if (error)
		program_print_error(error);
	return !error;
}

/* The recorder's exit is then the only way to let the tracees go. */
static void note_stuck_tracer(struct session *session)
{
	session->tracer_stuck = true;
	inbox_post_note(session->inbox, "stalled",
			"the recorder's tracer stood still, so it has let go of the workload, and "
			"the recording lacks all that came afterwards");
}

static struct workload_outcome watch(struct session *session)
{
	const struct run_options *options = &session->options;
	struct tracing *tracing = sources_choice(session->sources)->tracing;
	AUTO_PTR(watchdog_destroy) struct watchdog *watchdog = NULL;
	struct watchdog_config config = { session->workload,	   tracing,
					  options->stuck_after_ns, session->inbox,
					  &options->symbols,	   options->no_probes,
					  &options->redaction };
	struct workload_outcome outcome = OUTCOME_UNKNOWN;
	enum workload_state state;

	if (tracing)
		tracing_begin(tracing);
	workload_on_sigterm(session->workload, recorder_take_last_look, session->recorder);
	if (options->stuck_after_ns)
		report(watchdog_create(&config, &watchdog));
	workload_release(session->workload, tracing);
	do
		state = workload_wait(session->workload, TRACING_CHECK_NS, &outcome);
	while (state == WORKLOAD_RUNNING && (!tracing || tracing_check(tracing)));

	if (state == WORKLOAD_RUNNING)
		outcome.interrupted = true;
	if (state == WORKLOAD_RUNNING || (tracing && !tracing_stop(tracing)))
		note_stuck_tracer(session);
	if (state == WORKLOAD_ABANDONED)
		_exit(EXIT_FAILURE);
	outcome.end_ns = outcome.end_ns ?: clock_now_ns();
	return outcome;
}

static bool finish(struct session *session, struct workload_outcome *outcome)
{
	const char *path = session->options.output;

	recorder_stop(session->recorder);
	/* What was attached to has run on, and its CPU time has only now been read. */
	if (session->options.pid)
		outcome->end_ns = clock_now_ns();
	sources_stop(session->sources);
	if (session->prober)
		prober_destroy(TAKE_PTR(session->prober));

	struct error *failure = recorder_finish(session->recorder, outcome);

	failure = error_remedy(error_context(failure, "cannot write %s", path),
			       "the command was not disturbed, and the recording holds what came "
			       "before; next time, put it elsewhere with -o");
	return report(output_finish(session->output, failure) ?: failure);
}

/* A thread that waits for a dead file system keeps the process, and its end of a pipe, alive. */
static void close_stderr_if_threads_remain(void)
{
	struct proc_stat stat;

	if (procfs_stat(getpid(), getpid(), &stat) && stat.threads > 1)
		close(STDERR_FILENO);
}

int main(int argc, char **argv)
{
	struct session session = {};

	program_init(EXIT_CANNOT_RECORD);
	run_options_parse(&session.options, argc, argv);
	session.inbox = inbox_create();
	if (!report(start(&session))) {
		session_deinit(&session);
		return EXIT_CANNOT_RECORD;
	}

	struct workload_outcome outcome = watch(&session);

	if (finish(&session, &outcome) && outcome.ran && !session.options.quiet)
		summary_print(&session.options, sources_choice(session.sources), &session.info.row,
			      recorder_tally(session.recorder));
	workload_report_finished(session.workload);
	if (!session.tracer_stuck)
		session_deinit(&session);
	close_stderr_if_threads_remain();
	/* The session is still in that thread's hands, which a leak checker could not know. */
	if (session.tracer_stuck)
		_exit(EXIT_SUCCESS);
	return EXIT_SUCCESS;
}
