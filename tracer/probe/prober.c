/* Choosing the processes to probe, and reading them as often as the cost allows. */
#include "tracer/probe/prober.h"

#include "base/clock.h"
#include "base/thread.h"
#include "schema/code_words.h"
#include "tracer/probe/pace.h"
#include "tracer/probe/reader.h"
#include "tracer/probe/threads.h"
#include "tracer/procfs/procfs.h"

/*
 * A process cannot be read while it exits, nor until it has set itself up, which takes any number
 * of rounds. So the prober gives up only after both this many failures in a row and this CPU time.
 */
#define MIN_FAILURES 4
#define MAX_STARTING_NS (2 * NS_PER_S)

struct watch {
	const struct probe *probe;
	struct event *exec;
	struct probed_process process;
	char *exe, *cwd; /* from procfs, if the exec did not have them */
	void *state; /* the probe's, once it has opened the process */
	int failures; /* since the last success */
	struct error *failure; /* the latest of those */
	thread_clock_vec threads; /* only of an interpreter */
	int64_t read_ns, cpu_ns; /* the time and the process's CPU time at the last reading */
	int64_t first_cpu_ns; /* when the watch began */
	bool was_forked; /* from a watched process, whose exec it has */
	bool was_read;
	bool gives_readings;
	bool replaced; /* by a later exec of the same pid. The lock guards it. */
};

typedef VEC(struct watch *) watch_vec;

/* The processes that are read in the same rounds. */
struct group {
	watch_vec watches;
	watch_vec arrivals; /* the lock guards these, */
	int64_t due_ns; /* and the time of the next round, which is 0 while there is no process */
	struct pace pace;
};

struct prober {
	struct inbox *inbox;
	struct thread_handle thread;

	pthread_mutex_t lock; /* guards the next three */
	pthread_cond_t changed;
	struct map by_pid; /* the watches that are not replaced */
	bool stopping;

	struct group compilers, scripts;
	struct reader reader;
	int64_t counted_ns; /* the part of the thread's CPU time that a pace has allowed for */
};

static struct watch *watch_create(struct inbox *inbox, const struct probe *probe,
				  const struct event *event)
{
	struct watch *watch = NEW(struct watch);
	const struct event_exec *exec = &(watch->exec = event_copy(event))->exec;

	watch->probe = probe;
	watch->read_ns = MIN(event->time_ns ?: INT64_MAX, clock_now_ns());
	watch->cpu_ns = watch->first_cpu_ns =
		known_or(exec->found_running ? process_cpu_ns(event->pid) : exec->cpu_ns, 0);
	watch->process = (struct probed_process){ event->pid, watch->read_ns, exec->exe,
						  exec->cwd,  exec->argv_raw, exec->argv_size,
						  inbox };
	return watch;
}

static void watch_destroy(struct watch *watch)
{
	if (watch->state)
		watch->probe->close(watch->state);
	error_destroy(watch->failure);
	vec_deinit(&watch->threads);
	free(watch->exec);
	free(watch->exe);
	free(watch->cwd);
	free(watch);
}

static void add_watch(struct prober *prober, struct watch *watch)
{
	struct group *group = watch->probe->read_thread ? &prober->scripts : &prober->compilers;
	bool is_new_script = group == &prober->scripts && !watch->was_forked;
	bool hurries = is_new_script && group->due_ns > watch->read_ns + MAX_SCRIPT_PERIOD_NS;

	if (hurries)
		group->due_ns = watch->read_ns + IDLE_PAUSE_NS;
	if (hurries || !group->due_ns)
		pthread_cond_signal(&prober->changed);
	vec_push(&group->arrivals, watch);
	map_at(&prober->by_pid, watch->process.pid)->pointer = watch;
}

static void on_exec(struct prober *prober, const struct event *event)
{
	const struct probe *probe = probe_for(&event->exec);
	struct watch *earlier = map_remove(&prober->by_pid, event->pid).pointer;

	if (earlier)
		earlier->replaced = true;
	if (probe)
		add_watch(prober, watch_create(prober->inbox, probe, event));
}

/* The child of an interpreter may go on with the script, as a worker or a subshell does. */
static void on_fork(struct prober *prober, const struct event *event)
{
	const struct watch *parent = map_get(&prober->by_pid, event->fork.parent_pid);

	if (!parent || !parent->probe->read_thread || map_find(&prober->by_pid, event->pid))
		return;

	struct event exec = *parent->exec;

	exec.pid = event->pid;
	exec.time_ns = event->time_ns;
	exec.exec.cpu_ns = 0;
	exec.exec.found_running = event->fork.found_running;

	struct watch *watch = watch_create(prober->inbox, parent->probe, &exec);

	watch->was_forked = true;
	add_watch(prober, watch);
}

/* It runs on the thread of a capture, which the workload may be waiting for. */
static void observe(void *context, const struct event *event)
{
	struct prober *prober = context;

	pthread_mutex_lock(&prober->lock);
	if (event->type == EVENT_EXEC)
		on_exec(prober, event);
	else
		on_fork(prober, event);
	pthread_mutex_unlock(&prober->lock);
}

/* Returns whether there was no error. The recorder shows equal notes once. */
static bool note_error(struct prober *prober, struct error *error)
{
	if (!error)
		return true;
	inbox_post_note(prober->inbox, NOTE_PROBE, "%s", error->message);
	error_destroy(error);
	return false;
}

/* perf may report a fork after another source has reported the exec that followed it. */
static bool runs_parents_program(const struct watch *watch)
{
	AUTO_FREE char *exe = procfs_link(watch->process.pid, "exe");
	struct event_exec exec = watch->exec->exec;

	exec.exe = exe;
	return exe && probe_for(&exec) == watch->probe;
}

/* Takes what can be had only while the process lives. */
static void meet_process(struct watch *watch)
{
	struct probed_process *process = &watch->process;

	if (!process->exe)
		process->exe = watch->exe = procfs_link(process->pid, "exe");
	if (!process->cwd)
		process->cwd = watch->cwd = procfs_link(process->pid, "cwd");
	if (watch->probe->read_afterwards) {
		process->rights = process_rights_read(process->pid);
		probe_post(process, process->pid, &(struct text){});
	}
}

/* Takes over the error, which may be NULL. Returns whether to go on watching. */
static bool bear_with(struct watch *watch, struct error *error)
{
	if (!error)
		return true;
	error_destroy(TAKE(watch->failure, error));
	return ++watch->failures < MIN_FAILURES ||
	       watch->cpu_ns - watch->first_cpu_ns < MAX_STARTING_NS;
}

/* Returns whether to go on watching. */
static bool open_process(struct prober *prober, struct watch *watch)
{
	struct error *error = reader_open(&prober->reader, watch->probe, &watch->process,
					  &watch->state);

	if (!error && !watch->state)
		return bear_with(watch,
				 error_new("the memory of some programs could not be read, so "
					   "`stackpulse-analyze code` lacks what they worked on"));
	watch->failures = 0;
	return note_error(prober, error);
}

/* Of one thread, or of the whole process if `clock` is NULL. */
static struct error *take_reading(struct prober *prober, struct watch *watch,
				  const struct thread_clock *clock, struct reading_times times)
{
	struct reader *reader = &prober->reader;

	TRY(reader_read(reader, watch->probe, watch->state, clock ? &clock->thread : NULL, times));
	if (reader->memory.failed || reading_has_frames(&reader->reading)) {
		watch->gives_readings = true;
		watch->failures = 0;
		probe_post(&watch->process, clock ? clock->tid : watch->process.pid,
			   &reader->reading);
	}
	return NULL;
}

static struct error *take_readings(struct prober *prober, struct watch *watch,
				   struct reading_times round)
{
	struct reading_times times;

	if (watch->probe->read)
		TRY(take_reading(prober, watch, NULL, round));
	if (watch->probe->read_thread)
		thread_clocks_update(&watch->threads, watch->process.pid, watch->cpu_ns, round);
	vec_for_each(clock, &watch->threads)
		if (thread_clock_take(clock, round.time_ns, &times))
			TRY(take_reading(prober, watch, clock, times));
	return NULL;
}

/* Adds the CPU time that the process has used to `work_ns`. Returns whether to go on watching. */
static bool poll_process(struct prober *prober, struct watch *watch, int64_t pause_ns,
			 int64_t *work_ns)
{
	int64_t now_ns = clock_now_ns(), cpu_ns = process_cpu_ns(watch->process.pid);

	if (cpu_ns == UNKNOWN || (watch->was_read && cpu_ns < watch->cpu_ns))
		return false; /* it is gone, or its pid is another's */
	/* BPF estimates the CPU time at an exec, and may be a little ahead of the clock. */
	cpu_ns = MAX(cpu_ns, watch->cpu_ns);
	if (cpu_ns == watch->cpu_ns && (watch->was_read || !watch->probe->reads_sleeper))
		return true;

	struct reading_times times = { now_ns, cpu_ns - watch->cpu_ns, now_ns - watch->read_ns };

	/* One reading cannot speak for a long time before the process was noticed. */
	if (!TAKE(watch->was_read, true)) {
		if (watch->was_forked && !runs_parents_program(watch))
			return false;
		times.cpu_ns = MIN(times.cpu_ns, 2 * pause_ns);
		times.wall_ns = MIN(MAX(times.wall_ns, times.cpu_ns), 2 * pause_ns);
		meet_process(watch);
	}
	watch->read_ns = now_ns;
	watch->cpu_ns = cpu_ns;
	*work_ns += times.cpu_ns;
	if (!watch->probe->open)
		return true;
	reader_turn_to_running(&prober->reader, watch->probe, watch->process.pid);
	if (!watch->state && !open_process(prober, watch))
		return false;
	return !watch->state || bear_with(watch, take_readings(prober, watch, times));
}

static void end_watch(struct prober *prober, struct watch *watch)
{
	const struct probed_process *process = &watch->process;
	int64_t cpu_ns = watch->cpu_ns - watch->first_cpu_ns;
	int64_t wall_ns = watch->read_ns - process->exec_ns;
	double cpu_share = cpu_ns < wall_ns ? (double)cpu_ns / wall_ns : 1;

	pthread_mutex_lock(&prober->lock);
	if (!watch->replaced)
		map_remove(&prober->by_pid, process->pid);
	pthread_mutex_unlock(&prober->lock);
	if (watch->failures >= MIN_FAILURES)
		note_error(prober, TAKE_PTR(watch->failure));
	if (watch->probe->read_afterwards) {
		int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

		note_error(prober, watch->probe->read_afterwards(process, cpu_share));
		/* A longer period would not make this any cheaper. */
		prober->counted_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	}
	watch_destroy(watch);
}

static bool is_replaced(struct prober *prober, const struct watch *watch)
{
	pthread_mutex_lock(&prober->lock);

	bool replaced = watch->replaced;

	pthread_mutex_unlock(&prober->lock);
	return replaced;
}

static void run_round(struct prober *prober, struct group *group)
{
	struct round round = {};

	vec_for_each(watch, &group->watches)
		if (!is_replaced(prober, *watch) &&
		    poll_process(prober, *watch, group->pace.pause_ns, &round.work_ns)) {
			group->watches.items[round.processes++] = *watch;
			round.has_readings |= (*watch)->gives_readings;
		} else {
			end_watch(prober, *watch);
		}
	group->watches.count = round.processes;

	int64_t spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	round.cost_ns = spent_ns - TAKE(prober->counted_ns, spent_ns);
	pace_adjust(&group->pace, &round);
}

/* Returns INT64_MAX if the group has no process. */
static int64_t schedule_round(struct group *group, int64_t now_ns)
{
	if (!group->due_ns && (group->watches.count || group->arrivals.count))
		group->due_ns = now_ns + group->pace.pause_ns;
	return group->due_ns ?: INT64_MAX;
}

static void admit_arrivals(struct group *group)
{
	vec_for_each(watch, &group->arrivals)
		vec_push(&group->watches, *watch);
	group->arrivals.count = 0;
}

/* Returns the group whose round is due, or NULL when it is to stop. The lock is held. */
static struct group *await_round(struct prober *prober)
{
	while (!prober->stopping) {
		int64_t now_ns = clock_now_ns();
		int64_t scripts_ns = schedule_round(&prober->scripts, now_ns);
		int64_t due_ns = MIN(scripts_ns, schedule_round(&prober->compilers, now_ns));
		struct timespec deadline = timespec_from_ns(due_ns);

		if (due_ns <= now_ns)
			return due_ns == scripts_ns ? &prober->scripts : &prober->compilers;
		if (due_ns == INT64_MAX)
			pthread_cond_wait(&prober->changed, &prober->lock);
		else
			pthread_cond_timedwait(&prober->changed, &prober->lock, &deadline);
	}
	return NULL;
}

static void end_group(struct prober *prober, struct group *group)
{
	admit_arrivals(group);
	vec_for_each(watch, &group->watches)
		end_watch(prober, *watch);
	vec_deinit(&group->watches);
	vec_deinit(&group->arrivals);
}

static void *run_prober(void *context)
{
	struct prober *prober = context;

	pthread_mutex_lock(&prober->lock);
	for (struct group *group; (group = await_round(prober));) {
		admit_arrivals(group);
		pthread_mutex_unlock(&prober->lock);
		run_round(prober, group);
		pthread_mutex_lock(&prober->lock);
		group->due_ns = 0;
	}
	pthread_mutex_unlock(&prober->lock);
	end_group(prober, &prober->compilers);
	end_group(prober, &prober->scripts);
	return NULL;
}

struct error *prober_create(struct inbox *inbox, struct prober **out)
{
	AUTO_PTR(prober_destroy) struct prober *prober = NEW(struct prober);
	pthread_condattr_t monotonic;

	prober->inbox = inbox;
	prober->compilers.pace = pace_for_compilers();
	prober->scripts.pace = pace_for_scripts();
	pthread_mutex_init(&prober->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&prober->changed, &monotonic);
	TRY(thread_start(&prober->thread, "probe", run_prober, prober));
	inbox_observe_execs(inbox, observe, prober);
	*out = TAKE_PTR(prober);
	return NULL;
}

void prober_destroy(struct prober *prober)
{
	inbox_observe_execs(prober->inbox, NULL, prober);
	pthread_mutex_lock(&prober->lock);
	prober->stopping = true;
	pthread_cond_signal(&prober->changed);
	pthread_mutex_unlock(&prober->lock);
	thread_join(&prober->thread);
	pthread_cond_destroy(&prober->changed);
	pthread_mutex_destroy(&prober->lock);
	map_deinit(&prober->by_pid);
	reader_deinit(&prober->reader);
	free(prober);
}
