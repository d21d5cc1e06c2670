/* Advice of the kind `idle`: the critical path sleeps, or waits for something outside the build. */
#include "analyze/advice/checks.h"
#include "analyze/waits/waits.h"

#define MIN_SHARE 0.15
#define MIN_TOTAL_NS (250 * NS_PER_MS)
/* Shorter waits are the ordinary cost of starting a process. */
#define MIN_WAIT_NS (40 * NS_PER_MS)
/* `sleep` does nothing else, and a loop may run it many times. */
#define MIN_SLEEP_NS (8 * NS_PER_MS)
/* The recorder cannot time every moment that it holds a process, so a wait must dwarf those. */
#define HELD_MARGIN 4
#define MAX_CAUSES 3

struct waits {
	int64_t margin_ns; /* by which a wait must pass its minimum */
	bool held_unknown; /* ptrace stopped the processes, and the recording does not say how long
			    */
	double total_ns;
	int64_t longest_ns;
	uint32_t count, longest_id;
	bool *counted; /* by process id: the steps and drivers whose waits these are */
};

static struct waits waits_init(const struct review *review)
{
	int64_t held_ns = UNKNOWN;

	forest_for_each(process, review->forest)
		held_ns = known_sum(held_ns, process->held_ns);
	return (struct waits){
		MAX(held_ns, 0) / MAX(review->forest->process_count, 1) * HELD_MARGIN,
		!known(held_ns) && string_equal(review->steps->scope->run->capture, "ptrace"),
	};
}

static bool is_sleep(const struct steps *steps, uint32_t id)
{
	return string_equal(steps_tool(steps, id), "sleep");
}

static void add_wait(struct waits *waits, const struct steps *steps, uint32_t id, int64_t ns,
		     int64_t cpu_ns)
{
	const struct process_row *process = &steps->forest->processes[id];
	/* Without its whole time in the run queue, a starved process looks like a sleeping one. */
	bool sure = (known(process->queued_ns) && known(process->end_ns)) || cpu_ns < ns / 20;
	/* At each stop, the recorder waits for a CPU about as long as the process does after it. */
	int64_t unseen_ns = waits->held_unknown ? steps->places[id].delayed_ns : 0;
	int64_t min_ns = id && is_sleep(steps, id) ? MIN_SLEEP_NS : MIN_WAIT_NS;

	if (!id || !steps->places[id].selected || !sure ||
	    ns - cpu_ns < MAX(min_ns + waits->margin_ns + unseen_ns, cpu_ns))
		return;
	waits->total_ns += ns - cpu_ns;
	waits->count++;
	waits->counted[id] = true;
	if (ns - cpu_ns > waits->longest_ns) {
		waits->longest_ns = ns - cpu_ns;
		waits->longest_id = id;
	}
}

static const char *const remedies[CAUSE_KIND_COUNT] = {
	[CAUSE_OTHER] =
		"Look for a sleep, a lock or a server. --off-cpu records where threads block.",
	[CAUSE_SLEEP] = "Wait for the event itself, or sleep for less.",
	[CAUSE_PIPE] = "Find out what keeps the other end of the pipe.",
	[CAUSE_SOCKET] =
		"Cache what is fetched, fetch it while other steps run, or speed up the server.",
	[CAUSE_LOCK] =
		"Give each job a file or directory of its own, or hold the lock for less time.",
	[CAUSE_DISK] = "Move the files to a faster disk or to tmpfs, or sync them less often.",
	[CAUSE_TERMINAL] = "Give the command its answer in advance, or send its output to a file.",
};

/* A wait for another process of the build says less than what that one waited for. */
static bool is_passed_on(const struct wait_total *total)
{
	return total->cause.kind == CAUSE_PIPE && total->holder_id;
}

/* NULL unless the causes that were seen explain a fair part of the time. */
static const struct wait_total *main_cause(const wait_total_vec *totals, int64_t idle_ns)
{
	const struct wait_total *best = NULL;
	int64_t explained_ns = 0;

	vec_for_each(total, totals) {
		explained_ns += MIN(total->wall_ns, idle_ns - explained_ns);
		if (!best || (is_passed_on(best) && !is_passed_on(total) &&
			      total->wall_ns >= best->wall_ns / 2))
			best = total;
	}
	return explained_ns >= idle_ns / 4 ? best : NULL;
}

static char *describe_idleness(const struct review *review, uint32_t id,
			       const struct wait_total *cause)
{
	AUTO_FREE char *name = steps_name(review->steps, id);
	AUTO_FREE char *origin = review_origin(review, id);
	struct text text = {};

	text_printf(&text, "The build waits without using a CPU, longest in %s", name);
	if (origin)
		text_printf(&text, " (%s)", origin);
	if (cause && cause->cause.kind == CAUSE_SLEEP) {
		text_add(&text, ", which sleeps");
	} else if (cause) {
		text_add(&text, ", for ");
		waits_describe(&text, review->steps, cause);
	}
	text_add_char(&text, '.');
	return text_take(&text);
}

static char *list_evidence(const struct review *review, const struct waits *waits,
			   const wait_total_vec *totals, int64_t idle_ns)
{
	struct text text = {};

	text_printf(&text,
		    "Steps on the critical path slept or blocked %s time%s, for %s in all and %s "
		    "at most.",
		    format_count(waits->count).text, plural(waits->count),
		    format_duration(idle_ns).text, format_duration(waits->longest_ns).text);
	for (size_t i = 0; i < MIN(totals->count, MAX_CAUSES); i++) {
		const struct wait_total *total = &totals->items[i];
		AUTO_FREE char *command = is_sleep(review->steps, total->process_id) ?
						  steps_command_name(review->steps,
								     total->process_id) :
						  NULL;

		text_printf(&text, "%s %s in %s for ", i ? ";" : " They waited",
			    format_duration(total->wall_ns).text,
			    command ?: steps_title(review->steps, total->process_id));
		waits_describe(&text, review->steps, total);
	}
	text_add(&text, totals->count ? "." : "");
	return text_take(&text);
}

struct error *check_idle(struct review *review)
{
	const struct steps *steps = review->steps;
	AUTO_FREE bool *counted = xcalloc(review->forest->process_count + 1, sizeof(*counted));
	AUTO_VEC wait_total_vec totals = {};
	struct waits waits = waits_init(review);

	waits.counted = counted;
	vec_for_each(index, &review->chain) {
		const struct node *node = &review->graph->nodes.items[*index];

		add_wait(&waits, steps, steps->places[node->process_id].parent_id, node->lag_ns,
			 node->lag_cpu_ns + node->piped.cpu_ns);
		add_wait(&waits, steps, node->process_id, node->run_ns,
			 node->run_cpu_ns + node->piped.cpu_ns);
	}
	if (waits.total_ns < MIN_TOTAL_NS || !review_matters(review, waits.total_ns, MIN_SHARE))
		return NULL;
	TRY(waits_find(steps, (struct waits_request){ .steps = counted }, &totals));

	int64_t idle_ns = MIN(waits.total_ns, review->baseline_ns);
	const struct wait_total *cause = main_cause(&totals, idle_ns);
	uint32_t id = cause ? steps->places[cause->process_id].step_id : waits.longest_id;
	struct finding finding = {
		.gain_ns = idle_ns,
		.process_id = id,
		.message = describe_idleness(review, id, cause),
		.evidence = list_evidence(review, &waits, &totals, idle_ns),
		.next_step = xasprintf("%s%s", remedies[cause ? cause->cause.kind : CAUSE_OTHER],
				       totals.count ? " To see every wait:" : ""),
		.command = totals.count ? review_command(review, "stackpulse-analyze waits") : NULL,
	};

	review_add(review, finding);
	return NULL;
}
