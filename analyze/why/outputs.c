/* Putting together what a scheduler and its commands saw of the same output. */
#include "analyze/why/outputs.h"

/* `make install` may be one job with thousands of outputs. */
#define MAX_COMPARED_OUTPUTS 64

const struct account *first_account_with(const account_vec *accounts, enum fact_kind kind)
{
	vec_for_each(account, accounts)
		if (account_has(*account, kind))
			return *account;
	return NULL;
}

const struct account *job_first_look(const struct job *job, const char *path)
{
	vec_for_each(account, &job->seen)
		if ((*account)->path == path &&
		    (account_has(*account, FACT_EXISTED) || account_has(*account, FACT_MISSING)))
			return *account;
	return NULL;
}

int64_t job_old_output_ns(const struct job *job)
{
	const struct account *account = first_account_with(&job->judged, FACT_EXISTED) ?:
						job_first_look(job, job_output(job));

	return account ? account->old_ns : UNKNOWN;
}

bool job_shows_lost_log(const struct job *job)
{
	return first_account_with(&job->judged, FACT_UNLOGGED) && known(job_old_output_ns(job)) &&
	       job->compiles;
}

int64_t job_old_hash(const struct job *job, const char *path)
{
	const struct account *look = job_first_look(job, path);

	vec_for_each(account, &job->judged)
		if ((*account)->path == path && known((*account)->old_hash))
			return (*account)->old_hash;
	return look ? look->old_hash : UNKNOWN;
}

int64_t job_new_hash(const struct job *job, const char *path)
{
	int64_t hash = UNKNOWN;

	vec_for_each(account, &job->seen)
		if ((*account)->path == path)
			hash = known_or((*account)->new_hash, hash);
	vec_for_each(account, &job->judged)
		if ((*account)->path == path)
			hash = known_or((*account)->new_hash, hash);
	return hash;
}

bool job_changed_nothing(const struct job *job)
{
	bool compared = false;

	for (size_t i = 0; i < MIN(job->outputs.count, MAX_COMPARED_OUTPUTS); i++) {
		const char *output = job->outputs.items[i];
		int64_t old = job_old_hash(job, output), new = job_new_hash(job, output);

		if (known(old) && known(new) && old != new)
			return false;
		compared |= known(old) && known(new);
	}
	return compared && !job->failed && job->outputs.count <= MAX_COMPARED_OUTPUTS;
}
