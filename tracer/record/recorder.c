/* Consuming events, and committing the recording as it grows. */
#include "tracer/record/recorder.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/thread.h"
#include "tracer/record/activity.h"
#include "tracer/record/limits.h"
#include "tracer/record/poller.h"
#include "tracer/record/readings.h"
#include "tracer/record/rows.h"

#define TAKE_PERIOD_NS (100 * NS_PER_MS)
#define COMMIT_PERIOD_NS NS_PER_S
#define RETRY_PERIOD_NS (5 * NS_PER_S) /* after a commit has failed, as on a full disk */

/* How long after an exec begins its command line may still come. */
#define DESCRIBE_NS (200 * NS_PER_MS)

/* CPU time that no process accounts for gets a note from 50 ms plus 2% of the total. */
#define UNEXPLAINED_MIN_NS (50 * NS_PER_MS)
#define UNEXPLAINED_MIN_PART 50

struct recorder {
	struct recorder_config config;
	struct thread_handle thread;
	atomic_bool stop;
	struct model model;
	struct rows rows;
	struct activity activity;
	struct limits limits;
	struct resolver *resolver;
	struct address_space *no_mappings;
	struct poller poller;
	struct tally tally;
	struct dict stored_notes;
	/* After a loss of task records and until a fresh look, a sample's program is in doubt. */
	int64_t doubt_until_ns;
	int64_t joined_ns; /* when attaching was over, or 0 */
	struct error *failure; /* of the last commit */
};

/* Reading a FIFO would take the arguments away from the tool. */
static bool read_response_file(struct text *out, const char *path, size_t limit)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && text_read_file(out, path, limit);
}

static struct resolved_stack resolve(struct recorder *recorder, const struct process *process,
				     const struct event *event)
{
	return resolver_resolve(recorder->resolver, process->space ?: recorder->no_mappings,
				process->pid, known_or(process->start_ns, recorder->rows.start_ns),
				&event->sample);
}

static void store_gauge(struct rows *rows, const struct process *process, const struct event *event)
{
	if (!known(event->gauge.cpu_ns))
		return;
	writer_add_gauge(rows->writer, process->id, rows_time(rows, event->time_ns),
			 event->gauge.cpu_ns - known_or(process->baseline.cpu_ns, 0),
			 event->gauge.rss_bytes);
}

static void store_note(struct recorder *recorder, const struct event *event)
{
	const char *kind = event->note.kind, *message = event->note.message;
	bool diagnosis = !strcmp(kind, NOTE_STUCK);

	if (dict_at_string(&recorder->stored_notes, message)->value.number++ && !diagnosis)
		return;
	writer_add_note(recorder->rows.writer, MAX(rows_time(&recorder->rows, event->time_ns), 0),
			kind, message);
	if (!diagnosis)
		dict_at_string(&recorder->tally.notes, message);
}

static void store_thread_event(struct recorder *recorder, struct thread *thread,
			       const struct event *event)
{
	struct rows *rows = &recorder->rows;
	struct process *process = thread->process;
	struct resolved_stack stack;
	struct sample_row wait;

	switch (event->type) {
	case EVENT_SAMPLE:
		stack = resolve(recorder, process, event);
		coverage_count_samples(&recorder->tally.coverage, stack.end, 1);
		rows_hold_sample(rows, thread, event, stack);
		break;
	case EVENT_BLOCK:
		wait = rows_sample(rows, thread, event, resolve(recorder, process, event));
		activity_begin_wait(&recorder->activity, &wait);
		break;
	case EVENT_RESUME:
		activity_end_wait(&recorder->activity, thread,
				  event->preempted ? rows->start_ns : event->time_ns);
		break;
	case EVENT_FILE:
		activity_add_file(&recorder->activity, process, event);
		break;
	case EVENT_GAUGE:
		store_gauge(rows, process, event);
		break;
	default:
		break;
	}
}

/*
 * Attaching puts perf on a process one CPU at a time. A child that started and ended meanwhile was
 * seen on only some of them, so its events are left out.
 */
static bool is_half_attached(const struct recorder *recorder, const struct event *event)
{
	pid_t pid = event->type == EVENT_FORK ? event->fork.parent_pid : event->pid;

	return pid && event->time_ns > recorder->rows.start_ns &&
	       event->time_ns < recorder->joined_ns && !map_get(&recorder->model.by_pid, pid);
}

static void take_reading(struct recorder *recorder, const struct event *event)
{
	recorder->tally.readings++;
	store_reading(&recorder->rows, &recorder->model, event);
}

static void store_exit(struct recorder *recorder, const struct event *event)
{
	struct process *process = map_get(&recorder->model.by_pid, event->pid);

	model_apply(&recorder->model, event);
	if (process && !known(process->oom_killed))
		process->oom_killed = limits_judge_exit(&recorder->limits,
							process->usage.wait_status);
}

static void consume(void *context, const struct event *event)
{
	struct recorder *recorder = context;
	struct thread *thread;

	if (event->type == EVENT_LOST_TASKS) {
		recorder->poller.resync = true;
		recorder->doubt_until_ns = INT64_MAX;
	}
	if (event->type == EVENT_LOST || event->type == EVENT_LOST_TASKS)
		recorder->config.run->lost_records += event->lost;
	else if (event->type == EVENT_NOTE)
		store_note(recorder, event);
	else if (is_half_attached(recorder, event))
		event_discard(event);
	else if (event->type == EVENT_READING)
		take_reading(recorder, event);
	else if (event->type == EVENT_PROCESS_EXIT)
		store_exit(recorder, event);
	else if (event_has_stack(event) && (event->time_ns <= recorder->doubt_until_ns ||
					    writer_is_backlogged(recorder->rows.writer)))
		recorder->config.run->lost_records++;
	else if ((thread = model_apply(&recorder->model, event)))
		store_thread_event(recorder, thread, event);
}

static void on_thread_changed(void *recorder, const struct thread *thread)
{
	rows_put_thread(&((struct recorder *)recorder)->rows, thread);
}

static void on_thread_retired(void *context, const struct thread *thread)
{
	struct recorder *recorder = context;

	activity_end_wait(&recorder->activity, thread,
			  known_or(thread->end_ns, recorder->rows.end_ns));
}

static void on_process_changed(void *recorder, const struct process *process, bool execs_final)
{
	rows_put_process(&((struct recorder *)recorder)->rows, process, execs_final);
}

static void on_process_retired(void *context, const struct process *process)
{
	struct recorder *recorder = context;

	rows_put_counters(&recorder->rows, process);
	servers_check_names(recorder->poller.servers, process);
	activity_forget_process(&recorder->activity, process);
	poller_forget_process(&recorder->poller, process);
	tally_add_process(&recorder->tally, process);
}

static void flush(struct recorder *recorder, int64_t horizon_ns)
{
	model_flush(&recorder->model, horizon_ns,
		    &(struct model_sink){ recorder, on_thread_changed, on_process_changed,
					  on_process_retired, on_thread_retired });
	rows_release_samples(&recorder->rows, horizon_ns - DESCRIBE_NS);
	rows_forget_unused_execs(&recorder->rows);
}

static void commit(struct recorder *recorder, int64_t horizon_ns)
{
	struct run_row *run = recorder->config.run;

	run->wall_ns = MAX(rows_time(&recorder->rows, horizon_ns), 0);
	run->recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	limits_update_run(&recorder->limits, run, horizon_ns);
	writer_put_run(recorder->rows.writer, run);
	error_destroy(recorder->failure);
	recorder->failure = writer_commit(recorder->rows.writer);
}

static void *run_recorder(void *context)
{
	struct recorder *recorder = context;
	int64_t commit_ns = recorder->rows.start_ns + COMMIT_PERIOD_NS / 2;

	while (!recorder->stop) {
		int64_t horizon_ns = inbox_take(recorder->config.inbox, TAKE_PERIOD_NS, consume,
						recorder);
		int64_t polled_ns = poller_poll(&recorder->poller, &recorder->model);

		if (recorder->doubt_until_ns == INT64_MAX)
			recorder->doubt_until_ns = polled_ns;
		if (horizon_ns >= commit_ns) {
			flush(recorder, horizon_ns);
			commit(recorder, horizon_ns);
			commit_ns = horizon_ns +
				    (recorder->failure ? RETRY_PERIOD_NS : COMMIT_PERIOD_NS);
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
	limits_update_run(&recorder->limits, config->run, clock_now_ns());
	writer_put_run(config->writer, config->run);
	TRY(writer_commit(config->writer));
	recorder->rows = (struct rows){ config->writer, choice->start_ns ?: clock_now_ns(),
					INT64_MAX };
	if (choice->start_ns)
		recorder->joined_ns = clock_now_ns();
	else
		inbox_post(config->inbox, &(struct event){ EVENT_FORK, config->root, config->root,
							   recorder->rows.start_ns });
	return thread_start(&recorder->thread, "record", run_recorder, recorder);
}

struct error *recorder_create(const struct recorder_config *config, struct recorder **out)
{
	struct recorder *recorder = NEW(struct recorder);

	recorder->config = *config;
	recorder->model.read_file = read_response_file;
	recorder->resolver = resolver_create(config->symbols, config->writer);
	recorder->activity.rows = &recorder->rows;
	recorder->limits.cgroup = cgroup_open(config->root);
	recorder->no_mappings = address_space_create();
	recorder->poller = (struct poller){ config->inbox, config->choice->pins,
					    servers_create(&recorder->model, config->root),
					    config->choice->capture == CAPTURE_PROC,
					    config->choice->capture == CAPTURE_PTRACE &&
						    config->choice->sampler != SAMPLER_PERF };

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
	if (recorder->resolver)
		resolver_destroy(recorder->resolver);
	activity_deinit(&recorder->activity);
	rows_deinit(&recorder->rows);
	cgroup_close(recorder->limits.cgroup);
	model_deinit(&recorder->model);
	address_space_destroy(recorder->no_mappings);
	poller_deinit(&recorder->poller);
	tally_deinit(&recorder->tally);
	dict_deinit(&recorder->stored_notes);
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
	inbox_take_rest(config->inbox, consume, recorder);
	poller_finish(&recorder->poller, &recorder->model);
	vec_for_each(process, &recorder->model.processes)
		servers_check_names(recorder->poller.servers, *process);
	servers_report(recorder->poller.servers, config->inbox);
	inbox_take_rest(config->inbox, consume, recorder);
}

/* A process that no source saw still counts in the total that the kernel gives for the command. */
static void note_unexplained_cpu(struct recorder *recorder, const struct workload_outcome *outcome)
{
	int64_t missing_ns = known_or(outcome->tree_cpu_ns, 0) - recorder->tally.cpu_ns;

	if (missing_ns < UNEXPLAINED_MIN_NS + recorder->tally.cpu_ns / UNEXPLAINED_MIN_PART)
		return;

	AUTO_FREE char *message = xasprintf(
		"%s of the command's %s of CPU time belongs to no recorded process; "
		"the recording lacks some processes, or the end of some",
		format_duration(missing_ns).text, format_duration(outcome->tree_cpu_ns).text);

	store_note(recorder, &(struct event){ EVENT_NOTE, .time_ns = outcome->end_ns,
					      .note = { "missing", message } });
}

void recorder_stop(struct recorder *recorder)
{
	stop_thread(recorder);
	poller_stop(&recorder->poller, &recorder->model);
}

struct error *recorder_finish(struct recorder *recorder, const struct workload_outcome *outcome)
{
	struct run_row *run = recorder->config.run;

	recorder->rows.end_ns = outcome->end_ns;
	take_last_events(recorder, outcome);
	flush(recorder, MODEL_END);
	note_unexplained_cpu(recorder, outcome);
	resolver_destroy(TAKE_PTR(recorder->resolver));
	split_wait_status(outcome->root.wait_status, &run->exit_code, &run->signal);
	run->command_cpu_ns = outcome->tree_cpu_ns;
	run->state = outcome->interrupted ? "interrupted" : "complete";
	commit(recorder, outcome->end_ns);
	if (recorder->failure) {
		run->state = "failed";
		writer_salvage(recorder->rows.writer, run);
	}
	return TAKE_PTR(recorder->failure);
}

const struct tally *recorder_tally(const struct recorder *recorder)
{
	return &recorder->tally;
}
