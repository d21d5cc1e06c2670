/* Counting the commands that come round again, and looking for any other work. */
#include "tracer/stuck/loop.h"

#include <pthread.h>
#include <xxhash.h>

#include "base/units.h"
#include "tracer/procfs/descriptors.h"
#include "tracer/stuck/output_watch.h"
#include "tracer/wait/command_line.h"

#define MIN_REPEATS 3
#define MAX_NAMED 3

/* Each of the maps starts again when it is this full. */
#define MAX_REMEMBERED 65536

/* What the execs have shown. A command is a hash of its arguments and its directory. */
struct execs {
	struct map last_pids; /* by command, for each that has ever run */
	bool any_new, any_repeated; /* since the last look */

	/* These are since the last sign of other work. */
	struct map repeats; /* by command */
	struct map repeaters; /* the pids that ran one again */
	int64_t most_repeats;
	string_vec first_repeated;
};

struct loop {
	struct inbox *inbox;
	pthread_mutex_t lock; /* of `execs` */
	struct execs execs;

	struct output_watch output;
	struct map offsets; /* in the standard streams of parents, at the last look */
	bool streams_moved; /* between the last look and a pause */
	struct loop_state state;
	int64_t still_intervals; /* since a command was last repeated */
	pid_t runner; /* the deepest process that was seen to reap children; or 0 */
	struct text words;
};

static void forget_repeats(struct execs *execs)
{
	map_clear(&execs->repeats);
	map_clear(&execs->repeaters);
	string_vec_deinit(&execs->first_repeated);
	execs->most_repeats = 0;
}

static union map_value *remember(struct map *map, uint64_t key)
{
	if (map->count >= MAX_REMEMBERED)
		map_clear(map);
	return map_at(map, key);
}

static void count_exec(struct execs *execs, pid_t pid, const struct event_exec *exec)
{
	const char *cwd = exec->cwd ?: "";
	uint64_t command = XXH3_64bits_withSeed(exec->argv_raw, exec->argv_size,
						XXH3_64bits(cwd, strlen(cwd)));
	union map_value *last = remember(&execs->last_pids, command);
	int64_t last_pid = TAKE(last->number, pid);

	execs->any_new |= !last_pid;
	/* One exec may be found running, and be reported as well. */
	if (!last_pid || (last_pid == pid && exec->found_running))
		return;

	int64_t repeats = ++remember(&execs->repeats, command)->number;

	execs->any_repeated = true;
	execs->most_repeats = MAX(execs->most_repeats, repeats);
	remember(&execs->repeaters, pid);
	if (repeats == 1 && execs->first_repeated.count < MAX_NAMED)
		vec_push(&execs->first_repeated,
			 command_line_abridge(exec->argv_raw, exec->argv_size));
}

static void observe(void *context, const struct event *event)
{
	struct loop *loop = context;

	if (event->type != EVENT_EXEC || !event->exec.argv_raw)
		return;
	pthread_mutex_lock(&loop->lock);
	count_exec(&loop->execs, event->pid, &event->exec);
	pthread_mutex_unlock(&loop->lock);
}

struct loop *loop_create(struct inbox *inbox, pid_t root)
{
	struct loop *loop = NEW(struct loop);

	loop->inbox = inbox;
	pthread_mutex_init(&loop->lock, NULL);
	output_watch_init(&loop->output, root);
	inbox_observe_execs(inbox, observe, loop);
	return loop;
}

void loop_destroy(struct loop *loop)
{
	inbox_observe_execs(loop->inbox, NULL, loop);
	string_vec_deinit(&loop->execs.first_repeated);
	map_deinit(&loop->execs.last_pids);
	map_deinit(&loop->execs.repeats);
	map_deinit(&loop->execs.repeaters);
	pthread_mutex_destroy(&loop->lock);
	output_watch_deinit(&loop->output);
	map_deinit(&loop->offsets);
	vec_deinit(&loop->words);
	free(loop);
}

/* A shell gets further in a file that its loop reads line by line, or to which it writes a log. */
static bool any_stream_advanced(struct loop *loop, const struct snapshot *snapshot)
{
	AUTO(map_deinit) struct map before = TAKE(loop->offsets, (struct map){});
	bool advanced = false;

	vec_for_each(process, &snapshot->processes) {
		for (int fd = 0; process->reaped_faults && fd <= STDERR_FILENO; fd++) {
			AUTO_FREE char *path = procfs_descriptor_target(process->pid, fd);
			int64_t offset = path ? procfs_descriptor_offset(process->pid, fd) :
						UNKNOWN;

			if (!known(offset))
				continue;

			uint64_t key = XXH3_64bits_withSeed(path, strlen(path),
							    map_pair(process->pid, fd));
			const union map_value *last = map_find(&before, key);

			advanced |= last && offset > last->number;
			map_at(&loop->offsets, key)->number = offset;
		}
	}
	return advanced;
}

static bool have_streams_moved(struct loop *loop, const struct snapshot *snapshot)
{
	bool output = output_watch_changed(&loop->output, snapshot);

	return any_stream_advanced(loop, snapshot) || output;
}

/* The I/O of a parent includes that of the children that it has reaped, and so says nothing. */
static bool works_beside_loop(const struct execs *execs, const struct finding *finding)
{
	if (finding->signs & (SIGN_STARTED | SIGN_ENDED) ||
	    map_find(&execs->repeaters, finding->process->pid))
		return false;
	return finding->signs & SIGN_MEMORY ||
	       (finding->signs & SIGN_IO && !finding->process->reaped_faults);
}

static void find_runner(struct loop *loop, const struct diagnosis *diagnosis)
{
	const struct process_snapshot *runner = snapshot_find(diagnosis->snapshot, loop->runner);

	vec_for_each(finding, &diagnosis->findings)
		if (finding->signs & SIGN_REAPED &&
		    !map_find(&loop->execs.repeaters, finding->process->pid) &&
		    (!runner || finding->process->depth > runner->depth))
			runner = finding->process;
	loop->runner = runner ? runner->pid : 0;
}

struct loop_state loop_look(struct loop *loop, const struct diagnosis *diagnosis)
{
	const struct snapshot *snapshot = diagnosis->snapshot;
	struct loop_state *state = &loop->state;
	struct execs *execs = &loop->execs;
	bool other_work = have_streams_moved(loop, snapshot);

	other_work |= TAKE(loop->streams_moved, false);
	pthread_mutex_lock(&loop->lock);
	other_work |= TAKE(execs->any_new, false);
	vec_for_each(finding, &diagnosis->findings)
		other_work |= works_beside_loop(execs, finding);

	bool repeated = TAKE(execs->any_repeated, false);

	if (other_work || !state->since_ns) {
		forget_repeats(execs);
		*state = (struct loop_state){ .since_ns = snapshot->time_ns };
		loop->still_intervals = loop->runner = 0;
	} else {
		state->intervals++;
		state->turning = repeated && execs->most_repeats >= MIN_REPEATS;
		if (repeated)
			state->longest_pause = MAX(state->longest_pause, loop->still_intervals);
		loop->still_intervals = repeated ? 0 : loop->still_intervals + 1;
		find_runner(loop, diagnosis);
	}
	pthread_mutex_unlock(&loop->lock);
	return *state;
}

static void describe(struct text *out, const struct execs *execs)
{
	size_t unnamed = execs->repeats.count -
			 MIN(execs->first_repeated.count, execs->repeats.count);

	text_printf(out, "has run the same command%s %s times, with no output: ",
		    plural((int64_t)execs->repeats.count),
		    format_count(execs->most_repeats + 1).text);
	vec_for_each(command, &execs->first_repeated)
		text_printf(out, "%s%s", command == execs->first_repeated.items ? "" : "; ",
			    *command);
	if (unnamed)
		text_printf(out, "; and %zu more", unnamed);
}

void loop_take_over(struct loop *loop, struct diagnosis *diagnosis)
{
	struct finding *runner = diagnosis->findings.items;

	text_truncate(&loop->words, 0);
	pthread_mutex_lock(&loop->lock);
	describe(&loop->words, &loop->execs);
	vec_for_each(finding, &diagnosis->findings) {
		bool in_loop = map_find(&loop->execs.repeaters, finding->process->pid) ||
			       finding->signs & SIGN_STARTED;

		if (finding->process->pid == loop->runner)
			runner = finding;
		/* The loop may be waiting for another process that is stuck. */
		finding->culprit = !in_loop && !finding->waiting && finding->thread &&
				   finding->verdict != VERDICT_PROGRESSING;
		if (in_loop)
			finding->verdict = VERDICT_LOOPING;
	}
	pthread_mutex_unlock(&loop->lock);
	runner->verdict = diagnosis->verdict = VERDICT_LOOPING;
	runner->culprit = diagnosis->likely = true;
	runner->waiting = false;
	diagnosis->chief = runner;
	diagnosis->loop = loop->words.items;
}

void loop_pause(struct loop *loop, const struct snapshot *snapshot)
{
	loop->streams_moved |= have_streams_moved(loop, snapshot);
}

void loop_resume(struct loop *loop, const struct snapshot *snapshot)
{
	have_streams_moved(loop, snapshot);
}
