/* Looking at the threads of an idle process, and choosing the waits that explain it. */
#include "tracer/record/wait_finder.h"

#include "base/clock.h"

#define MAX_THREADS 256
#define LOOKS_PER_CHARGE 16

/* A lock is checked again and again, since it passes from hand to hand, and other waits once. */
#define RECHECK_NS NS_PER_S
#define MAX_RECHECK_NS (10 * NS_PER_S)

/* CPU time that is earned as time passes, and may be overdrawn once. */
struct allowance {
	int64_t part; /* it earns one part in this many of a CPU */
	int64_t max_ns;
	int64_t left_ns;
};

/* Apart, so that one dear search does not leave the quick looks without any. */
static const struct allowance looks_allowance = { 400, 200 * NS_PER_MS };
static const struct allowance searches_allowance = { 200, 400 * NS_PER_MS };

struct wait_finder {
	const struct model *model;
	bool read_memory;
	struct allowance looks, searches;
	int64_t now_ns; /* of the last beginning */

	/* These last from a beginning to its end. */
	int64_t cpu_mark_ns; /* the thread's CPU time up to which an allowance has been charged */
	unsigned int looks_made;
	struct map last_child, child_count; /* of the live ones, by process id */
	struct peers peers;
};

struct wait_finder *wait_finder_create(const struct model *model, bool read_memory)
{
	struct wait_finder *finder = NEW(struct wait_finder);

	*finder = (struct wait_finder){ model, read_memory, looks_allowance, searches_allowance };
	finder->looks.left_ns = finder->looks.max_ns;
	finder->searches.left_ns = finder->searches.max_ns;
	return finder;
}

void wait_finder_destroy(struct wait_finder *finder)
{
	map_deinit(&finder->last_child);
	map_deinit(&finder->child_count);
	free(finder);
}

static void credit(struct allowance *allowance, int64_t passed_ns)
{
	allowance->left_ns = MIN(allowance->left_ns + passed_ns / allowance->part,
				 allowance->max_ns);
}

static void charge(struct wait_finder *finder, struct allowance *allowance)
{
	int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	allowance->left_ns -= cpu_ns - TAKE(finder->cpu_mark_ns, cpu_ns);
}

void wait_finder_begin(struct wait_finder *finder, int64_t now_ns)
{
	int64_t passed_ns = now_ns - TAKE(finder->now_ns, now_ns);

	credit(&finder->looks, passed_ns);
	credit(&finder->searches, passed_ns);
	finder->cpu_mark_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	vec_for_each(process, &finder->model->processes) {
		if (!(*process)->live_threads)
			continue;
		map_at(&finder->last_child, (*process)->parent_id)->pointer = *process;
		map_at(&finder->child_count, (*process)->parent_id)->number++;
	}
	finder->looks_made = 0;
}

bool wait_finder_may_look(struct wait_finder *finder)
{
	if (finder->looks.left_ns > 0 && !(++finder->looks_made % LOOKS_PER_CHARGE))
		charge(finder, &finder->looks);
	return finder->looks.left_ns > 0;
}

void wait_finder_end(struct wait_finder *finder)
{
	map_clear(&finder->last_child);
	map_clear(&finder->child_count);
	peers_deinit(&finder->peers);
	finder->peers = (struct peers){};
	charge(finder, &finder->looks);
}

bool wait_finder_is_parent(const struct wait_finder *finder, const struct process *process)
{
	return map_find(&finder->child_count, process->id);
}

/* Returns the process's state: it is running if any thread is, and gone if all are. */
static enum sighting_state sight_threads(const struct wait_finder *finder,
					 const struct process *process, bool long_still,
					 sighting_vec *blocked)
{
	struct waiter waiter = { .pid = process->pid,
				 .has_children = wait_finder_is_parent(finder, process),
				 .read_memory = finder->read_memory,
				 .long_still = long_still };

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

/* How much a kind of wait says of why a process stands still. Threads of a lower rank only idle. */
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

static const struct process *awaited_child(const struct wait_finder *finder,
					   const struct process *parent,
					   const struct sighting *sighting)
{
	const union map_value *count = map_find(&finder->child_count, parent->id);

	if (sighting->kind != CAUSE_CHILD)
		return NULL;
	if (count && count->number == 1)
		return map_get(&finder->last_child, parent->id);
	return model_live_process(finder->model, sighting->call.child);
}

/* The dearest searches leave half of the allowance to the others. */
static void search_further(struct wait_finder *finder, const struct sighting *sighting,
			   struct open_wait *wait)
{
	const struct allowance *searches = &finder->searches;
	enum reach reach = searches->left_ns > searches->max_ns / 2 ? REACH_ALL : REACH_SOCKETS;

	if (searches->left_ns <= 0 || reach < wait->cause.needed)
		return;
	charge(finder, &finder->looks);
	found_cause_deinit(&wait->cause);
	wait->cause = cause_identify(sighting, &finder->peers, reach);
	wait->incomplete = wait->cause.needed > reach;
	charge(finder, &finder->searches);
}

static struct open_wait *find_by_key(const open_wait_vec *waits, uint64_t key)
{
	vec_for_each(wait, waits)
		if (wait->key == key)
			return wait;
	return NULL;
}

/* The tables of procfs change while they are read, and a pipe's holder may not have begun yet. */
static bool deserves_recheck(const struct sighting *sighting, const struct found_cause *cause)
{
	if (cause->kind == CAUSE_SOCKET)
		return !cause->object;
	return sighting->descriptors.count && cause->kind != CAUSE_CHILD;
}

static struct open_wait open_wait(struct wait_finder *finder, const struct sighting *sighting,
				  const struct process *child, uint64_t key)
{
	const struct thread *thread = map_get(&finder->model->by_tid, sighting->waiter.tid);
	const struct exec *exec = child ? process_exec(child) : NULL;
	struct found_cause cause = cause_identify(sighting, &finder->peers, REACH_FAMILY);
	struct open_wait wait = { .thread_id = thread ? thread->id : 0,
				  .key = key,
				  .cause = cause,
				  .incomplete = cause.needed > REACH_FAMILY,
				  .start_ns = UNKNOWN,
				  .found_ns = finder->now_ns,
				  .recheck_ns = INT64_MAX };

	if (child)
		found_cause_set_holder(&wait.cause, child->pid, exec ? exec->tool : NULL);
	if (wait.incomplete)
		search_further(finder, sighting, &wait);
	if (deserves_recheck(sighting, &wait.cause))
		wait.recheck_ns = finder->now_ns + RECHECK_NS;
	return wait;
}

/* Takes over `fresh`, unless it is a new wait because the lock has another holder. */
static bool renew(const struct wait_finder *finder, struct open_wait *wait, struct open_wait *fresh)
{
	bool lock = wait->cause.kind == CAUSE_LOCK;
	pid_t before = wait->cause.holder_pid, now = fresh->cause.holder_pid;
	int64_t pause_ns = MIN(MAX((finder->now_ns - wait->start_ns) / 4, RECHECK_NS),
			       MAX_RECHECK_NS);

	if (lock && before && now && before != now)
		return false;
	wait->recheck_ns = lock ? finder->now_ns + pause_ns : INT64_MAX;
	if (now || (!before && !fresh->incomplete)) {
		fresh->cause = TAKE(wait->cause, fresh->cause);
		wait->holder_id = before == now ? wait->holder_id : 0;
		wait->incomplete = false;
	}
	found_cause_deinit(&fresh->cause);
	return true;
}

/* A thread that wakes again and again on a crowded machine waits for a CPU each time. */
static void count_queued_time(struct open_wait *wait, const struct sighting *sighting)
{
	struct proc_schedule schedule;

	if (wait->cause.kind == CAUSE_CHILD || !procfs_schedule(sighting->waiter.tid, &schedule))
		return;
	if (wait->tid == sighting->waiter.tid)
		wait->used_ns += MAX(schedule.queued_ns - wait->queued_ns, 0);
	wait->queued_ns = schedule.queued_ns;
	wait->tid = sighting->waiter.tid;
}

static void add_wait(struct wait_finder *finder, const struct process *process,
		     const struct sighting *sighting, open_wait_vec *before, open_wait_vec *now)
{
	const struct process *child = awaited_child(finder, process, sighting);
	uint64_t key = sighting_key(sighting) + (child ? child->id : 0);
	struct open_wait *wait = find_by_key(before, key);

	if (find_by_key(now, key))
		return;
	if (!wait || wait->recheck_ns <= finder->now_ns) {
		struct open_wait fresh = open_wait(finder, sighting, child, key);

		if (!wait || !renew(finder, wait, &fresh)) {
			count_queued_time(&fresh, sighting);
			vec_push(now, fresh);
			return;
		}
	} else if (wait->incomplete) {
		search_further(finder, sighting, wait);
	}
	count_queued_time(wait, sighting);
	vec_push(now, *wait);
	*wait = vec_pop(before);
}

enum sighting_state wait_finder_look(struct wait_finder *finder, const struct process *process,
				     bool long_still, open_wait_vec *before, open_wait_vec *now)
{
	AUTO(sightings_deinit) sighting_vec blocked = {};
	AUTO_VEC open_wait_vec found = {};
	enum sighting_state state = sight_threads(finder, process, long_still, &blocked);
	int best = 0;

	if (state != SIGHTING_BLOCKED)
		return state;
	vec_sort(&blocked, compare_ranks);
	vec_for_each(sighting, &blocked) {
		if (rank(sighting->kind) < best)
			break;
		add_wait(finder, process, sighting, before, &found);
		best = MAX(best, rank(vec_last(&found).cause.kind));
	}
	/* Of waits that say nothing, one is enough. */
	vec_for_each(wait, &found) {
		if (rank(wait->cause.kind) == best && (best || !now->count))
			vec_push(now, *wait);
		else if (known(wait->start_ns))
			vec_push(before, *wait);
		else
			found_cause_deinit(&wait->cause);
	}
	return state;
}
