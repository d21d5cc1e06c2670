/* The tests that a build system makes, in its order. Each needs evidence, or it does not apply. */
#include "analyze/why/judge.h"

#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/records/builds.h"
#include "toolchain/records/command_files.h"
#include "toolchain/records/ninja_logs.h"

/* A date that is this far past the end of the recording is in the future. */
#define FUTURE_NS NS_PER_S
#define NS_PER_HOUR (3600 * NS_PER_S)

/* When several inputs are newer, the step is put down to the one whose cause ranks highest. */
enum rank {
	RANK_NONE,
	RANK_UNKNOWN,
	RANK_PHONY_INPUT, /* Kbuild gives one to every target */
	RANK_SAME_BYTES,
	RANK_REAL,
	RANK_CHECKS_ALWAYS, /* it keeps an old output, which its inputs then stay newer than */
};

struct candidate {
	struct reason reason;
	enum rank rank;
	int64_t modified_ns;
};

static PRINTF_LIKE(2, 3) const char *detail(const struct judge *judge, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = xvasprintf(format, arguments);

	va_end(arguments);
	return dict_intern(&judge->why->details, text);
}

static bool rewrote_same_bytes(const struct judge *judge, const struct job *maker,
			       const struct input *input)
{
	struct version version = accounts_version(&judge->why->jobs.accounts, input->path,
						  input->modified_ns);
	int64_t old = known_or(job_old_hash(maker, input->path), version.previous_hash);

	if (!known(old) && judge->baseline)
		old = baseline_hash(judge->baseline, input->path);
	return known(old) && old == known_or(job_new_hash(maker, input->path), version.hash);
}

/* Whether a line of the job's recipe passes a test of its command line. */
static bool has_line(const struct judge *judge, const struct job *job,
		     bool (*test)(const char *cmdline))
{
	const struct forest *forest = judge->why->jobs.steps->forest;

	vec_for_each(id, &job->process_ids)
		if (forest->processes[*id].parent_id == job->scheduler_id &&
		    test(db_cmdline(forest->db, forest->processes[*id].command_id) ?: ""))
			return true;
	return false;
}

/*
 * A generator that rewrites a file with the same bytes is a root cause of its own, since all that
 * follows could be saved by leaving the file alone. An object file is not: no compiler does that.
 * Nor is what a build script printed, which Cargo writes. Nor is a step to blame for running every
 * time if it only replaces a file that has to change.
 */
static struct candidate weigh_made_input(const struct judge *judge, uint32_t maker,
					 const struct input *input)
{
	const char *path = input->path;
	const struct why *why = judge->why;
	const struct job *job = &why->jobs.list.items[maker];
	enum why_cause cause = why->roots.items[why->reasons[maker].root].cause;
	bool generates = !job->compiles && (path != job_output(job) ||
					    tool_kind(steps_tool(why->jobs.steps, job->main_id)) !=
						    TOOL_BUILD_SCRIPT);

	if (generates && cause != WHY_SAME_BYTES && why->reasons[maker].cause != WHY_MISSING &&
	    (file_is_source(path) || cause == WHY_ALWAYS) && rewrote_same_bytes(judge, job, input))
		return (struct candidate){ { WHY_SAME_BYTES, path,
					     "a step wrote it again with the same bytes", maker,
					     .needless = true },
					   RANK_SAME_BYTES };
	if (cause == WHY_ALWAYS && !job->compiles && !job->forced && input->kind == FACT_NEWER &&
	    !job_changed_nothing(job) && has_line(judge, job, command_compares_contents))
		return (struct candidate){ { WHY_CHANGED, path,
					     "a step found that it had to change", maker },
					   RANK_REAL };
	if (cause == WHY_UNKNOWN && !job->compiles && !job->scheduler_id && file_is_source(path))
		return (struct candidate){ { WHY_CHANGED, path, "a script wrote it", maker },
					   RANK_REAL };
	return (struct candidate){
		{ WHY_CHANGED, path, "an earlier step made it", maker, .inherits = true,
		  .needless = why->reasons[maker].needless },
		cause == WHY_UNKNOWN	? RANK_UNKNOWN :
		cause == WHY_SAME_BYTES ? RANK_SAME_BYTES :
					  RANK_REAL,
	};
}

static const char *future_detail(const struct judge *judge, int64_t ahead_ns)
{
	int64_t hours = ahead_ns / NS_PER_HOUR + (ahead_ns % NS_PER_HOUR > NS_PER_HOUR / 2);

	if (hours < 2)
		return detail(judge, "dated %s in the future", format_duration(ahead_ns).text);
	return detail(judge, "dated %s %s in the future",
		      format_count(hours < 48 ? hours : (hours + 12) / 24).text,
		      hours < 48 ? "hours" : "days");
}

static struct candidate weigh_newer_input(const struct judge *judge, const struct job *job,
					  const struct input *input)
{
	const struct jobs *jobs = &judge->why->jobs;
	int64_t hash = accounts_version(&jobs->accounts, input->path, input->modified_ns).hash;
	int64_t old_hash = judge->baseline ? baseline_hash(judge->baseline, input->path) : UNKNOWN;
	int64_t ahead_ns = known_or(input->modified_ns, 0) - jobs->steps->forest->end_ns;
	struct candidate candidate = {
		{ WHY_CHANGED, input->path, "newer than what was made from it" }, RANK_REAL
	};
	struct reason *reason = &candidate.reason;

	if (ahead_ns > FUTURE_NS) {
		*reason = (struct reason){ WHY_ALWAYS, input->path, future_detail(judge, ahead_ns),
					   .needless = true };
	} else if (accounts_held_same_bytes(&jobs->accounts, input, job_old_output_ns(job))) {
		*reason = (struct reason){ WHY_SAME_BYTES, input->path,
					   "written during the recording, with the same bytes",
					   .needless = true };
		candidate.rank = RANK_SAME_BYTES;
	} else if (known(hash) && hash == old_hash) {
		*reason = (struct reason){ WHY_SAME_BYTES, input->path,
					   "newer, but has the same bytes as in the baseline",
					   .needless = true };
		candidate.rank = RANK_SAME_BYTES;
	} else if (known(hash) && known(old_hash)) {
		reason->detail = "its contents differ from the baseline's";
	} else if (known_or(input->modified_ns, 0) > 0) {
		reason->detail = "written during the recording";
	}
	return candidate;
}

/* A step may leave its output as it was, and something else may write it between two builds. */
static bool is_as_made(const struct job *maker, const struct job *job, const struct input *input)
{
	if (input->kind != FACT_NEWER || !known(input->modified_ns))
		return maker->build_id == job->build_id;
	if (input->path == job_output(maker) && input->modified_ns == job_old_output_ns(maker))
		return false;
	return maker->build_id == job->build_id ||
	       input->modified_ns <= maker->end_ns + FILE_CLOCK_TICK_NS;
}

static bool was_written_during(const struct job *job, const struct input *input)
{
	return input->modified_ns > job->start_ns - FILE_CLOCK_TICK_NS &&
	       input->modified_ns <= job->end_ns + FILE_CLOCK_TICK_NS;
}

static struct candidate weigh_input(const struct judge *judge, const struct job *job,
				    const struct input *input)
{
	const union map_value *maker = map_find(&judge->makers, (uintptr_t)input->path);
	const union map_value *namer = map_find(&judge->namers, (uintptr_t)input->path);

	if (!maker && namer && input->modified_ns > 0 &&
	    was_written_during(&judge->why->jobs.list.items[namer->number], input))
		return weigh_made_input(judge, namer->number, input);
	if (maker && is_as_made(&judge->why->jobs.list.items[maker->number], job, input))
		return weigh_made_input(judge, maker->number, input);
	if (input->kind == FACT_NEWER)
		return weigh_newer_input(judge, job, input);
	if (!strcmp(path_base(input->path), NINJA_DEPS))
		return (struct candidate){ { WHY_MISSING, input->path,
					     "ninja had no list of the step's headers" },
					   RANK_UNKNOWN };
	if (file_is_source(input->path))
		return (struct candidate){ { WHY_CHANGED, input->path, "it has been deleted" },
					   RANK_REAL };

	bool checks = !job->compiles && has_line(judge, job, command_compares_contents);

	return (struct candidate){ { WHY_ALWAYS, job_output(job),
				     detail(judge, "depends on %s, which is no file",
					    path_base(input->path)),
				     .needless = true },
				   checks ? RANK_CHECKS_ALWAYS : RANK_PHONY_INPUT };
}

static void keep_better(struct candidate *best, struct candidate candidate, int64_t modified_ns)
{
	candidate.modified_ns = modified_ns;
	if ((COMPARE(candidate.rank, best->rank) ?: COMPARE(modified_ns, best->modified_ns)) > 0)
		*best = candidate;
}

/* make may remake a target with no command, as in "parser.h: stamp ; @:". Its inputs then count. */
static struct candidate weigh_behind_input(const struct judge *judge, const struct job *job,
					   const struct input *input)
{
	struct candidate own = weigh_input(judge, job, input), behind = {};
	const struct account *verdict = accounts_find(&judge->why->jobs.accounts, job->scheduler_id,
						      input->path);

	if (job->by_ninja || !verdict || own.reason.maker || own.reason.cause != WHY_CHANGED ||
	    input->modified_ns <= verdict->old_ns)
		return own;
	vec_for_each(earlier, &verdict->inputs)
		if (earlier->kind == FACT_NEWER)
			keep_better(&behind, weigh_input(judge, job, earlier),
				    earlier->modified_ns);
	return behind.rank && behind.rank != RANK_SAME_BYTES ? behind : own;
}

/*
 * Only make tells what it saw before it ran a job. Other dates are read afterwards, when the job
 * itself or anything else may have written the file.
 */
static bool came_too_late(const struct judge *judge, const struct job *job,
			  const account_vec *accounts, const struct input *input)
{
	const struct jobs *jobs = &judge->why->jobs;
	const union map_value *maker = map_find(&judge->makers, (uintptr_t)input->path);

	if (accounts == &job->seen)
		return !maker && was_written_during(job, input);
	if (!job->by_ninja)
		return input->path == job->rule;
	return input->modified_ns > job->start_ns &&
	       input->modified_ns - jobs->steps->forest->end_ns <= FUTURE_NS &&
	       (!maker || jobs->list.items[maker->number].build_id != job->build_id);
}

static void weigh_accounts(const struct judge *judge, const struct job *job,
			   const account_vec *accounts, struct candidate *best)
{
	vec_for_each(account, accounts)
		vec_for_each(input, &(*account)->inputs)
			if (input->kind != FACT_ALSO_MADE &&
			    !came_too_late(judge, job, accounts, input))
				keep_better(best, weigh_behind_input(judge, job, input),
					    input->modified_ns);
}

/* A step has to run if it uses what an earlier step of the same build has made. */
static void weigh_made_inputs(const struct judge *judge, const struct job *job,
			      const path_vec *paths, struct candidate *best)
{
	vec_for_each(path, paths) {
		const union map_value *maker = map_find(&judge->makers, (uintptr_t)*path);
		const struct job *other = maker ? &judge->why->jobs.list.items[maker->number] :
						  NULL;

		if (other && other->build_id == job->build_id)
			keep_better(best,
				    weigh_made_input(judge, maker->number,
						     &(struct input){ *path, FACT_NEWER, UNKNOWN }),
				    other->end_ns);
	}
}

static struct candidate weigh_inputs(const struct judge *judge, const struct job *job)
{
	struct candidate best = { { WHY_UNKNOWN, job_output(job), "no evidence was found" } };
	AUTO_VEC path_vec named = {};

	weigh_accounts(judge, job, &job->judged, &best);
	if (!best.rank)
		weigh_accounts(judge, job, &job->seen, &best);
	if (best.rank || !judge->makers.count)
		return best;
	job_named_inputs(&judge->why->jobs, job, &named);
	weigh_made_inputs(judge, job, &named, &best);
	if (judge->files_read)
		weigh_made_inputs(judge, job, &judge->files_read[job - judge->why->jobs.list.items],
				  &best);
	return best;
}

/* Whether a line of the job's own recipe may have deleted the file before it was looked for. */
static bool deleted_by_recipe(const struct judge *judge, const struct job *job, const char *path)
{
	const struct jobs *jobs = &judge->why->jobs;
	const union map_value *deleter = map_find(&jobs->deleters, (uintptr_t)path);
	const struct process_row *processes = jobs->steps->forest->processes;
	uint32_t first_id = job->process_ids.items[0];

	vec_for_each(id, &job->process_ids)
		if (deleter && *id == deleter->number)
			return true;
	return deleter && !job->rule && deleter->number < first_id &&
	       processes[deleter->number].parent_id == processes[first_id].parent_id;
}

/* The output that was not there before the job ran, or NULL. */
static const char *missing_output(const struct judge *judge, const struct job *job)
{
	const struct account *missing = first_account_with(&job->judged, FACT_MISSING);

	/* make judges a missing file by its inputs only if it is intermediate, and so meant to be.
	 */
	if (account_has(missing, FACT_NEWER))
		return NULL;
	if (missing || first_account_with(&job->judged, FACT_EXISTED))
		return missing ? missing->path : NULL;
	missing = job_first_look(job, job_output(job));
	if (account_has(missing, FACT_MISSING) && !deleted_by_recipe(judge, job, missing->path))
		return missing->path;
	return NULL;
}

/* An output that the job does not create, though it has succeeded; or NULL. */
static const char *never_made_output(const struct judge *judge, const struct job *job)
{
	const struct jobs *jobs = &judge->why->jobs;
	const struct account *account = first_account_with(&job->judged, FACT_NOT_MADE);
	const char *compiled = db_string(jobs->steps->forest->db,
					 jobs->steps->forest->processes[job->main_id].output_id);

	if (!account || job->failed || account_has(account, FACT_EXISTED) ||
	    string_equal(compiled, account->path) || job_first_look(job, account->path) ||
	    map_find(&jobs->deleters, (uintptr_t)account->path))
		return NULL;
	return account->path;
}

/* Leaves the reason alone unless the job's flags differ from those of `old`, which may be NULL. */
static void blame_flags(const struct judge *judge, const struct job *old, const struct job *job,
			struct reason *reason)
{
	AUTO_FREE char *difference = old ? baseline_flags_difference(judge->baseline, old,
								     &judge->why->jobs, job) :
					   NULL;
	bool has_flags_file = reason->cause == WHY_CHANGED || reason->cause == WHY_SAME_BYTES;

	if (difference)
		*reason = (struct reason){ WHY_COMMAND,
					   has_flags_file ? reason->path : job_output(job),
					   detail(judge, "%s", difference), .shared = true };
}

static struct reason judge_outputs(const struct judge *judge, const struct job *job)
{
	const struct account *phony = first_account_with(&job->judged, FACT_PHONY);
	const struct account *unlogged = first_account_with(&job->judged, FACT_UNLOGGED);
	const char *never_made = never_made_output(judge, job),
		   *missing = missing_output(judge, job);

	if (phony)
		return (struct reason){ WHY_ALWAYS, phony->path, "a phony target",
					.needless = true };
	if (never_made)
		return (struct reason){ WHY_ALWAYS, never_made, "its step never creates this file",
					.needless = true };
	if (missing)
		return (struct reason){ WHY_MISSING, missing, "it was not there" };
	if (job->forced)
		return (struct reason){ WHY_ALWAYS, job_output(job), "make -B remakes everything",
					.shared = true };
	if (first_account_with(&job->judged, FACT_NEW_COMMAND))
		return (struct reason){ WHY_COMMAND, job_output(job),
					"ninja's log has another command for it", .shared = true };
	if (unlogged && (known(job_old_output_ns(job)) || judge->lost_log))
		return (struct reason){ WHY_COMMAND, unlogged->path,
					"ninja's log has no command for it", .shared = true };
	if (unlogged)
		return (struct reason){ WHY_MISSING, unlogged->path,
					"ninja has no record of making it" };
	return (struct reason){ WHY_UNKNOWN };
}

/* make does not compare commands, so makefiles make objects depend on a file that has the flags. */
static bool may_stand_for_flags(const struct job *job, const struct candidate *input)
{
	const char *path = input->reason.path;

	if (input->rank == RANK_NONE)
		return !job->rule;
	return job->compiles && (input->rank == RANK_PHONY_INPUT ||
				 (!file_is_source(path) && !file_is_object(path) &&
				  !file_is_link_support(path) && !file_is_compiled(path)));
}

struct reason judge_job(const struct judge *judge, const struct job *job)
{
	const struct baseline *baseline = judge->baseline;
	const struct job *old = baseline ? baseline_same_job(baseline, job) : NULL;
	struct reason reason = judge_outputs(judge, job);

	if (reason.cause == WHY_MISSING && baseline)
		blame_flags(judge, baseline_renamed_job(baseline, &judge->why->jobs, job), job,
			    &reason);
	else if (reason.shared)
		blame_flags(judge, old, job, &reason);
	if (reason.cause != WHY_UNKNOWN)
		return reason;

	struct candidate input = weigh_inputs(judge, job);

	if (input.rank == RANK_PHONY_INPUT && has_line(judge, job, command_checks_own_flags))
		input.reason = (struct reason){ WHY_COMMAND, job_output(job),
						"Kbuild saved another command for it",
						.shared = true };
	if (may_stand_for_flags(job, &input))
		blame_flags(judge, old, job, &input.reason);
	return input.reason;
}
