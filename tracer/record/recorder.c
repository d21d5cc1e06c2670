/* The record thread: taking events, polling, and committing the recording as it grows. */
#include "tracer/record/recorder.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/thread.h"
#include "tracer/record/intake.h"
#include "tracer/record/last_look.h"

/* Each batch of samples starts with cold caches, so they wait longer than the poller does. */
#define WAKE_PERIOD_NS (100 * NS_PER_MS)
#define TAKE_PERIOD_NS (500 * NS_PER_MS)

/* Much of a commit's cost is the same however little it holds, so they grow rarer as a run goes on.
 */
#define FIRST_COMMIT_NS (500 * NS_PER_MS)
#define SHORTEST_COMMIT_PERIOD_NS NS_PER_S
#define LONGEST_COMMIT_PERIOD_NS (2 * NS_PER_S)
#define RETRY_PERIOD_NS (5 * NS_PER_S) /* after a commit has failed, as on a full disk */

/* CPU time that no process accounts for gets a note from 50 ms plus 2% of the total. */
#define UNEXPLAINED_MIN_NS (50 * NS_PER_MS)
#define UNEXPLAINED_MIN_PART 50

struct recorder {
	struct recorder_config config;
	struct thread_handle thread;
	atomic_bool stop;
	_Atomic int64_t sigterm_ns; /* set while a last look is wanted */
	sem_t looked;
	struct intake intake;
	struct poller poller;
	struct error *failure; /* of the last commit */
};

static void commit(struct recorder *recorder, int64_t horizon_ns)
{
	struct run_row *run = recorder->config.run;

	run->wall_ns = MAX(rows_time(&recorder->intake.rows, horizon_ns), 0);
	run->recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	limits_update_run(&recorder->intake.limits, run, horizon_ns);
	writer_put_run(recorder->config.writer, run);
	error_destroy(recorder->failure);
	recorder->failure = writer_commit(recorder->config.writer);
}

static int64_t commit_period_ns(const struct recorder *recorder)
{
	int64_t period_ns = MAX(recorder->config.run->wall_ns / 4, SHORTEST_COMMIT_PERIOD_NS);

	return recorder->failure ? RETRY_PERIOD_NS : MIN(period_ns, LONGEST_COMMIT_PERIOD_NS);
}

/* Returns whether one was wanted. */
static bool store_last_look(struct recorder *recorder)
{
	struct intake *intake = &recorder->intake;
	int64_t signal_ns = atomic_exchange(&recorder->sigterm_ns, 0);

	if (!signal_ns)
		return false;
	inbox_take(recorder->config.inbox, intake_consume, intake);

	AUTO_FREE char *message = last_look_describe(&intake->model, recorder->poller.waits,
						     intake->rows.start_ns, signal_ns);

	sem_post(&recorder->looked);
	if (message)
		intake_consume(intake, &(struct event){ EVENT_NOTE, .time_ns = signal_ns,
							.note = { NOTE_STUCK, message } });
	return true;
}

void recorder_take_last_look(void *context, int64_t signal_ns)
{
	struct recorder *recorder = context;
	struct timespec deadline = timespec_from_ns(signal_ns + LAST_LOOK_PATIENCE_NS);

	recorder->sigterm_ns = signal_ns;
	inbox_wake(recorder->config.inbox);
	sem_clockwait(&recorder->looked, CLOCK_MONOTONIC, &deadline);
}

static void *run_recorder(void *context)
{
	struct recorder *recorder = context;
	struct inbox *inbox = recorder->config.inbox;
	int64_t commit_ns = recorder->intake.rows.start_ns + FIRST_COMMIT_NS;
	int64_t horizon_ns = recorder->intake.rows.start_ns;

	while (!recorder->stop) {
		if (inbox_wait(inbox, WAKE_PERIOD_NS) ||
		    clock_now_ns() >= MIN(horizon_ns + TAKE_PERIOD_NS, commit_ns))
			horizon_ns = inbox_take(inbox, intake_consume, &recorder->intake);
		/* SIGKILL may follow at any moment. */
		if (store_last_look(recorder))
			commit_ns = horizon_ns;

		int64_t polled_ns = poller_poll(&recorder->poller, &recorder->intake.model);

		resolver_tidy(recorder->intake.resolver, recorder->config.choice->pins);
		if (recorder->intake.doubt_until_ns == INT64_MAX)
			recorder->intake.doubt_until_ns = polled_ns;
		if (horizon_ns >= commit_ns) {
			intake_flush(&recorder->intake, horizon_ns);
			commit(recorder, horizon_ns);
			commit_ns = horizon_ns + commit_period_ns(recorder);
		}
	}
	return NULL;
}

static void stop_thread(struct recorder *recorder)
{
	recorder->stop = true;
	inbox_wake(recorder->config.inbox);
	thread_join(&recorder->thread);
}

static struct error *start(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;
	const struct source_choice *choice = config->choice;

	if (choice->shortfall)
		writer_add_note(config->writer, 0, "fallback", choice->shortfall);
	limits_update_run(&recorder->intake.limits, config->run, clock_now_ns());
	writer_put_run(config->writer, config->run);
	TRY(writer_commit(config->writer));
	recorder->intake.rows = (struct rows){ config->writer, choice->start_ns ?: clock_now_ns(),
					       INT64_MAX };
	if (choice->start_ns)
		recorder->intake.attached_ns = clock_now_ns();
	else
		inbox_post(config->inbox, &(struct event){ EVENT_FORK, config->root, config->root,
							   recorder->intake.rows.start_ns });
	return thread_start(&recorder->thread, "record", run_recorder, recorder);
}

struct error *recorder_create(const struct recorder_config *config, struct recorder **out)
{
	const struct source_choice *choice = config->choice;
	struct recorder *recorder = NEW(struct recorder);

	recorder->config = *config;
	sem_init(&recorder->looked, 0, 0);
	intake_init(&recorder->intake, config->root);
	evidence_begin(recorder->intake.evidence, choice->capture == CAPTURE_PTRACE, config->root,
		       config->command);
	recorder->intake.run = config->run;
	recorder->intake.poller = &recorder->poller;
	recorder->intake.resolver = resolver_create(config->symbols, config->writer);
	recorder->poller = (struct poller){
		.inbox = config->inbox,
		.pins = choice->pins,
		.servers = servers_create(&recorder->intake.model, config->root),
		.waits = waits_create(&recorder->intake.model, &recorder->intake.rows,
				      config->read_memory),
		.perf_alone = choice->capture == CAPTURE_PROC,
		.ptrace_alone = choice->capture == CAPTURE_PTRACE &&
				choice->sampler != SAMPLER_PERF,
	};

	struct error *error = start(recorder);

	if (error)
		recorder_destroy(recorder);
	else
		*out = recorder;
	return error;
}

void recorder_destroy(struct recorder *recorder)
{
	stop_thread(recorder);
	if (recorder->intake.resolver)
		resolver_destroy(recorder->intake.resolver);
	intake_deinit(&recorder->intake);
	poller_deinit(&recorder->poller);
	sem_destroy(&recorder->looked);
	error_destroy(recorder->failure);
	free(recorder);
}

static void take_last_events(struct recorder *recorder, const struct workload_outcome *outcome)
{
	const struct recorder_config *config = &recorder->config;

	if (known(outcome->root_end_ns))
		inbox_post(config->inbox,
			   &(struct event){ EVENT_PROCESS_EXIT, config->root, config->root,
					    outcome->root_end_ns, .process_exit = outcome->root });
	inbox_take_rest(config->inbox, intake_consume, &recorder->intake);
	poller_finish(&recorder->poller, &recorder->intake.model);
	vec_for_each(process, &recorder->intake.model.processes)
		servers_check_names(recorder->poller.servers, *process);
	servers_report(recorder->poller.servers, config->inbox);
	inbox_take_rest(config->inbox, intake_consume, &recorder->intake);
}

/* A process that no source saw still counts in the total that the kernel gives for the command. */
static void note_unexplained_cpu(struct recorder *recorder, const struct workload_outcome *outcome)
{
	int64_t missing_ns = known_or(outcome->tree_cpu_ns, 0) - recorder->intake.tally.cpu_ns;

	/* Under proc, perf sees every process, but not the time that its exit takes. */
	if (recorder->poller.perf_alone ||
	    missing_ns < UNEXPLAINED_MIN_NS + recorder->intake.tally.cpu_ns / UNEXPLAINED_MIN_PART)
		return;

	AUTO_FREE char *message = xasprintf(
		"%s of the command's %s of CPU time belongs to no recorded process; "
		"the recording lacks some processes, or the end of some",
		format_duration(missing_ns).text, format_duration(outcome->tree_cpu_ns).text);

	intake_consume(&recorder->intake, &(struct event){ EVENT_NOTE, .time_ns = outcome->end_ns,
							   .note = { "missing", message } });
}

static void finish_names(struct recorder *recorder, const struct workload_outcome *outcome)
{
	int status = (int)known_or(outcome->root.wait_status, 0);
	AUTO_FREE char *late = resolver_finish_downloads(
		recorder->intake.resolver, outcome->interrupted || WIFSIGNALED(status));

	if (late)
		intake_consume(&recorder->intake,
			       &(struct event){ EVENT_NOTE, .time_ns = outcome->end_ns,
						.note = { "symbols", late } });
	resolver_destroy(TAKE_PTR(recorder->intake.resolver));
}

void recorder_stop(struct recorder *recorder)
{
	stop_thread(recorder);
	store_last_look(recorder);
	poller_stop(&recorder->poller, &recorder->intake.model);
}

struct error *recorder_finish(struct recorder *recorder, const struct workload_outcome *outcome)
{
	struct run_row *run = recorder->config.run;

	recorder->intake.rows.end_ns = outcome->end_ns;
	take_last_events(recorder, outcome);
	intake_flush(&recorder->intake, MODEL_END);
	note_unexplained_cpu(recorder, outcome);
	finish_names(recorder, outcome);
	split_wait_status(outcome->root.wait_status, &run->exit_code, &run->signal);
	run->command_cpu_ns = outcome->tree_cpu_ns;
	run->state = outcome->interrupted ? "interrupted" : "complete";
	commit(recorder, outcome->end_ns);
	if (recorder->failure) {
		run->state = "failed";
		writer_salvage(recorder->config.writer, run);
	}
	return TAKE_PTR(recorder->failure);
}

const struct tally *recorder_tally(const struct recorder *recorder)
{
	return &recorder->intake.tally;
}
