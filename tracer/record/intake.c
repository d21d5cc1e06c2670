/* Taking events in, and turning the model's changes into rows. */
#include "tracer/record/intake.h"

#include "base/units.h"
#include "tracer/record/readings.h"

/* How long after an exec begins its command line may still come. */
#define DESCRIBE_NS (200 * NS_PER_MS)

void intake_init(struct intake *intake, pid_t root)
{
	*intake = (struct intake){ .activity.rows = &intake->rows,
				   .limits.cgroup = cgroup_open(root),
				   .namer = namer_create(),
				   .evidence = evidence_create(),
				   .no_mappings = address_space_create() };
}

void intake_deinit(struct intake *intake)
{
	activity_deinit(&intake->activity);
	rows_deinit(&intake->rows);
	namer_destroy(intake->namer);
	evidence_destroy(intake->evidence);
	origins_deinit(&intake->origins);
	model_deinit(&intake->model);
	cgroup_close(intake->limits.cgroup);
	tally_deinit(&intake->tally);
	address_space_destroy(intake->no_mappings);
	dict_deinit(&intake->stored_notes);
}

static struct resolved_stack resolve(struct intake *intake, const struct process *process,
				     const struct event *event)
{
	return resolver_stack(intake->resolver, process->space ?: intake->no_mappings,
			      known_or(process->start_ns, intake->rows.start_ns), event);
}

static void store_gauge(struct rows *rows, const struct process *process, const struct event *event)
{
	if (!known(event->gauge.cpu_ns))
		return;
	writer_add_gauge(rows->writer, process->id, rows_time(rows, event->time_ns),
			 event->gauge.cpu_ns - known_or(process->baseline.cpu_ns, 0),
			 event->gauge.rss_bytes);
}

static void store_note(struct intake *intake, const struct event *event)
{
	const char *kind = event->note.kind, *message = event->note.message;
	bool diagnosis = !strcmp(kind, NOTE_STUCK);

	if (dict_at_string(&intake->stored_notes, message)->value.number++ && !diagnosis)
		return;
	writer_add_note(intake->rows.writer, MAX(rows_time(&intake->rows, event->time_ns), 0), kind,
			message);
	if (diagnosis)
		free(TAKE(intake->tally.diagnosis,
			  xasprintf("%.*s", (int)strcspn(message, "\n"), message)));
	else
		dict_at_string(&intake->tally.notes, message);
}

static void name_step(struct intake *intake, const struct process *process,
		      const struct event *event)
{
	AUTO_FREE char *note = namer_see(intake->namer, process, event);

	if (note)
		store_note(intake, &(struct event){ EVENT_NOTE, .time_ns = event->time_ns,
						    .note = { "targets", note } });
}

static void store_thread_event(struct intake *intake, struct thread *thread,
			       const struct event *event)
{
	struct rows *rows = &intake->rows;
	struct process *process = thread->process;
	struct resolved_stack stack;
	struct sample_row wait;

	switch (event->type) {
	case EVENT_SAMPLE:
		stack = resolve(intake, process, event);
		coverage_count_samples(&intake->tally.coverage, stack.end, 1);
		rows_hold_sample(rows, thread, event, stack);
		break;
	case EVENT_BLOCK:
		wait = rows_sample(rows, thread, event, resolve(intake, process, event));
		activity_begin_wait(&intake->activity, &wait);
		break;
	case EVENT_RESUME:
		activity_end_wait(&intake->activity, thread,
				  event->preempted ? rows->start_ns : event->time_ns);
		break;
	case EVENT_FORK:
	case EVENT_EXEC:
		name_step(intake, process, event);
		evidence_see(intake->evidence, &intake->model, process, event);
		break;
	case EVENT_FILE:
		evidence_see(intake->evidence, &intake->model, process, event);
		activity_add_file(&intake->activity, process, event);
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
static bool is_half_attached(const struct intake *intake, const struct event *event)
{
	pid_t pid = event->type == EVENT_FORK ? event->fork.parent_pid : event->pid;

	return pid && event->time_ns > intake->rows.start_ns &&
	       event->time_ns < intake->attached_ns && !map_get(&intake->model.by_pid, pid);
}

static void take_reading(struct intake *intake, const struct event *event)
{
	intake->tally.readings++;
	store_reading(&intake->rows, &intake->model, event);
}

static void store_exit(struct intake *intake, const struct event *event)
{
	struct process *process = map_get(&intake->model.by_pid, event->pid);

	model_apply(&intake->model, event);
	if (process)
		name_step(intake, process, event);
	if (process && !known(process->oom_killed))
		process->oom_killed = limits_judge_exit(&intake->limits,
							process->usage.wait_status);
}

void intake_consume(void *context, const struct event *event)
{
	struct intake *intake = context;
	struct thread *thread;

	if (event->type == EVENT_LOST_TASKS) {
		intake->poller->resync = true;
		intake->doubt_until_ns = INT64_MAX;
	}
	if (event->type == EVENT_LOST || event->type == EVENT_LOST_TASKS)
		intake->run->lost_records += event->lost;
	else if (event->type == EVENT_NOTE)
		store_note(intake, event);
	else if (is_half_attached(intake, event))
		event_discard(event);
	else if (event->type == EVENT_READING)
		take_reading(intake, event);
	else if (event->type == EVENT_FACTS)
		evidence_see(intake->evidence, &intake->model,
			     map_get(&intake->model.by_pid, event->pid), event);
	else if (event->type == EVENT_ORIGIN)
		origins_take(&intake->origins, &intake->model, event);
	else if (event->type == EVENT_PROCESS_EXIT)
		store_exit(intake, event);
	else if (event_has_stack(event) && (event->time_ns <= intake->doubt_until_ns ||
					    writer_is_backlogged(intake->rows.writer)))
		intake->run->lost_records++;
	else if ((thread = model_apply(&intake->model, event)))
		store_thread_event(intake, thread, event);
}

static void on_thread_changed(void *intake, const struct thread *thread)
{
	rows_put_thread(&((struct intake *)intake)->rows, thread);
}

static void on_thread_retired(void *context, const struct thread *thread)
{
	struct intake *intake = context;

	waits_forget_thread(intake->poller->waits, thread);
	activity_end_wait(&intake->activity, thread, known_or(thread->end_ns, intake->rows.end_ns));
}

static void on_process_changed(void *context, const struct process *process, bool execs_final)
{
	struct intake *intake = context;

	rows_put_process(&intake->rows, process, namer_name(intake->namer, process), execs_final);
}

static void on_process_retired(void *context, const struct process *process)
{
	struct intake *intake = context;

	rows_put_counters(&intake->rows, process);
	evidence_retire(intake->evidence, process);
	namer_retire(intake->namer, process);
	servers_check_names(intake->poller->servers, process);
	activity_forget_process(&intake->activity, process);
	origins_forget_process(&intake->origins, process);
	poller_forget_process(intake->poller, process);
	tally_add_process(&intake->tally, process);
}

void intake_flush(struct intake *intake, int64_t horizon_ns)
{
	model_flush(&intake->model, horizon_ns,
		    &(struct model_sink){ intake, on_thread_changed, on_process_changed,
					  on_process_retired, on_thread_retired });
	rows_release_samples(&intake->rows, horizon_ns - DESCRIBE_NS);
	evidence_flush(intake->evidence, intake->rows.writer, intake->rows.start_ns,
		       horizon_ns == MODEL_END);
	namer_tidy(intake->namer);
	rows_forget_unused_execs(&intake->rows);
}
