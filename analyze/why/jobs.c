/* Grouping processes into jobs, and finding the outputs of each. */
#include "analyze/why/jobs.h"

#include "base/escape.h"
#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/mentions.h"
#include "toolchain/records/builds.h"
#include "toolchain/records/command_files.h"
#include "toolchain/table.h"
#include "toolchain/temporary.h"

/* A shell that started nothing and used no more than this has only printed or tested something. */
#define IDLE_SHELL_CPU_NS (20 * NS_PER_MS)

/* What a process takes from those above it, or below. */
struct ancestry {
	uint32_t cwd_id; /* where it began */
	uint32_t build_id;
	uint32_t variables_id; /* of its last exec */
	bool forced;
	bool runs_build; /* it or a descendant is a build system, even one with nothing to do */
	bool in_call; /* it is part of a call of $(shell), and not of a recipe */
};

struct finder {
	struct jobs *jobs;
	const struct steps *steps;
	struct db *db;
	struct ancestry *ancestry; /* by process id */
	struct map by_rule; /* from a scheduler and an interned path to the latest job */
	struct map outputs; /* has each job together with each of its outputs */
};

static uint32_t path_index(struct jobs *jobs, const char *path)
{
	return dict_at_string(&jobs->accounts.paths, path)->index;
}

static const char *intern_path(struct jobs *jobs, const char *directory, const char *word)
{
	AUTO_FREE char *path = word ? path_absolute(directory, word) : NULL;

	return dict_intern(&jobs->accounts.paths, path);
}

struct mentions {
	const char *cwd;
	enum mention wanted;
	string_vec paths;
};

static void add_mention(void *context, enum mention mention, const char *word)
{
	struct mentions *mentions = context;
	char *path = mention == mentions->wanted ? path_absolute(mentions->cwd, word) : NULL;

	if (path)
		vec_push(&mentions->paths, path);
}

static string_vec mentioned_paths(const struct jobs *jobs, uint32_t id, enum mention wanted)
{
	const struct steps *steps = jobs->steps;
	const struct process_row *process = &steps->forest->processes[id];
	struct mentions mentions = { db_string(steps->forest->db, process->cwd_id), wanted };
	struct argv arguments = db_argv(steps->forest->db,
					process->execs ? jobs_command_id(jobs, id) : 0);

	command_visit_mentions(steps_tool(steps, id), arguments.bytes, arguments.size, add_mention,
			       &mentions);
	return mentions.paths;
}

void job_named_inputs(const struct jobs *jobs, const struct job *job, path_vec *inputs)
{
	vec_for_each(id, &job->process_ids) {
		AUTO(string_vec_deinit)
		string_vec paths = mentioned_paths(jobs, *id, MENTION_INPUT);

		vec_for_each(path, &paths) {
			const struct dict_entry *entry = dict_find_string(&jobs->accounts.paths,
									  *path);

			if (entry)
				vec_push(inputs, entry->key);
		}
	}
}

static void find_ancestry(struct finder *finder)
{
	const struct forest *forest = finder->steps->forest;

	for (const struct exec_row *exec = forest->execs + 1;
	     exec <= forest->execs + forest->exec_count; exec++) {
		if (exec->seq == 1)
			finder->ancestry[exec->process_id].cwd_id = exec->cwd_id;
		finder->ancestry[exec->process_id].variables_id = exec->variables_id;
		finder->jobs->resolved_command_ids[exec->process_id] = exec->resolved_command_id;
	}
	forest_for_each(process, forest) {
		struct ancestry *own = &finder->ancestry[process->id];
		const struct ancestry *parent = &finder->ancestry[process->parent_id];
		bool schedules = finder->steps->places[process->id].role == ROLE_SCHEDULER;
		struct argv arguments = db_argv(finder->db, schedules ? process->command_id : 0);

		own->cwd_id = own->cwd_id ?: process->cwd_id;
		own->build_id = parent->build_id ?: schedules ? process->id : 0;
		own->in_call = parent->in_call ||
			       (process->origin_line && !process->rule_id &&
				finder->steps->places[process->parent_id].role == ROLE_SCHEDULER);
		own->forced = parent->forced ||
			      (schedules &&
			       command_remakes_everything(steps_tool(finder->steps, process->id),
							  arguments.bytes, arguments.size));
	}
}

static bool is_build(const struct finder *finder, const struct process_row *process)
{
	const char *cwd = db_string(finder->db, process->cwd_id);
	struct argv arguments = db_argv(finder->db, process->command_id);

	return invocation_build_system(&(struct invocation){ steps_tool(finder->steps, process->id),
							     NULL, cwd, arguments.bytes,
							     arguments.size });
}

/* The make through which GCC runs a link's compiles is only a helper. */
static void find_builds(struct finder *finder)
{
	const struct steps *steps = finder->steps;

	for (uint32_t id = steps->forest->process_count; id; id--) {
		const struct process_row *process = &steps->forest->processes[id];
		bool *runs_build = &finder->ancestry[id].runs_build;

		if (steps->schedulers[process->tool_id] && process->execs &&
		    is_build(finder, process))
			*runs_build = true;
		else if (*runs_build)
			*runs_build = !steps_is_builder(steps, process) &&
				      tool_kind(steps_tool(steps, id)) != TOOL_BUILD_SCRIPT;
		finder->ancestry[process->parent_id].runs_build |= *runs_build;
	}
}

static bool is_ninja(const struct finder *finder, uint32_t id)
{
	const struct scheduler *scheduler =
		finder->steps->schedulers[finder->steps->forest->processes[id].tool_id];

	return scheduler && scheduler->naming == NAMED_BY_MANIFEST;
}

static bool is_housekeeping(const struct finder *finder, const struct process_row *process)
{
	const char *cmdline = db_cmdline(finder->db, process->command_id) ?: "";
	bool idle = !finder->steps->forest->links[process->id].first_child && !process->partial &&
		    process->cpu_ns < IDLE_SHELL_CPU_NS;

	return command_is_housekeeping(cmdline) ||
	       (!is_ninja(finder, process->parent_id) &&
		command_only_prints(steps_tool(finder->steps, process->id), cmdline, idle));
}

static bool begins_job(const struct finder *finder, const struct process_row *process)
{
	const struct place *place = &finder->steps->places[process->id];
	const struct ancestry *ancestry = &finder->ancestry[process->id];

	if (place->has_scheduler || ancestry->runs_build || ancestry->in_call)
		return false;
	if (finder->steps->places[process->parent_id].role == ROLE_SCHEDULER)
		return true;
	return (place->role != ROLE_SCRIPT &&
		accounts_first(&finder->jobs->accounts, process->id)) ||
	       steps_is_builder(finder->steps, process);
}

static uint32_t add_line(struct finder *finder, const struct process_row *process)
{
	const struct ancestry *ancestry = &finder->ancestry[process->id];
	const struct place *places = finder->steps->places;
	struct jobs *jobs = finder->jobs;
	uint32_t scheduler_id = places[process->parent_id].role == ROLE_SCHEDULER ?
					process->parent_id :
					0;
	const char *rule = intern_path(jobs, db_string(finder->db, ancestry->cwd_id),
				       db_string(finder->db, process->rule_id));
	int64_t none = 0;
	int64_t *index = rule ? &map_at(&finder->by_rule,
					map_pair(scheduler_id, path_index(jobs, rule)))
					 ->number :
				&none;

	if (!*index) {
		*index = (int64_t)jobs->list.count;
		vec_push(&jobs->list, (struct job){ .scheduler_id = scheduler_id,
						    .build_id = ancestry->build_id,
						    .rule = rule,
						    .start_ns = forest_start_ns(process),
						    .by_ninja = is_ninja(finder, scheduler_id),
						    .forced = ancestry->forced });
	}

	struct job *job = &jobs->list.items[*index];

	job->end_ns = steps_end_ns(finder->steps, process->id);
	job->cpu_ns += places[process->id].cpu_ns;
	job->busy_ns += MAX(job->end_ns - forest_start_ns(process) - places[process->id].delayed_ns,
			    places[process->id].cpu_ns);
	job->failed |= process_failed(process) || !known(process->end_ns);
	if (!job->compiles && !is_housekeeping(finder, process) &&
	    (!job->main_id || places[process->id].cpu_ns > places[job->main_id].cpu_ns))
		job->main_id = process->id;
	return *index;
}

static void add_deletions(struct finder *finder, uint32_t id)
{
	AUTO(string_vec_deinit) string_vec paths = mentioned_paths(finder->jobs, id, MENTION_INPUT);

	vec_for_each(path, &paths)
		map_at(&finder->jobs->deleters, (uintptr_t)intern_path(finder->jobs, NULL, *path))
			->number = id;
}

static void group_processes(struct finder *finder)
{
	struct jobs *jobs = finder->jobs;

	forest_for_each(process, finder->steps->forest) {
		uint32_t index = jobs->of_process[process->parent_id];

		if (jobs->accounts.list.count > 1 &&
		    tool_deletes_files(steps_tool(finder->steps, process->id)))
			add_deletions(finder, process->id);
		if (!index && begins_job(finder, process))
			index = add_line(finder, process);
		if (!index)
			continue;

		struct job *job = &jobs->list.items[index];

		jobs->of_process[process->id] = index;
		vec_push(&job->process_ids, process->id);
		job->selected |= selection_has(&finder->steps->scope->selection, process->id);
		if (process->output_id && steps_is_builder(finder->steps, process) &&
		    !TAKE(job->compiles, true))
			job->main_id = process->id;
	}
}

static void add_output(struct finder *finder, struct job *job, const char *path)
{
	struct jobs *jobs = finder->jobs;

	if (!path || file_is_device(path) || file_is_configure_check(path))
		return;
	if (!map_at(&finder->outputs, map_pair(job - jobs->list.items, path_index(jobs, path)))
		     ->number++)
		vec_push(&job->outputs, intern_path(jobs, NULL, path));
}

/* A build script is a step even if nothing is known of its files. */
static void add_build_script_output(struct finder *finder, struct job *job, uint32_t id)
{
	uint32_t variables_id = finder->ancestry[id].variables_id;
	struct argv variables = variables_id ? db_argv(finder->db, variables_id) : (struct argv){};
	AUTO_FREE char *output = build_script_output(&(struct invocation){
		.variables_raw = variables.bytes, .variables_size = variables.size });

	add_output(finder, job, output);
}

/* A file that a job makes and deletes again is no output. */
static void add_commands_outputs(struct finder *finder, struct job *job, uint32_t id)
{
	const struct accounts *accounts = &finder->jobs->accounts;
	const struct process_row *process = &finder->steps->forest->processes[id];
	const struct account *account = accounts_first(accounts, id);

	if (!account && (id == job->main_id || steps_is_builder(finder->steps, process))) {
		const char *output = db_string(finder->db, process->output_id);

		if (output && (id == job->main_id || !temporary_may_be_intermediate(output)))
			add_output(finder, job, output);
	}
	if (!account && tool_kind(steps_tool(finder->steps, id)) == TOOL_BUILD_SCRIPT)
		add_build_script_output(finder, job, id);
	if (!account && !job->rule && !job->compiles) {
		AUTO(string_vec_deinit)
		string_vec paths = mentioned_paths(finder->jobs, id, MENTION_OUTPUT);

		vec_for_each(path, &paths)
			add_output(finder, job, *path);
	}
	for (; account; account = accounts_next(accounts, account))
		if (!account_has(account, FACT_NOT_MADE) || job->failed || id == job->main_id ||
		    account->path == job->rule) {
			add_output(finder, job, account->path);
			vec_push(&job->seen, account);
		}
}

static void find_outputs(struct finder *finder, struct job *job)
{
	const struct accounts *accounts = &finder->jobs->accounts;

	add_output(finder, job, job->rule);
	vec_for_each(id, &job->process_ids)
		add_commands_outputs(finder, job, *id);
	for (size_t i = 0; i < job->outputs.count; i++) {
		const struct account *account = accounts_find(accounts, job->scheduler_id,
							      job->outputs.items[i]);

		if (!account)
			continue;
		vec_push(&job->judged, account);
		vec_for_each(other, &account->inputs)
			if (other->kind == FACT_ALSO_MADE)
				add_output(finder, job, other->path);
	}
}

static void job_deinit(struct job *job)
{
	vec_deinit(&job->process_ids);
	vec_deinit(&job->outputs);
	vec_deinit(&job->judged);
	vec_deinit(&job->seen);
}

/* Ninja starts nothing but steps. Other schedulers also ask tools for their versions, and the like.
 */
static bool builds_something(const struct finder *finder, const struct job *job)
{
	const struct forest *forest = finder->steps->forest;

	if (!job->main_id ||
	    file_is_configure_check(db_string(finder->db, forest->processes[job->main_id].cwd_id)))
		return false;
	/* The scripts around a build system copy files and write logs each time. */
	if (!job->scheduler_id && !job->compiles && finder->ancestry[0].runs_build)
		return job->outputs.count && file_is_source(job_output(job)) &&
		       !tool_find(steps_tool(finder->steps, job->main_id))->writes;
	return job->outputs.count || job->by_ninja;
}

static void keep_jobs_that_build(struct finder *finder)
{
	struct jobs *jobs = finder->jobs;
	size_t kept = 1;

	for (size_t i = 1; i < jobs->list.count; i++) {
		struct job *job = &jobs->list.items[i];
		bool keep = builds_something(finder, job);

		vec_for_each(id, &job->process_ids)
			jobs->of_process[*id] = keep ? kept : 0;
		if (keep)
			jobs->list.items[kept++] = *job;
		else
			job_deinit(job);
	}
	jobs->list.count = kept;
}

struct error *jobs_find(const struct steps *steps, struct jobs *out)
{
	size_t count = steps->forest->process_count + 1;
	AUTO_FREE struct ancestry *ancestry = xcalloc(count, sizeof(*ancestry));
	struct finder finder = { out, steps, steps->forest->db, ancestry };

	*out = (struct jobs){ steps, .of_process = xcalloc(count, sizeof(uint32_t)),
			      .resolved_command_ids = xcalloc(count, sizeof(uint32_t)) };
	vec_resize(&out->list, 1);
	TRY(accounts_read(finder.db, &out->accounts));
	find_ancestry(&finder);
	find_builds(&finder);
	group_processes(&finder);
	for (size_t i = 1; i < out->list.count; i++)
		find_outputs(&finder, &out->list.items[i]);
	keep_jobs_that_build(&finder);
	map_deinit(&finder.by_rule);
	map_deinit(&finder.outputs);
	return db_lookup_error(finder.db);
}

void jobs_deinit(struct jobs *jobs)
{
	vec_for_each(job, &jobs->list)
		job_deinit(job);
	vec_deinit(&jobs->list);
	accounts_deinit(&jobs->accounts);
	map_deinit(&jobs->deleters);
	free(jobs->of_process);
	free(jobs->resolved_command_ids);
}
