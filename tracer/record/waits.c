/*
 * From looks at idle processes to rows of wait_causes. A wait begins and ends between two
 * polls, and is taken to fill what the process's CPU time leaves of that interval. It goes on while
 * each look finds the same cause, as in a download, and the CPU time in between is taken from it.
 */
#include "tracer/record/waits.h"

#include "base/clock.h"

/* A process is idle while it uses less than half of a CPU, or than it takes to start. */
#define START_UP_NS (4 * NS_PER_MS)

/* A process that wakes now and then is left alone for this long for each of its threads. */
#define REST_PER_THREAD_NS (10 * NS_PER_MS)

/* One that is idle only for want of a CPU is left alone for longer and longer, unless it stops. */
#define MAX_STARVED_REST_NS NS_PER_S
#define STILL_NS (250 * NS_PER_MS)

#define YOUNG_NS (150 * NS_PER_MS)
#define LONG_STILL_NS NS_PER_S
#define STORE_PERIOD_NS NS_PER_S

struct tracked {
	const struct process *process;
	open_wait_vec open;
	/* When `open` was last known to hold. If it is empty, the earliest start of the next wait.
	 */
	int64_t seen_ns;
	bool stale; /* the last look may no longer be true */
	bool ever_waited;

	/* As of the last poll. The model may learn of a thread late. */
	int64_t polled_ns, cpu_ns, threads;
	int64_t ran_ns; /* the last poll before which it had run */

	int64_t looked_ns;
	int64_t running_since_ns; /* the first of the last looks that all found it running; or 0 */
};

struct waits {
	const struct model *model;
	struct rows *rows;
	struct wait_finder *finder;
	struct map tracked; /* by process id */
	VEC(struct tracked *) due; /* for a look at this poll */
	uint32_t last_row_id;
	int64_t stored_ns; /* when the open waits were last stored */
};

struct waits *waits_create(const struct model *model, struct rows *rows, bool read_memory)
{
	struct waits *waits = NEW(struct waits);

	*waits = (struct waits){ model, rows, wait_finder_create(model, read_memory) };
	return waits;
}

static void tracked_destroy(struct tracked *tracked)
{
	vec_for_each(wait, &tracked->open)
		found_cause_deinit(&wait->cause);
	vec_deinit(&tracked->open);
	free(tracked);
}

void waits_destroy(struct waits *waits)
{
	map_for_each(slot, &waits->tracked)
		tracked_destroy(slot->value.pointer);
	map_deinit(&waits->tracked);
	vec_deinit(&waits->due);
	wait_finder_destroy(waits->finder);
	free(waits);
}

/* The holder may have been too young for the model when the wait was first seen. */
static void find_holder(const struct waits *waits, struct open_wait *wait)
{
	const struct process *holder = map_get(&waits->model->by_pid, wait->cause.holder_pid);

	if (holder && !wait->holder_id)
		wait->holder_id = holder->id;
}

static void store(struct waits *waits, const struct process *process, struct open_wait *wait,
		  int64_t end_ns)
{
	struct rows *rows = waits->rows;
	int64_t start_ns = MAX(rows_time(rows, wait->start_ns), 0);
	int64_t wait_ns = rows_time(rows, MIN(end_ns, known_or(process->end_ns, end_ns))) -
			  start_ns - wait->used_ns;

	if (wait_ns <= 0)
		return;
	find_holder(waits, wait);
	wait->row_id = wait->row_id ?: ++waits->last_row_id;
	writer_put_wait_cause(
		rows->writer,
		&(struct wait_cause_row){
			wait->row_id, process->id, wait->thread_id, start_ns, wait_ns,
			wait->cause.kind, writer_string(rows->writer, wait->cause.object),
			wait->cause.holder_pid,
			writer_string(rows->writer, wait->cause.holder_name), wait->holder_id });
}

/* Any process may be caught in a brief wait. One glimpse is worth a row only if it has a name. */
static bool is_worth_storing(const struct tracked *tracked, const struct open_wait *wait)
{
	return tracked->seen_ns > wait->found_ns || wait->cause.object ||
	       wait->cause.kind == CAUSE_SLEEP;
}

static void end_waits(struct waits *waits, struct tracked *tracked, int64_t end_ns)
{
	vec_for_each(wait, &tracked->open) {
		if (is_worth_storing(tracked, wait))
			store(waits, tracked->process, wait, MAX(end_ns, tracked->seen_ns));
		found_cause_deinit(&wait->cause);
	}
	tracked->open.count = 0;
}

static struct tracked *track(struct waits *waits, const struct process *process)
{
	union map_value *slot = map_at(&waits->tracked, process->id);
	int64_t start_ns = MAX(process->start_ns, waits->rows->start_ns);
	struct tracked first = { .process = process,
				 .seen_ns = start_ns,
				 .stale = true,
				 .polled_ns = start_ns,
				 .cpu_ns = known_or(process->baseline.cpu_ns, 0),
				 .ran_ns = start_ns };

	if (!slot->pointer)
		slot->pointer = xmemdup(&first, sizeof(first));
	return slot->pointer;
}

/* The model may lag, and so have offered a child that had already made way for the next. */
static bool is_in_doubt(const struct waits *waits, const struct open_wait *wait, int64_t now_ns)
{
	if (wait->cause.kind == CAUSE_CHILD && wait->cause.holder_pid)
		return !model_live_process(waits->model, wait->cause.holder_pid);
	return wait->recheck_ns <= now_ns;
}

static bool has_rested(const struct tracked *tracked, int64_t now_ns)
{
	int64_t rest_ns = now_ns - tracked->looked_ns;

	if (!tracked->running_since_ns)
		return rest_ns >= (int64_t)tracked->process->live_threads * REST_PER_THREAD_NS;
	return rest_ns >= MIN(2 * (tracked->looked_ns - tracked->running_since_ns),
			      MAX_STARVED_REST_NS) ||
	       MIN(rest_ns, now_ns - tracked->ran_ns) >= STILL_NS;
}

void waits_note_cpu(struct waits *waits, const struct process *process, int64_t cpu_ns,
		    int64_t now_ns)
{
	struct tracked *tracked = track(waits, process);
	int64_t from_ns = TAKE(tracked->polled_ns, now_ns);
	int64_t used_ns = cpu_ns - TAKE(tracked->cpu_ns, cpu_ns);
	bool busy = used_ns >= MAX((now_ns - from_ns) / 2, START_UP_NS);

	if (used_ns) {
		tracked->stale = true;
		tracked->ran_ns = now_ns;
	}
	if (busy && tracked->open.count) {
		end_waits(waits, tracked, MAX(now_ns - used_ns, from_ns));
		tracked->seen_ns = now_ns;
	} else if (used_ns && !tracked->open.count) {
		tracked->seen_ns = MIN(from_ns + used_ns, now_ns);
	} else if (!tracked->stale) {
		tracked->seen_ns = now_ns;
	}
	tracked->stale |= TAKE(tracked->threads, process->all_threads) != process->all_threads;
	vec_for_each(wait, &tracked->open) {
		wait->used_ns += used_ns;
		tracked->stale |= is_in_doubt(waits, wait, now_ns);
	}
	if (tracked->stale && !busy && has_rested(tracked, now_ns))
		vec_push(&waits->due, tracked);
}

static void look(struct waits *waits, struct tracked *tracked, int64_t now_ns)
{
	const struct process *process = tracked->process;
	bool was_waiting = tracked->open.count;
	AUTO_VEC open_wait_vec open = {};
	enum sighting_state state = wait_finder_look(waits->finder, process,
						     now_ns - tracked->ran_ns >= LONG_STILL_NS,
						     &tracked->open, &open);

	/* Its waits end with it, at a time that is yet to be reported. */
	if (state == SIGHTING_GONE)
		return;
	tracked->looked_ns = now_ns;
	tracked->running_since_ns = state == SIGHTING_RUNNING ?
					    tracked->running_since_ns ?: now_ns :
					    0;
	/* It may only have woken for a moment, or to die of a signal. */
	if (was_waiting && tracked->running_since_ns == now_ns)
		return;

	/* What has changed since the last look is taken to have changed halfway. */
	int64_t change_ns = tracked->seen_ns + (was_waiting ? (now_ns - tracked->seen_ns) / 2 : 0);

	end_waits(waits, tracked, change_ns);
	tracked->stale = state == SIGHTING_RUNNING;
	vec_for_each(wait, &open) {
		wait->start_ns = known_or(wait->start_ns, change_ns);
		tracked->stale |= wait->incomplete;
		tracked->ever_waited = true;
		find_holder(waits, wait);
		vec_push(&tracked->open, *wait);
	}
	tracked->seen_ns = now_ns;
}

/* Most shells and compiler drivers are gone by the next poll, and are not worth a look. */
static bool is_young_parent(const struct waits *waits, const struct process *process,
			    int64_t now_ns)
{
	return process->start_ns > now_ns - YOUNG_NS &&
	       wait_finder_is_parent(waits->finder, process);
}

/* The newest come first, since those are the ones that their ancestors wait for. */
static void look_at_due(struct waits *waits, int64_t now_ns, bool at_any_cost)
{
	wait_finder_begin(waits->finder, now_ns);
	while (waits->due.count) {
		struct tracked *tracked = vec_pop(&waits->due);

		if (!is_young_parent(waits, tracked->process, now_ns) &&
		    (at_any_cost || wait_finder_may_look(waits->finder)))
			look(waits, tracked, now_ns);
	}
	wait_finder_end(waits->finder);
}

/* For a recording that is read while it grows, or is never finished. */
static void store_open_waits(struct waits *waits)
{
	map_for_each(slot, &waits->tracked) {
		struct tracked *tracked = slot->value.pointer;

		vec_for_each(wait, &tracked->open)
			if (wait->cause.kind != CAUSE_CHILD && is_worth_storing(tracked, wait))
				store(waits, tracked->process, wait, tracked->seen_ns);
	}
}

void waits_look(struct waits *waits, int64_t now_ns)
{
	if (waits->due.count)
		look_at_due(waits, now_ns, false);
	if (now_ns - waits->stored_ns >= STORE_PERIOD_NS) {
		store_open_waits(waits);
		waits->stored_ns = now_ns;
	}
}

void waits_look_at_all(struct waits *waits, int64_t now_ns)
{
	vec_for_each(process, &waits->model->processes)
		if ((*process)->live_threads && !waits_of(waits, *process))
			vec_push(&waits->due, track(waits, *process));
	look_at_due(waits, now_ns, true);
	store_open_waits(waits);
}

const struct open_wait *waits_of(const struct waits *waits, const struct process *process)
{
	const struct tracked *tracked = map_get(&waits->tracked, process->id);

	return tracked && tracked->open.count ? tracked->open.items : NULL;
}

/* A script that polls runs sleep(1) too briefly to be seen, but we know what it waits for. */
void waits_forget_thread(struct waits *waits, const struct thread *thread)
{
	const struct process *process = thread->process;
	const struct exec *exec = process->execs.count ? vec_last(&process->execs) : NULL;

	if (!exec || !string_equal(exec->tool, "sleep") || thread->current_tid != process->pid ||
	    !known(process->end_ns))
		return;

	const struct tracked *tracked = map_get(&waits->tracked, process->id);
	int64_t awake_ns = known_or(process->usage.cpu_ns, 0) + MAX(process->held_ns, 0) +
			   known_or(thread_totals(thread).queued_ns, 0);
	struct open_wait wait = {
		.thread_id = thread->id,
		.cause.kind = CAUSE_SLEEP,
		.start_ns = MAX(MAX(process->start_ns, waits->rows->start_ns) + awake_ns,
				exec->start_ns),
	};

	if (!(tracked && tracked->ever_waited) && process->end_ns - wait.start_ns >= START_UP_NS)
		store(waits, process, &wait, process->end_ns);
}

void waits_forget_process(struct waits *waits, const struct process *process)
{
	struct tracked *tracked = map_remove(&waits->tracked, process->id).pointer;

	if (!tracked)
		return;

	int64_t used_ns = MAX(known_or(process->usage.cpu_ns, 0) - tracked->cpu_ns, 0);

	end_waits(waits, tracked, known_or(process->end_ns, waits->rows->end_ns) - used_ns);
	tracked_destroy(tracked);
}
