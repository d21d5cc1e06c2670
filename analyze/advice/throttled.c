/* Advice of the kind `throttled`: the cgroup's CPU quota held the build back. */
#include "analyze/advice/checks.h"
#include "analyze/graph/replay.h"

#define MIN_SHARE 0.1

struct error *check_throttled(struct review *review)
{
	const struct run_row *run = review->steps->scope->run;
	double quota = review->graph->cpus;

	if (run->throttled_ns <= 0 || quota >= (double)run->cpus)
		return NULL;

	int64_t wall_ns = replay_wall_ns(review->graph,
					 (struct replay_options){ .cpus = run->cpus });
	struct finding finding = { .gain_ns = review->baseline_ns - wall_ns };

	if (!review_matters(review, finding.gain_ns, MIN_SHARE))
		return NULL;
	finding.message = xasprintf("A quota of %s throttled the build.",
				    describe_cpus(quota).text);
	finding.evidence = xasprintf(
		"The kernel held its cgroup back for %s, added up over the CPUs. With all of the "
		"machine's %s and the same jobs, the build takes an estimated %s instead of %s.",
		format_duration(run->throttled_ns).text, describe_cpus(run->cpus).text,
		format_duration(wall_ns).text, format_duration(review->baseline_ns).text);
	finding.next_step = xstrdup("Raise the container's CPU limit, or make the build do less. "
				    "To see what used the CPU time:");
	finding.command = review_command(review, "stackpulse-tree --summary");
	review_add(review, finding);
	return NULL;
}
