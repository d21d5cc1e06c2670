/* Advice of the kind `idle`: the critical path sleeps, or waits for something outside the build. */
#include "analyze/advice/checks.h"

#define MIN_SHARE 0.15
#define MIN_TOTAL_NS (250 * NS_PER_MS)
/* Shorter waits are the ordinary cost of starting a process. */
#define MIN_WAIT_NS (40 * NS_PER_MS)
/* The recorder cannot time every moment that it holds a process, so a wait must dwarf those. */
#define HELD_MARGIN 4

struct waits {
	int64_t min_ns; /* of a wait that counts */
	bool held_unknown; /* ptrace stopped the processes, and the recording does not say how long
			    */
	double total_ns;
	int64_t longest_ns;
	uint32_t count, longest_id;
};

static struct waits waits_init(const struct review *review)
{
	int64_t held_ns = UNKNOWN;

	forest_for_each(process, review->forest)
		held_ns = known_sum(held_ns, process->held_ns);
	return (struct waits){
		MIN_WAIT_NS + MAX(held_ns, 0) / MAX(review->forest->process_count, 1) * HELD_MARGIN,
		!known(held_ns) && string_equal(review->steps->scope->run->capture, "ptrace"),
	};
}

static void add_wait(struct waits *waits, const struct steps *steps, uint32_t id, int64_t ns,
		     int64_t cpu_ns)
{
	const struct process_row *process = &steps->forest->processes[id];
	/* Without its whole time in the run queue, a starved process looks like a sleeping one. */
	bool sure = (known(process->queued_ns) && known(process->end_ns)) || cpu_ns < ns / 20;
	/* At each stop, the recorder waits for a CPU about as long as the process does after it. */
	int64_t unseen_ns = waits->held_unknown ? steps->places[id].delayed_ns : 0;

	if (!id || !steps->places[id].selected || !sure ||
	    ns - cpu_ns < MAX(waits->min_ns + unseen_ns, cpu_ns))
		return;
	waits->total_ns += ns - cpu_ns;
	waits->count++;
	if (ns - cpu_ns > waits->longest_ns) {
		waits->longest_ns = ns - cpu_ns;
		waits->longest_id = id;
	}
}

struct error *check_idle(struct review *review)
{
	const struct steps *steps = review->steps;
	struct waits waits = waits_init(review);

	vec_for_each(index, &review->chain) {
		const struct node *node = &review->graph->nodes.items[*index];

		add_wait(&waits, steps, steps->places[node->process_id].parent_id, node->lag_ns,
			 node->lag_cpu_ns + node->piped.cpu_ns);
		add_wait(&waits, steps, node->process_id, node->run_ns,
			 node->run_cpu_ns + node->piped.cpu_ns);
	}
	if (waits.total_ns < MIN_TOTAL_NS || !review_matters(review, waits.total_ns, MIN_SHARE))
		return NULL;

	AUTO_FREE char *name = steps_name(steps, waits.longest_id);
	struct finding finding = { .gain_ns = MIN(waits.total_ns, review->baseline_ns),
				   waits.longest_id };

	finding.message = xasprintf("The build waits without using a CPU, longest in %s.", name);
	finding.evidence = xasprintf(
		"Steps on the critical path slept or blocked %s time%s, for %s in all and %s "
		"at most.",
		format_count(waits.count).text, plural(waits.count),
		format_duration(finding.gain_ns).text, format_duration(waits.longest_ns).text);
	finding.next_step = xstrdup(
		"Look for a sleep, a lock, the disk, the network or a server that does the "
		"work. stackpulse-run --off-cpu records where threads block.");
	review_add(review, finding);
	return NULL;
}
