/* Advice of the kind `rebuild`: steps ran though nothing had changed, or changed nothing by
 * running. */
#include "analyze/advice/checks.h"
#include "analyze/why/why.h"

#define MIN_SHARE 0.1
#define MAX_FINDINGS 3

/* The steps of one root cause that the build could have done without. */
struct waste {
	int64_t steps, cpu_ns, busy_ns;
};

/* A phony target that writes no file, such as `test`, is meant to run each time. */
static bool is_waste(const struct why *why, const struct job *job)
{
	size_t index = job - why->jobs.list.items;
	const struct reason *reason = &why->reasons[index];
	bool makes_file = job->compiles || job->seen.count;

	vec_for_each(account, &job->judged)
		makes_file |= account_has(*account, FACT_EXISTED);
	if (!job->selected || job->forced || why->roots.items[reason->root].clean)
		return false;
	return (reason->needless && makes_file) || job_changed_nothing(job);
}

static const char *what_happened(const struct root *root, bool needless)
{
	if (!needless)
		return "but wrote the same bytes as before";
	return root->cause == WHY_SAME_BYTES ? "though its contents had not changed" :
					       "and would run again in a build with nothing to do";
}

static const char *remedy(const struct why *why, const struct root *root)
{
	if (root->cause == WHY_SAME_BYTES)
		return "Have the step that writes it leave it alone unless it differs: write a temporary "
		       "file, and move it into place if cmp says so. With ninja, also set restat = 1.";
	if (root->cause != WHY_ALWAYS)
		return "If the file was only touched, as by a checkout, keep its date or use a compiler "
		       "cache.";
	if (root->path != job_output(&why->jobs.list.items[root->job]))
		return "Give the file today's date with touch, and check the clock of what wrote it.";
	return "Give the rule its real inputs, and have it create the file that it names.";
}

static void report(struct review *review, const struct why *why, const struct root *root,
		   const struct waste *waste, int64_t gain_ns)
{
	const struct job *first = &why->jobs.list.items[root->job];
	const char *path = root->path ? steps_short_path(review->steps, root->path) : "a file";
	struct finding finding = { .gain_ns = gain_ns, first->main_id };

	finding.message = xasprintf("%s step%s ran because of %s, %s.",
				    format_count(waste->steps).text, waste->steps == 1 ? "" : "s",
				    path, what_happened(root, why->reasons[root->job].needless));
	finding.evidence = xasprintf("That took %s of CPU. The cause is %s: %s.",
				     format_duration(waste->cpu_ns).text,
				     why_cause_name(root->cause), root->detail);
	finding.next_step = xasprintf("%s To list all causes:", remedy(why, root));
	finding.command = review_command(review, "stackpulse-analyze why");
	review_add(review, finding);
}

struct error *check_rebuild(struct review *review)
{
	AUTO_WHY struct why why = {};
	bool is_rebuild = false;

	TRY(facts_show_old_outputs(review->forest->db, &is_rebuild));
	if (!is_rebuild)
		return NULL;
	TRY(why_find(review->steps, NULL, &why));

	AUTO_FREE struct waste *wastes = xcalloc(why.roots.count + 1, sizeof(*wastes));
	double all_busy_ns = 0;
	int findings = 0;

	jobs_for_each(job, &why.jobs) {
		struct waste *waste = &wastes[why.reasons[job - why.jobs.list.items].root];

		all_busy_ns += job->busy_ns;
		if (is_waste(&why, job))
			*waste = (struct waste){ waste->steps + 1, waste->cpu_ns + job->cpu_ns,
						 waste->busy_ns + job->busy_ns };
	}
	for (size_t i = 0; i < why.roots.count && findings < MAX_FINDINGS; i++) {
		double gain_ns = wastes[i].busy_ns *
				 (review->baseline_ns / MAX(all_busy_ns, review->baseline_ns));

		if (wastes[i].steps && review_matters(review, gain_ns, MIN_SHARE)) {
			report(review, &why, &why.roots.items[i], &wastes[i], (int64_t)gain_ns);
			findings++;
		}
	}
	return NULL;
}
