/* The tasks that wait for their processes to end, and the batches in which they are then run. */
#include "tracer/evidence/evidence.h"

#include "base/clock.h"
#include "base/thread.h"
#include "toolchain/files.h"
#include "toolchain/records/builds.h"
#include "toolchain/records/command_files.h"
#include "tracer/evidence/inquiry.h"

/* How long the end of a recording waits for one answer from the file system. */
#define PATIENCE_NS NS_PER_S
/* While the file system hangs, tasks past this many are dropped. */
#define MAX_DUE_TASKS 50000
#define MAX_READ_PATHS 10000 /* of one command */
#define MAX_HELPER_DEPTH 4

typedef VEC(struct task *) task_vec;

struct evidence {
	bool holds_execs;
	int64_t epoch_ns; /* adds to an event's time to give a file's */
	struct map waiting; /* by process id, a task_vec */
	task_vec due;
	struct look_ahead ahead;

	pthread_mutex_t lock;
	pthread_cond_t done;
	bool running; /* the thread has the two fields below */
	bool abandoned; /* and must destroy everything when it has done */
	task_vec batch;
	struct inquiry inquiry;
};

struct evidence *evidence_create(void)
{
	struct evidence *evidence = NEW(struct evidence);
	pthread_condattr_t attributes;

	evidence->epoch_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns();
	evidence->inquiry.start_ns = clock_read_ns(CLOCK_REALTIME);
	pthread_mutex_init(&evidence->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&evidence->done, &attributes);
	pthread_condattr_destroy(&attributes);
	return evidence;
}

void evidence_begin(struct evidence *evidence, bool holds_execs, pid_t root,
		    const struct event_exec *command)
{
	evidence->holds_execs = holds_execs;
	if (command)
		evidence->ahead = look_ahead_read(root, command, holds_execs);
}

static void task_destroy(struct task *task)
{
	free(task->event);
	dict_deinit(&task->read_paths);
	vec_deinit(&task->found);
	free(task);
}

static void tasks_deinit(task_vec *tasks)
{
	vec_for_each(task, tasks)
		task_destroy(*task);
	vec_deinit(tasks);
}

static void release(struct evidence *evidence)
{
	map_for_each(slot, &evidence->waiting) {
		tasks_deinit(slot->value.pointer);
		free(slot->value.pointer);
	}
	map_deinit(&evidence->waiting);
	tasks_deinit(&evidence->due);
	tasks_deinit(&evidence->batch);
	look_ahead_deinit(&evidence->ahead);
	inquiry_deinit(&evidence->inquiry);
	pthread_cond_destroy(&evidence->done);
	pthread_mutex_destroy(&evidence->lock);
	free(evidence);
}

void evidence_destroy(struct evidence *evidence)
{
	pthread_mutex_lock(&evidence->lock);

	bool abandoned = evidence->abandoned = evidence->running;

	pthread_mutex_unlock(&evidence->lock);
	if (!abandoned)
		release(evidence);
}

static struct task *task_create(const struct evidence *evidence, const struct process *process,
				const struct event *event,
				void (*run)(struct inquiry *, struct task *))
{
	struct task *task = NEW(struct task);
	struct event *copy = event_copy(event);
	bool exec = event->type == EVENT_EXEC;

	*task = (struct task){
		run,
		process->id,
		copy,
		exec ? facts_unpack(copy->exec.facts, copy->exec.facts_size) :
		       facts_unpack(copy->reading.bytes, copy->reading.size),
		.start_ns = known_or(process->start_ns, 0) + evidence->epoch_ns,
		.end_ns = INT64_MAX / 2,
		.held = exec && evidence->holds_execs && !event->exec.found_running,
	};
	return task;
}

static void add_waiting(struct evidence *evidence, struct task *task)
{
	union map_value *slot = map_at(&evidence->waiting, task->process_id);

	if (!slot->pointer)
		slot->pointer = NEW(task_vec);
	vec_push((task_vec *)slot->pointer, task);
}

static void add_due(struct evidence *evidence, struct task *task)
{
	if (evidence->due.count < MAX_DUE_TASKS)
		vec_push(&evidence->due, task);
	else
		task_destroy(task);
}

/* Its verdicts are stored at once. Some targets are worth another look when it has ended. */
static void see_make(struct evidence *evidence, const struct process *process,
		     const struct event *event)
{
	struct task *task = task_create(evidence, process, event, inquire_into_make_inputs);
	struct cursor facts = task->posted.facts;
	AUTO_TEXT struct text later = {};

	for (struct fact fact; facts_next(&facts, &fact);) {
		if (fact.kind != FACT_MISSING &&
		    (fact.kind != FACT_EXISTED || !file_is_source(fact.output)))
			continue;
		if (!later.count)
			facts_begin(&later, &task->posted.rights, "", "");
		facts_add(&later, fact);
	}
	add_due(evidence, task);
	if (later.count)
		add_waiting(evidence,
			    task_create(evidence, process,
					&(struct event){ EVENT_FACTS,
							 .reading = { later.items, later.count } },
					inquire_into_make_outputs));
}

/* What a compiler's helper reads is an input of the compiler. */
static void see_read(struct evidence *evidence, const struct model *model,
		     const struct process *process, const char *path)
{
	if (file_is_system(path) || file_is_device(path) || file_is_bookkeeping(path))
		return;
	for (int depth = 0; process && depth < MAX_HELPER_DEPTH; depth++) {
		const task_vec *tasks = map_get(&evidence->waiting, process->id);

		if (tasks) {
			struct task *task = vec_last(tasks);

			if (task->run == inquire_into_command &&
			    task->read_paths.entries.count < MAX_READ_PATHS)
				dict_intern(&task->read_paths, path);
			return;
		}
		process = map_get(&model->by_pid, process->parent_pid);
	}
}

static void see_exec(struct evidence *evidence, const struct process *process, struct event event)
{
	struct look_ahead *ahead = &evidence->ahead;
	const struct text *early = ahead->make_facts.count ? &ahead->make_facts : NULL;

	if (!event.exec.facts && !early && !ahead->ninja_directory)
		return;

	const struct invocation invocation = exec_event_invocation(&event.exec);
	AUTO(build_place_deinit) struct build_place build = build_place_find(&invocation);

	if (build.system == BUILD_BY_NINJA && string_equal(build.directory, ahead->ninja_directory))
		early = &ahead->ninja_facts;
	else if (build.system != BUILD_BY_MAKE)
		early = NULL;
	if (early) {
		event.exec.facts = early->items;
		event.exec.facts_size = early->count;
	}
	if (!event.exec.facts)
		return;

	struct task *task = task_create(evidence, process, &event,
					build.system ? inquire_into_survey : inquire_into_command);

	if (build.system == BUILD_BY_NINJA)
		task->run = inquire_into_ninja;
	task->held |= !!early;
	(task->run == inquire_into_survey ? add_due : add_waiting)(evidence, task);
	if (early)
		look_ahead_deinit(ahead);
}

void evidence_see(struct evidence *evidence, const struct model *model,
		  const struct process *process, const struct event *event)
{
	if (!process)
		return;
	if (event->type == EVENT_FACTS) {
		see_make(evidence, process, event);
	} else if (event->type == EVENT_FILE && event->file.access == FILE_READ) {
		see_read(evidence, model, process, event->file.path);
	} else if (event->type == EVENT_EXEC) {
		see_exec(evidence, process, *event);
	}
}

void evidence_retire(struct evidence *evidence, const struct process *process)
{
	AUTO_FREE task_vec *tasks = map_remove(&evidence->waiting, process->id).pointer;

	if (!tasks)
		return;
	vec_for_each(task, tasks) {
		(*task)->end_ns = known_or(process->end_ns, clock_now_ns()) + evidence->epoch_ns;
		(*task)->failed = known_or(process->usage.wait_status, 0);
		add_due(evidence, *task);
	}
	vec_deinit(tasks);
}

static void *run_batch(void *context)
{
	struct evidence *evidence = context;

	inquiry_begin_batch(&evidence->inquiry);
	/* A ninja comes after its steps, so that it is known which of them failed. */
	for (int ninjas = 0; ninjas <= 1; ninjas++)
		vec_for_each(task, &evidence->batch)
			if (((*task)->run == inquire_into_ninja) == ninjas)
				(*task)->run(&evidence->inquiry, *task);
	pthread_mutex_lock(&evidence->lock);

	bool abandoned = evidence->abandoned;

	evidence->running = false;
	pthread_cond_signal(&evidence->done);
	pthread_mutex_unlock(&evidence->lock);
	if (abandoned)
		release(evidence);
	return NULL;
}

/* Returns whether no batch is running. */
static bool batch_is_done(struct evidence *evidence, bool wait)
{
	pthread_mutex_lock(&evidence->lock);
	while (wait && evidence->running) {
		struct timespec deadline = timespec_from_ns(clock_now_ns() + PATIENCE_NS);
		unsigned int progress = evidence->inquiry.progress;

		if (pthread_cond_timedwait(&evidence->done, &evidence->lock, &deadline))
			wait = evidence->inquiry.progress != progress;
	}

	bool done = !evidence->running;

	pthread_mutex_unlock(&evidence->lock);
	return done;
}

static void store_batch(struct evidence *evidence, struct writer *writer, int64_t start_ns)
{
	vec_for_each(task, &evidence->batch) {
		struct cursor facts = cursor_over((*task)->found.items, (*task)->found.count);

		for (struct fact fact; facts_next(&facts, &fact);)
			writer_add_fact(
				writer,
				&(struct fact_row){
					(*task)->process_id, writer_string(writer, fact.output),
					writer_string(writer, fact.input), fact.kind,
					known(fact.modified_ns) ?
						fact.modified_ns - evidence->epoch_ns - start_ns :
						UNKNOWN,
					fact.hash });
	}
	tasks_deinit(&evidence->batch);
}

void evidence_flush(struct evidence *evidence, struct writer *writer, int64_t start_ns, bool last)
{
	if (!batch_is_done(evidence, last))
		return;
	store_batch(evidence, writer, start_ns);
	if (!evidence->due.count)
		return;
	evidence->batch = TAKE(evidence->due, (task_vec){});
	evidence->running = true;
	if (!thread_start_detached(run_batch, evidence))
		evidence->running = false;
	if (last && batch_is_done(evidence, true))
		store_batch(evidence, writer, start_ns);
}
