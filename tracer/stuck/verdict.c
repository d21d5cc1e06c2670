/* The verdict on each process, and on the tree. */
#include "tracer/stuck/verdict.h"

#include "base/units.h"
#include "tracer/stuck/holdup.h"

#define BUSY_PERCENT 10
#define MIN_DATA_GROWTH_BYTES (64 * KIB)
/* Any program touches a few more pages of its stack now and then. */
#define TELLING_STACK_GROWTH_BYTES (16 * KIB)
#define TELLING_INTERVALS 3

/* One process as each snapshot saw it, newest first, for as far back as it existed. */
struct past {
	const struct process_snapshot *seen[VERDICT_HISTORY];
	size_t count;
	int64_t interval_ns;
	bool has_log, log_changed;
};

struct stack_growth {
	int64_t last_bytes;
	size_t streak; /* the intervals in a row, up to the last, in which it grew */
	size_t intervals; /* all in which it did */
	bool recent;
};

static int64_t growth(int64_t before, int64_t after)
{
	return known(before) && known(after) ? MAX(after - before, 0) : 0;
}

static struct stack_growth stack_growth(const struct past *past,
					const struct thread_snapshot *after)
{
	struct stack_growth result = {};

	for (size_t age = 1, measured = 0; age < past->count; age++) {
		const struct thread_snapshot *before = snapshot_find_thread(past->seen[age],
									    after->tid);

		if (!before)
			break;

		/* A look that could not measure the stack does not end a streak. */
		if (!known(before->stack_bytes))
			continue;
		if (!known(after->stack_bytes)) {
			after = before;
			continue;
		}

		int64_t bytes = growth(before->stack_bytes, after->stack_bytes);

		if (++measured == 1)
			result.last_bytes = bytes;
		if (bytes) {
			result.streak += result.streak == measured - 1;
			result.recent |= age <= TELLING_INTERVALS;
			result.intervals++;
		}
		after = before;
	}
	return result;
}

/* Steady growth outweighs other signs of work. Less than that counts only in their absence. */
static bool find_recursion(const struct past *past, bool busy, struct finding *finding)
{
	vec_for_each(thread, &finding->process->threads) {
		struct stack_growth stack = stack_growth(past, thread);
		bool steady = stack.streak >= TELLING_INTERVALS;
		bool suspect = stack.streak > 1 || stack.last_bytes >= TELLING_STACK_GROWTH_BYTES ||
			       (busy && stack.recent && stack.intervals >= TELLING_INTERVALS);

		if (steady || (suspect && !finding->signs)) {
			finding->thread = thread;
			finding->likely = !steady;
			finding->stack_growth_bytes = stack.last_bytes;
			return true;
		}
	}
	return false;
}

static void measure(const struct past *past, struct finding *finding)
{
	const struct process_snapshot *now = past->seen[0], *before = past->seen[1];
	int64_t cpu_ns = growth(before ? before->cpu_ns : 0, now->cpu_ns);

	finding->cpu_percent = 100.0 * (double)cpu_ns / (double)MAX(past->interval_ns, 1);
	if (!before) {
		finding->signs = SIGN_STARTED;
		return;
	}
	finding->io_bytes = growth(before->io_bytes, now->io_bytes);
	finding->data_growth_bytes = growth(before->data_bytes, now->data_bytes);
	if (!now->threads.count)
		finding->signs |= before->threads.count ? SIGN_ENDED : 0;
	else if (!string_equal(before->name, now->name))
		finding->signs |= SIGN_STARTED;
	if (before->reaped_faults != now->reaped_faults)
		finding->signs |= SIGN_REAPED;
	if (finding->io_bytes)
		finding->signs |= SIGN_IO;
	if (finding->data_growth_bytes >= MIN_DATA_GROWTH_BYTES)
		finding->signs |= SIGN_MEMORY;
}

/* On a crowded machine a spinner gets little CPU, but it is runnable at every look. */
static bool find_busy_thread(const struct past *past, struct finding *finding)
{
	bool busy = finding->cpu_percent >= BUSY_PERCENT;
	int64_t most_ns = -1;

	vec_for_each(thread, &finding->process->threads) {
		const struct thread_snapshot *before =
			past->seen[1] ? snapshot_find_thread(past->seen[1], thread->tid) : NULL;
		bool runnable = before && before->state == 'R' && thread->state == 'R';
		int64_t cpu_ns = growth(before ? before->cpu_ns : 0, thread->cpu_ns) + runnable;

		busy |= runnable;
		if (cpu_ns > most_ns) {
			most_ns = cpu_ns;
			finding->thread = thread;
		}
	}
	return busy && finding->thread;
}

static bool waits_for_itself(const struct process_snapshot *process,
			     const struct thread_snapshot *first)
{
	const struct thread_snapshot *thread = first;

	for (size_t steps = 0; thread && steps < process->threads.count; steps++) {
		thread = snapshot_find_thread(process, thread->wait.holder_tid);
		if (thread == first)
			return true;
	}
	return false;
}

static void find_telling_wait(struct finding *finding)
{
	finding->thread = NULL;
	vec_for_each(thread, &finding->process->threads) {
		finding->deadlocked = waits_for_itself(finding->process, thread);
		if (finding->deadlocked || !finding->thread ||
		    thread->wait.kind > finding->thread->wait.kind)
			finding->thread = thread;
		if (finding->deadlocked)
			return;
	}
}

static struct finding judge(const struct past *past)
{
	struct finding finding = { .process = past->seen[0] };

	measure(past, &finding);

	bool busy = find_busy_thread(past, &finding);

	if (!past->log_changed && find_recursion(past, busy, &finding)) {
		finding.verdict = VERDICT_RECURSING;
	} else if (past->has_log ? past->log_changed && (busy || finding.signs) : finding.signs) {
		finding.verdict = VERDICT_PROGRESSING;
		finding.likely = !past->has_log;
	} else if (busy) {
		finding.verdict = VERDICT_SPINNING;
		finding.likely = !past->has_log || finding.signs;
	} else {
		find_telling_wait(&finding);
		finding.verdict = VERDICT_BLOCKED;
		/* A sleep ends by itself, and a process that wakes now and then may be polling. */
		finding.likely = !finding.deadlocked &&
				 (finding.signs || finding.cpu_percent >= 0.5 ||
				  (finding.thread && finding.thread->wait.kind == WAIT_TIMER));
	}
	return finding;
}

static void recall(struct past *past, const struct snapshot *history, size_t count,
		   const struct process_snapshot *process)
{
	memset(past->seen, 0, sizeof(past->seen));
	for (past->count = 0; past->count < MIN(count, VERDICT_HISTORY); past->count++) {
		const struct process_snapshot *seen =
			snapshot_find(&history[count - 1 - past->count], process->pid);

		if (!seen || seen->start_ticks != process->start_ticks)
			break;
		past->seen[past->count] = seen;
	}
}

static const struct finding *best_evidence(const struct diagnosis *diagnosis)
{
	const struct finding *best = diagnosis->findings.items;

	vec_for_each(finding, &diagnosis->findings)
		if ((COMPARE(finding->verdict, best->verdict) ?:
			     COMPARE(finding->cpu_percent, best->cpu_percent)) > 0)
			best = finding;
	return best;
}

struct diagnosis diagnose(const struct snapshot *history, size_t count)
{
	const struct snapshot *now = &history[count - 1], *before = now - 1;
	struct diagnosis diagnosis = {
		.snapshot = now,
		.log_changed = now->log_line && (!string_equal(now->log_line, before->log_line) ||
						 now->log_overflow != before->log_overflow),
	};
	struct past past = {
		.interval_ns = now->time_ns - before->time_ns,
		.has_log = now->has_log,
		.log_changed = diagnosis.log_changed,
	};

	vec_for_each(process, &now->processes) {
		recall(&past, history, count, process);
		vec_push(&diagnosis.findings, judge(&past));
	}
	holdup_mark_waiting(&diagnosis);
	diagnosis.chief = best_evidence(&diagnosis);
	diagnosis.verdict = diagnosis.log_changed ? VERDICT_PROGRESSING : diagnosis.chief->verdict;
	if (diagnosis.verdict == VERDICT_BLOCKED)
		diagnosis.chief = holdup_find_culprits(&diagnosis);
	else if (diagnosis.verdict != VERDICT_PROGRESSING)
		vec_for_each(finding, &diagnosis.findings)
			finding->culprit = finding->verdict != VERDICT_BLOCKED;
	diagnosis.likely = !diagnosis.log_changed && diagnosis.chief->likely;
	return diagnosis;
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	vec_deinit(&diagnosis->findings);
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_BLOCKED] = "blocked",	       [VERDICT_SPINNING] = "spinning",
		[VERDICT_RECURSING] = "recursing",     [VERDICT_LOOPING] = "looping",
		[VERDICT_PROGRESSING] = "progressing",
	};

	return names[verdict];
}
