/*
 * From looks at idle processes to stretches of waiting. A stretch begins and ends between two
 * polls, and is taken to fill what the process's CPU time leaves of that interval.
 */
#include "tracer/record/waits.h"

#include "base/clock.h"

/* A process is idle while it uses less than this part of a CPU, or than it takes to start. */
#define IDLE_PART 10
#define START_UP_NS (4 * NS_PER_MS)

/* Looks may take this part of a CPU, and may save up so much for a burst. */
#define BUDGET_PART 400
#define MAX_SAVED_NS (50 * NS_PER_MS)

/* A process that wakes now and then is left alone for one poll for each so many of its threads. */
#define THREADS_PER_POLL 8
#define MAX_THREADS 256

/* One that was idle only for want of a CPU is left alone for this many polls. */
#define STARVED_POLLS 3

#define YOUNG_NS (150 * NS_PER_MS)
#define LONG_STILL_NS NS_PER_S
#define STORE_PERIOD_NS NS_PER_S

typedef VEC(struct open_wait) open_wait_vec;

struct tracked {
	const struct process *process;
	int64_t polled_ns, cpu_ns; /* the last poll, and the process's CPU time by then */
	int64_t ran_ns; /* the last poll before which it had run */
	int64_t seen_ns; /* when `open` was last known to hold; if it is empty, when a wait may
			    begin */
	bool stale; /* it has run since the last look, or was not found waiting then */
	bool woke; /* the last look found it running, and left its waits open */
	unsigned int polls_to_skip;
	open_wait_vec open;
};

struct waits {
	const struct model *model;
	struct rows *rows;
	bool read_memory;
	struct map tracked; /* by process id */
	VEC(struct tracked *) due; /* for a look at this poll */
	uint32_t last_row_id;
	int64_t saved_ns, saved_until_ns; /* the budget, and up to when it has been credited */
	int64_t stored_ns; /* when the open waits were last stored */
};

/* What the looks of one poll share. */
struct round {
	struct waits *waits;
	int64_t now_ns;
	struct map last_child, child_count; /* of the live ones, by process id */
	struct peers peers;
};

struct waits *waits_create(const struct model *model, struct rows *rows, bool read_memory)
{
	struct waits *waits = NEW(struct waits);

	*waits = (struct waits){ model, rows, read_memory, .saved_ns = MAX_SAVED_NS };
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
			  start_ns;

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

static void end_waits(struct waits *waits, struct tracked *tracked, int64_t end_ns)
{
	vec_for_each(wait, &tracked->open) {
		store(waits, tracked->process, wait, MAX(end_ns, tracked->seen_ns));
		found_cause_deinit(&wait->cause);
	}
	tracked->open.count = 0;
}

static struct tracked *track(struct waits *waits, const struct process *process)
{
	union map_value *slot = map_at(&waits->tracked, process->id);
	int64_t start_ns = MAX(process->start_ns, waits->rows->start_ns);

	if (!slot->pointer)
		slot->pointer = xmemdup(&(struct tracked){ process, start_ns,
							   known_or(process->baseline.cpu_ns, 0),
							   start_ns, start_ns, .stale = true },
					sizeof(struct tracked));
	return slot->pointer;
}

void waits_note_cpu(struct waits *waits, const struct process *process, int64_t cpu_ns,
		    int64_t now_ns)
{
	struct tracked *tracked = track(waits, process);
	int64_t from_ns = TAKE(tracked->polled_ns, now_ns);
	int64_t used_ns = cpu_ns - TAKE(tracked->cpu_ns, cpu_ns);
	bool busy = used_ns >= MAX((now_ns - from_ns) / IDLE_PART, START_UP_NS);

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
	if (tracked->polls_to_skip)
		tracked->polls_to_skip--;
	else if (tracked->stale && !busy)
		vec_push(&waits->due, tracked);
}

static void round_init(struct round *round, struct waits *waits, int64_t now_ns)
{
	*round = (struct round){ waits, now_ns };
	vec_for_each(process, &waits->model->processes) {
		if (!(*process)->live_threads)
			continue;
		map_at(&round->last_child, (*process)->parent_id)->pointer = *process;
		map_at(&round->child_count, (*process)->parent_id)->number++;
	}
}

static void round_deinit(struct round *round)
{
	map_deinit(&round->last_child);
	map_deinit(&round->child_count);
	peers_deinit(&round->peers);
}

static const struct process *only_child(const struct round *round, const struct process *parent)
{
	const union map_value *count = map_find(&round->child_count, parent->id);

	return count && count->number == 1 ? map_get(&round->last_child, parent->id) : NULL;
}

/*
 * How much a kind of wait says of why the process stands still. Of its threads' waits, only those
 * of the highest rank are kept: the others are idle helpers.
 */
static int rank(enum cause_kind kind)
{
	static const int ranks[CAUSE_KIND_COUNT] = {
		[CAUSE_SLEEP] = 1, [CAUSE_PIPE] = 1, [CAUSE_CHILD] = 2,	   [CAUSE_SOCKET] = 3,
		[CAUSE_LOCK] = 3,  [CAUSE_DISK] = 3, [CAUSE_TERMINAL] = 3,
	};

	return ranks[kind];
}

static int compare_ranks(const void *a, const void *b)
{
	const struct sighting *left = a, *right = b;

	return COMPARE(rank(right->kind), rank(left->kind)) ?:
		       COMPARE(left->waiter.tid, right->waiter.tid);
}

/* Returns the process's state: it is running if any thread is, and gone if all are. */
static enum sighting_state sight_threads(const struct round *round, const struct tracked *tracked,
					 sighting_vec *blocked)
{
	const struct process *process = tracked->process;
	struct waiter waiter = {
		.pid = process->pid,
		.has_children = map_find(&round->child_count, process->id),
		.read_memory = round->waits->read_memory,
		.long_still = round->now_ns - tracked->ran_ns >= LONG_STILL_NS,
	};

	vec_for_each(thread, &process->threads) {
		if (known((*thread)->end_ns) || blocked->count == MAX_THREADS)
			continue;
		waiter.tid = (*thread)->current_tid;

		struct sighting sighting = sighting_take(&waiter);

		if (sighting.state == SIGHTING_BLOCKED)
			vec_push(blocked, sighting);
		else
			sighting_deinit(&sighting);
		if (sighting.state == SIGHTING_RUNNING)
			return SIGHTING_RUNNING;
	}
	return blocked->count ? SIGHTING_BLOCKED : SIGHTING_GONE;
}

static const struct process *awaited_child(const struct round *round, const struct process *parent,
					   const struct sighting *sighting)
{
	if (sighting->kind != CAUSE_CHILD)
		return NULL;
	return model_live_process(round->waits->model, sighting->call.child) ?:
		       only_child(round, parent);
}

/* Adds the sighting's wait to `seen`. If that is open already, it is moved there. */
static void add_sighting(struct round *round, struct tracked *tracked,
			 const struct sighting *sighting, open_wait_vec *seen)
{
	const struct process *child = awaited_child(round, tracked->process, sighting);
	const struct thread *thread = map_get(&round->waits->model->by_tid, sighting->waiter.tid);
	struct open_wait wait = { .thread_id = thread ? thread->id : 0,
				  .key = sighting_key(sighting) + (child ? child->id : 0),
				  .start_ns = tracked->seen_ns };

	vec_for_each(other, seen)
		if (other->key == wait.key)
			return;
	vec_for_each(open, &tracked->open) {
		if (open->key == wait.key) {
			vec_push(seen, *open);
			*open = vec_pop(&tracked->open);
			return;
		}
	}
	wait.cause = cause_identify(sighting, &round->peers);
	if (child)
		found_cause_set_holder(&wait.cause, child->pid,
				       process_exec(child) ? process_exec(child)->tool : NULL);
	find_holder(round->waits, &wait);
	vec_push(seen, wait);
}

static open_wait_vec identify_waits(struct round *round, struct tracked *tracked,
				    sighting_vec *blocked)
{
	open_wait_vec seen = {}, kept = {};
	int best = 0;

	vec_sort(blocked, compare_ranks);
	vec_for_each(sighting, blocked) {
		if (rank(sighting->kind) < best)
			break;
		add_sighting(round, tracked, sighting, &seen);
		best = MAX(best, rank(vec_last(&seen).cause.kind));
	}
	/* Of waits that say nothing, one is enough. The rest are to end with those no longer seen.
	 */
	vec_for_each(wait, &seen) {
		if (rank(wait->cause.kind) == best && (best || !kept.count))
			vec_push(&kept, *wait);
		else
			vec_push(&tracked->open, *wait);
	}
	vec_deinit(&seen);
	return kept;
}

static void look(struct round *round, struct tracked *tracked)
{
	AUTO(sightings_deinit) sighting_vec blocked = {};
	enum sighting_state state = sight_threads(round, tracked, &blocked);
	open_wait_vec open = {};

	/* Its waits end with it, at a time that is yet to be reported. */
	if (state == SIGHTING_GONE)
		return;
	/* It may only have woken for a moment, or to die of a signal. */
	if (state == SIGHTING_RUNNING && tracked->open.count && !TAKE(tracked->woke, true))
		return;
	tracked->woke = false;
	/* What has changed since the last look is taken to have changed halfway. */
	if (tracked->open.count)
		tracked->seen_ns += (round->now_ns - tracked->seen_ns) / 2;
	if (state == SIGHTING_BLOCKED) {
		open = identify_waits(round, tracked, &blocked);
		tracked->polls_to_skip = (unsigned int)(blocked.count / THREADS_PER_POLL);
	} else if (!tracked->open.count) {
		tracked->polls_to_skip = STARVED_POLLS;
	}
	end_waits(round->waits, tracked, tracked->seen_ns);
	vec_deinit(&tracked->open);
	tracked->open = open;
	tracked->stale = state != SIGHTING_BLOCKED;
	tracked->seen_ns = round->now_ns;
}

/* Most shells and compiler drivers are gone by the next poll, and are not worth a look. */
static bool is_young_parent(const struct round *round, const struct process *process)
{
	return process->start_ns > round->now_ns - YOUNG_NS &&
	       map_find(&round->child_count, process->id);
}

static void look_at_due(struct waits *waits, int64_t now_ns)
{
	int64_t cpu_before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	AUTO(round_deinit) struct round round;

	round_init(&round, waits, now_ns);
	vec_for_each(tracked, &waits->due)
		if (!is_young_parent(&round, (*tracked)->process))
			look(&round, *tracked);
	waits->saved_ns -= clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
}

/* For a recording that is read while it grows, or is never finished. */
static void store_open_waits(struct waits *waits)
{
	map_for_each(slot, &waits->tracked) {
		struct tracked *tracked = slot->value.pointer;

		vec_for_each(wait, &tracked->open)
			if (wait->cause.kind != CAUSE_CHILD)
				store(waits, tracked->process, wait, tracked->seen_ns);
	}
}

void waits_look(struct waits *waits, int64_t now_ns)
{
	int64_t earned_ns = (now_ns - TAKE(waits->saved_until_ns, now_ns)) / BUDGET_PART;

	waits->saved_ns = MIN(waits->saved_ns + earned_ns, MAX_SAVED_NS);
	if (waits->due.count && waits->saved_ns > 0)
		look_at_due(waits, now_ns);
	waits->due.count = 0;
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
	look_at_due(waits, now_ns);
	waits->due.count = 0;
	store_open_waits(waits);
}

const struct open_wait *waits_of(const struct waits *waits, const struct process *process)
{
	const struct tracked *tracked = map_get(&waits->tracked, process->id);

	return tracked && tracked->open.count ? tracked->open.items : NULL;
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
