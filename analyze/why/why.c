/* Judging the jobs in the order in which they ran, and adding them up by root cause. */
#include "analyze/graph/accesses.h"
#include "analyze/why/judge.h"
#include "toolchain/files.h"
#include "toolchain/records/command_files.h"

/* A clean build may also remake a few files that configuring it had left: one for this many new. */
#define NEW_OUTPUTS_FOR_EACH_OLD 20

struct finder {
	struct judge judge;
	struct dict roots; /* the keys of why.roots, in the same order */
	path_vec *files_written; /* by job, from --files; or NULL */
};

const char *why_cause_name(enum why_cause cause)
{
	static const char *const names[] = {
		[WHY_UNKNOWN] = "unknown", [WHY_SAME_BYTES] = "same-bytes",
		[WHY_ALWAYS] = "always",   [WHY_MISSING] = "missing",
		[WHY_COMMAND] = "command", [WHY_CHANGED] = "changed",
	};

	return names[cause];
}

static struct error *read_accesses(struct finder *finder)
{
	struct jobs *jobs = &finder->judge.why->jobs;
	AUTO_ACCESSES struct accesses accesses = {};

	TRY(accesses_read(jobs->steps->scope, &accesses));
	finder->judge.files_read = xcalloc(jobs->list.count, sizeof(path_vec));
	finder->files_written = xcalloc(jobs->list.count, sizeof(path_vec));
	vec_for_each(access, &accesses.list) {
		const char *path = accesses_path(&accesses, access->file);
		uint32_t job = jobs->of_process[access->process_id];
		path_vec *lists = access_writes(access) ? finder->files_written :
							  finder->judge.files_read;

		if (job && access->kind != FILE_DELETE && !file_is_system(path) &&
		    !file_is_bookkeeping(path))
			vec_push(&lists[job], dict_intern(&jobs->accounts.paths, path));
	}
	return NULL;
}

static uint32_t root_for(struct finder *finder, struct root root, bool shared)
{
	struct why *why = finder->judge.why;
	AUTO_FREE char *key = xasprintf("%d %d %s", root.cause, shared,
					(shared ? root.detail : root.path) ?: "");
	uint32_t index = dict_at_string(&finder->roots, key)->index;

	if (index == why->roots.count)
		vec_push(&why->roots, root);
	return index;
}

static void add_maker(struct finder *finder, uint32_t index, const char *path)
{
	struct why *why = finder->judge.why;
	AUTO_FREE char *alias = file_alias(path);

	map_at(&finder->judge.makers, (uintptr_t)path)->number = index;
	if (alias)
		map_at(&finder->judge.makers,
		       (uintptr_t)dict_intern(&why->jobs.accounts.paths, alias))
			->number = index;
}

static void add_namer(struct finder *finder, const struct job *job)
{
	const struct jobs *jobs = &finder->judge.why->jobs;
	AUTO_VEC path_vec named = {};

	job_named_inputs(jobs, job, &named);
	vec_for_each(path, &named)
		map_at(&finder->judge.namers, (uintptr_t)*path)->number = job - jobs->list.items;
}

static void add_job(struct finder *finder, const struct job *job)
{
	struct why *why = finder->judge.why;
	uint32_t index = job - why->jobs.list.items;
	const union map_value *earlier = map_find(&finder->judge.makers,
						  (uintptr_t)job_output(job));
	struct reason *reason = &why->reasons[index];

	why->repeats[index] = earlier &&
			      why->jobs.list.items[earlier->number].build_id != job->build_id;
	*reason = judge_job(&finder->judge, job);
	reason->root = reason->inherits ? why->reasons[reason->maker].root :
					  root_for(finder,
						   (struct root){ reason->cause, reason->path,
								  reason->detail, index },
						   reason->shared);
	vec_for_each(output, &job->outputs)
		add_maker(finder, index, *output);
	if (!job->compiles && why->jobs.accounts.list.count > 1)
		add_namer(finder, job);
	if (finder->files_written)
		vec_for_each(output, &finder->files_written[index])
			add_maker(finder, index, *output);
}

/* The outputs that were up to date, though others with the same suffix were missing. */
static int64_t count_kept_outputs(const struct judge *judge)
{
	const struct why *why = judge->why;
	AUTO(dict_deinit) struct dict suffixes = {};
	int64_t count = 0;

	jobs_for_each(job, &why->jobs)
		if (why->reasons[job - why->jobs.list.items].cause == WHY_MISSING &&
		    job_output(job) && file_is_generic_output(job_output(job)))
			dict_intern(&suffixes, strrchr(job_output(job), '.'));
	vec_for_each(account, &why->jobs.accounts.list)
		count += account->kinds == 1u << FACT_EXISTED &&
			 known_or(account->old_ns, 0) < -FILE_CLOCK_TICK_NS &&
			 !map_find(&judge->makers, (uintptr_t)account->path) &&
			 dict_find_string(&suffixes, strrchr(account->path, '.') ?: "");
	return count;
}

static bool began_clean(const struct judge *judge)
{
	const struct why *why = judge->why;
	int64_t old_outputs = count_kept_outputs(judge), new_outputs = 0;

	jobs_for_each(job, &why->jobs) {
		size_t index = job - why->jobs.list.items;
		bool was_there = known_or(job_old_output_ns(job), 0) < 0;

		if (why->repeats[index])
			continue;
		if (was_there && job->compiles)
			return false;
		old_outputs += was_there;
		new_outputs += why->roots.items[why->reasons[index].root].cause == WHY_MISSING;
	}
	return new_outputs > 1 && new_outputs >= old_outputs * NEW_OUTPUTS_FOR_EACH_OLD &&
	       !why->jobs.accounts.has_old_objects;
}

static void join_clean_build(struct why *why)
{
	vec_push(&why->roots,
		 (struct root){ WHY_MISSING, NULL, "a clean build", 1, .clean = true });
	for (size_t index = 1; index < why->jobs.list.count; index++)
		if (!why->repeats[index]) {
			why->reasons[index].root = why->roots.count - 1;
			why->reasons[index].needless = false;
		}
}

static int compare_roots(const void *a, const void *b)
{
	const struct root *left = a, *right = b;

	return COMPARE(right->cpu_ns, left->cpu_ns)   ?:
		       COMPARE(left->job, right->job) ?:
							COMPARE(left->clean, right->clean);
}

/* A root is told by its first job, but for that of a clean build. */
static void rank_roots(struct why *why)
{
	AUTO_FREE uint32_t *first_jobs = xcalloc(why->roots.count + 1, sizeof(*first_jobs));
	AUTO_FREE uint32_t *ranks = xcalloc(why->jobs.list.count, sizeof(*ranks));

	for (size_t i = 0; i < why->roots.count; i++)
		first_jobs[i] = why->roots.items[i].clean ? 0 : why->roots.items[i].job;
	jobs_for_each(job, &why->jobs) {
		struct root *root =
			&why->roots.items[why->reasons[job - why->jobs.list.items].root];

		root->steps += job->selected;
		root->cpu_ns += job->selected ? job->cpu_ns : 0;
		root->unchanged_steps += job->selected && job_changed_nothing(job);
	}
	vec_sort(&why->roots, compare_roots);
	for (size_t i = 0; i < why->roots.count; i++)
		ranks[why->roots.items[i].clean ? 0 : why->roots.items[i].job] = i;
	for (size_t index = 1; index < why->jobs.list.count; index++)
		why->reasons[index].root = ranks[first_jobs[why->reasons[index].root]];
}

static void finder_deinit(struct finder *finder)
{
	for (size_t i = 0; finder->files_written && i < finder->judge.why->jobs.list.count; i++) {
		vec_deinit(&finder->judge.files_read[i]);
		vec_deinit(&finder->files_written[i]);
	}
	free(finder->judge.files_read);
	free(finder->files_written);
	map_deinit(&finder->judge.makers);
	map_deinit(&finder->judge.namers);
	dict_deinit(&finder->roots);
}

struct error *why_find(const struct steps *steps, const struct scope *baseline, struct why *out)
{
	AUTO(finder_deinit) struct finder finder = { .judge.why = out };
	AUTO(baseline_deinit) struct baseline old = {};

	*out = (struct why){};
	TRY(jobs_find(steps, &out->jobs));
	out->reasons = xcalloc(out->jobs.list.count, sizeof(*out->reasons));
	out->repeats = xcalloc(out->jobs.list.count, sizeof(*out->repeats));
	if (baseline) {
		TRY(baseline_init(&old, baseline, &out->jobs));
		finder.judge.baseline = &old;
	}
	if (steps->scope->run->files_recorded)
		TRY(read_accesses(&finder));
	jobs_for_each(job, &out->jobs)
		finder.judge.lost_log |= job_shows_lost_log(job);
	jobs_for_each(job, &out->jobs)
		add_job(&finder, job);
	if (began_clean(&finder.judge))
		join_clean_build(out);
	rank_roots(out);
	return db_lookup_error(steps->forest->db);
}

void why_deinit(struct why *why)
{
	jobs_deinit(&why->jobs);
	free(why->reasons);
	free(why->repeats);
	vec_deinit(&why->roots);
	dict_deinit(&why->details);
}

const struct root *why_root_of(const struct why *why, uint32_t process_id)
{
	uint32_t job = why->jobs.of_process[process_id];

	return job ? &why->roots.items[why->reasons[job].root] : NULL;
}
