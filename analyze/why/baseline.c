/* Matching the jobs and files of two recordings, which may have been made in different places. */
#include "analyze/why/baseline.h"

#include "analyze/diff/flag_set.h"
#include "analyze/diff/flags.h"
#include "toolchain/records/builds.h"

static void find_moves(struct baseline *baseline, const struct jobs *later)
{
	const struct jobs *sides[SIDES] = { [OLD_SIDE] = &baseline->jobs, [NEW_SIDE] = later };
	const char *old_cwd = baseline->steps.scope->run->cwd, *cwd = later->steps->scope->run->cwd;

	if (string_equal(old_cwd, cwd))
		return;
	for_each_side(side)
		vec_for_each(path, &sides[side]->accounts.paths.entries)
			moves_add_path(&baseline->moves, side, (*path)->key);
	moves_infer(&baseline->moves, old_cwd, cwd);
}

static void add_job(struct baseline *baseline, const struct job *job)
{
	const char *output = job_output(job);

	if (!output)
		return;
	output = moves_follow_path(&baseline->moves, output);
	dict_at_string(&baseline->by_output, output)->value.pointer = (void *)job;

	AUTO_FREE char *crate = cargo_output_without_hash(output);

	if (crate)
		dict_at_string(&baseline->by_crate, crate)->value.pointer = (void *)job;
}

struct error *baseline_init(struct baseline *baseline, const struct scope *old,
			    const struct jobs *later)
{
	*baseline = (struct baseline){};
	steps_init(&baseline->steps, old);
	TRY(jobs_find(&baseline->steps, &baseline->jobs));
	find_moves(baseline, later);
	vec_for_each(path, &baseline->jobs.accounts.paths.entries)
		dict_at_string(&baseline->hashes, moves_follow_path(&baseline->moves, (*path)->key))
			->value.number = accounts_hash(&baseline->jobs.accounts, (*path)->key);
	jobs_for_each(job, &baseline->jobs)
		add_job(baseline, job);
	return NULL;
}

void baseline_deinit(struct baseline *baseline)
{
	dict_deinit(&baseline->hashes);
	dict_deinit(&baseline->by_output);
	dict_deinit(&baseline->by_crate);
	moves_deinit(&baseline->moves);
	jobs_deinit(&baseline->jobs);
	steps_deinit(&baseline->steps);
}

int64_t baseline_hash(const struct baseline *baseline, const char *path)
{
	const struct dict_entry *entry = dict_find_string(&baseline->hashes, path);

	return entry ? entry->value.number : UNKNOWN;
}

static const struct job *job_at(const struct dict *jobs, const char *key)
{
	const struct dict_entry *entry = key ? dict_find_string(jobs, key) : NULL;

	return entry ? entry->value.pointer : NULL;
}

const struct job *baseline_same_job(const struct baseline *baseline, const struct job *job)
{
	return job_at(&baseline->by_output, job_output(job));
}

static const char *source_of(const struct jobs *jobs, const struct job *job)
{
	const struct forest *forest = jobs->steps->forest;

	return db_string(forest->db, forest->processes[job->main_id].source_id);
}

const struct job *baseline_renamed_job(const struct baseline *baseline, const struct jobs *jobs,
				       const struct job *job)
{
	AUTO_FREE char *crate = job_output(job) && !baseline_same_job(baseline, job) ?
					cargo_output_without_hash(job_output(job)) :
					NULL;
	const struct job *old = job_at(&baseline->by_crate, crate);
	AUTO_TEXT struct text source = {};

	if (!old)
		return NULL;
	moves_follow_argument(&baseline->moves, &source, source_of(&baseline->jobs, old) ?: "");
	return !strcmp(text_string(&source), source_of(jobs, job) ?: "") ? old : NULL;
}

static struct argv arguments_of(const struct jobs *jobs, const struct job *job)
{
	return db_argv(jobs->steps->forest->db, jobs_command_id(jobs, job->main_id));
}

char *baseline_flags_difference(const struct baseline *baseline, const struct job *old,
				const struct jobs *jobs, const struct job *job)
{
	AUTO_FLAG_SET struct flag_set before = { &baseline->moves }, now = {};

	flag_set_add_command(&before, arguments_of(&baseline->jobs, old));
	flag_set_add_command(&now, arguments_of(jobs, job));

	AUTO_FREE char *removed = flag_set_minus(&before, &now);
	AUTO_FREE char *added = flag_set_minus(&now, &before);

	if (!removed && !added)
		return NULL;
	return flags_describe(&(struct change){ .flags_removed = removed, .flags_added = added });
}
