/*
 * Following a failure down from the recorded command. No recording says why a parent exited, so at
 * each level the children to blame are chosen by their statuses and by what the parent did next.
 */
#include "analyze/graph/failures.h"

#include <signal.h>

#include "analyze/graph/moments.h"
#include "base/escape.h"
#include "toolchain/files.h"

/* A script may run this many commands to clean up between a failure and its own exit. */
#define CLEANUP_COMMANDS 3
/* It may run this many after its last compile has failed, as libtool does. */
#define CLEANUP_COMMANDS_AFTER_COMPILE 20
#define SHELL_SIGNAL_BASE 128

struct suspect {
	bool failed; /* and is no configure check */
	/* It failed in work of the project's own, which a build would hardly ignore. */
	bool serious;
	bool ends_with_check; /* its last child is a failed check, whose status it passed on */
	bool keeps_going; /* it is a scheduler that goes on after a failure, or is below one */
	bool blamed;
};

struct search {
	const struct steps *steps;
	const struct process_row *processes;
	struct suspect *suspects; /* by process id */
};

static const char *text_of(const struct search *search, uint32_t string_id)
{
	return db_string(search->steps->forest->db, string_id);
}

static enum tool_kind kind_of(const struct search *search, uint32_t id)
{
	return tool_kind(steps_tool(search->steps, id));
}

static bool is_shell(const struct search *search, uint32_t id)
{
	return kind_of(search, id) == TOOL_SHELL ||
	       tool_is_shell(text_of(search, search->processes[id].exe_id));
}

/* These signals stop the other jobs, or the rest of a pipeline, once something else has failed. */
static bool was_cancelled(const struct process_row *process)
{
	return process->signal == SIGTERM || process->signal == SIGINT ||
	       process->signal == SIGHUP || process->signal == SIGPIPE;
}

static bool is_serious(const struct search *search, const struct process_row *process)
{
	const char *subject = sources_subject(text_of(search, process->source_id),
					      text_of(search, process->output_id));
	const char *exe = text_of(search, process->exe_id);

	if (process->signal > 0)
		return !was_cancelled(process);
	return process->execs &&
	       (search->steps->schedulers[process->tool_id] ||
		(subject ? !file_is_device(subject) : exe && !file_is_system(exe)));
}

/* A compile of several files has no one source, and neither has one whose arguments were missed. */
static bool names_some_file(const struct search *search, const struct process_row *process)
{
	struct argv argv = db_argv(search->steps->forest->db, process->command_id);

	argv_for_each(argument, argv.bytes, argv.size)
		if (argument != argv.bytes && *argument != '-' && strchr(argument, '.'))
			return true;
	return !argv.size;
}

/* Makefiles also try a compiler's options in $(shell ...), on no file or on /dev/null. */
static bool is_check(const struct search *search, const struct process_row *process)
{
	const char *source = text_of(search, process->source_id);
	const char *subject = sources_subject(source, text_of(search, process->output_id));

	if (file_is_configure_check(source) ||
	    file_is_configure_check(text_of(search, process->cwd_id)))
		return true;
	if (is_shell(search, process->id) && !source)
		return search->suspects[process->id].ends_with_check;
	return kind_of(search, process->id) == TOOL_COMPILER &&
	       kind_of(search, process->parent_id) != TOOL_COMPILER && process->signal <= 0 &&
	       (subject ? file_is_device(subject) : !names_some_file(search, process));
}

static void find_suspects(struct search *search)
{
	const struct forest *forest = search->steps->forest;

	for (uint32_t id = forest->process_count; id; id--) {
		const struct process_row *process = &search->processes[id];
		struct suspect *suspect = &search->suspects[id];

		if (!process_failed(process)) {
			suspect->serious = false;
			continue;
		}
		suspect->failed = !is_check(search, process);
		if (!suspect->failed && !forest->links[id].next_sibling &&
		    process->exit_code == search->processes[process->parent_id].exit_code)
			search->suspects[process->parent_id].ends_with_check = true;
		suspect->serious = suspect->failed &&
				   (suspect->serious || is_serious(search, process));
		search->suspects[process->parent_id].serious |= suspect->serious;
	}
}

static int compare_latest_first(const void *a, const void *b)
{
	return moments_compare(b, a);
}

/*
 * After a failure that it does not ignore, a scheduler starts no new job. It may still start the
 * remaining lines of the running recipes, but it never again runs as many commands at once.
 */
static void blame_jobs(const struct search *search, const moment_vec *moments, bool keeps_going,
		       u32_vec *blamed)
{
	int running = 0, most_started = 0; /* the most that ran just after any later start */
	uint32_t last_id = 0;

	vec_for_each(moment, moments) {
		const struct suspect *job = &search->suspects[moment->id];

		if (moment->start) {
			most_started = MAX(most_started, running);
			running--;
			continue;
		}
		running++;
		if (!job->failed)
			continue;
		last_id = last_id ?: moment->id;
		if (!most_started || (job->serious && (keeps_going || most_started < running)))
			vec_push(blamed, moment->id);
	}
	if (!blamed->count && last_id && search->suspects[last_id].serious)
		vec_push(blamed, last_id);
}

static int64_t shell_status(const struct process_row *process)
{
	return process->signal > 0 ? SHELL_SIGNAL_BASE + process->signal % SHELL_SIGNAL_BASE :
				     process->exit_code;
}

/* What a parent started after some child of its had ended. */
struct afterwards {
	int commands;
	bool compiled; /* one of them was a compile, a link or a script */
};

/* A shell exits with its command's status, or with one of its own after "COMMAND || exit 1". */
static bool explains_exit(const struct search *search, uint32_t parent_id, uint32_t id,
			  struct afterwards later)
{
	bool last_compile = search->suspects[id].serious && !later.compiled &&
			    tool_owns_descendants(steps_tool(search->steps, id));

	if (later.commands > (last_compile ? CLEANUP_COMMANDS_AFTER_COMPILE : CLEANUP_COMMANDS))
		return false;
	if (search->suspects[id].serious)
		return true;
	if (!is_shell(search, parent_id))
		return kind_of(search, id) != TOOL_PREDICATE;
	return shell_status(&search->processes[id]) ==
		       shell_status(&search->processes[parent_id]) ||
	       (!later.commands && kind_of(search, id) != TOOL_PREDICATE);
}

/* As the subshell in "(exit $?)" does. */
static bool only_sets_status(const struct search *search, uint32_t id)
{
	return !search->processes[id].execs && search->processes[id].signal <= 0 &&
	       !search->steps->forest->links[id].first_child && is_shell(search, id);
}

/* Any other program fails for its last failed command, and for those that ran beside that one. */
static void blame_commands(const struct search *search, const moment_vec *moments,
			   uint32_t parent_id, u32_vec *blamed)
{
	const struct suspect *parent = &search->suspects[parent_id];
	int64_t since_ns = 0; /* the start of that last command */
	struct afterwards later = {};

	vec_for_each(moment, moments) {
		const struct suspect *command = &search->suspects[moment->id];

		if (moment->start) {
			later.commands++;
			later.compiled |= search->steps->places[moment->id].owners;
		}
		if (moment->start || !command->failed || only_sets_status(search, moment->id))
			continue;
		if (parent->keeps_going && search->steps->places[moment->id].has_scheduler) {
			vec_push(blamed, moment->id);
		} else if (moment->time_ns > since_ns &&
			   explains_exit(search, parent_id, moment->id,
					 since_ns ? (struct afterwards){} : later)) {
			since_ns = since_ns ?: steps_start_ns(search->steps, moment->id) + 1;
			vec_push(blamed, moment->id);
		}
	}
}

/* A recipe may note a failure and finish its loop, as in "COMMAND || status=1". */
static void blame_remembered(const struct search *search, uint32_t parent_id, u32_vec *blamed)
{
	bool recipe = is_shell(search, parent_id) && !search->processes[parent_id].source_id;

	forest_for_each_child(id, search->steps->forest, parent_id)
		if (search->suspects[id].serious &&
		    (recipe || search->steps->places[id].has_scheduler))
			vec_push(blamed, id);
}

static bool is_bystander(const struct search *search, uint32_t id)
{
	return was_cancelled(&search->processes[id]) || kind_of(search, id) == TOOL_PREDICATE;
}

/* Marks the children whose failures made a process fail, and returns whether there are any. */
static bool blame_children(struct search *search, uint32_t id)
{
	const struct steps *steps = search->steps;
	const struct process_row *process = &search->processes[id];
	struct suspect *suspect = &search->suspects[id];
	AUTO_VEC moment_vec moments = {};
	AUTO_VEC u32_vec blamed = {};
	size_t bystanders = 0;

	if (process->signal > 0)
		return false;
	forest_for_each_child(child, steps->forest, id)
		moments_add(&moments, steps, child);
	vec_sort(&moments, compare_latest_first);
	suspect->keeps_going = search->suspects[process->parent_id].keeps_going;
	if (steps->places[id].role == ROLE_SCHEDULER) {
		struct argv argv = db_argv(steps->forest->db, process->command_id);

		suspect->keeps_going |= scheduler_keeps_going(steps->schedulers[process->tool_id],
							      argv.bytes, argv.size);
		blame_jobs(search, &moments, suspect->keeps_going, &blamed);
	} else {
		blame_commands(search, &moments, id, &blamed);
		if (!blamed.count)
			blame_remembered(search, id, &blamed);
	}
	vec_for_each(child, &blamed)
		bystanders += is_bystander(search, *child);
	vec_for_each(child, &blamed)
		search->suspects[*child].blamed = bystanders == blamed.count ||
						  !is_bystander(search, *child);
	return blamed.count;
}

/* Whether it is its shell's only command, or one of a single pipeline. */
static bool runs_with_all_siblings(const struct steps *steps, uint32_t id)
{
	forest_for_each_child(sibling, steps->forest, steps->places[id].parent_id)
		if (steps_start_ns(steps, sibling) >= steps_end_ns(steps, id) ||
		    steps_end_ns(steps, sibling) <= steps_start_ns(steps, id))
			return false;
	return true;
}

/*
 * That is the outermost compiler above the cause, or else the outermost program of its step that is
 * no shell. A shell that only sets up the program's input and output is kept with it.
 */
static uint32_t command_to_run(const struct search *search, uint32_t cause_id)
{
	const struct place *places = search->steps->places;
	uint32_t step_id = places[cause_id].step_id, compiler_id = 0, program_id = 0;

	for (uint32_t id = cause_id; id; id = places[id].parent_id) {
		if (!search->processes[id].execs)
			continue;
		if (tool_owns_descendants(steps_tool(search->steps, id)))
			compiler_id = id;
		if (places[id].step_id == step_id && !is_shell(search, id))
			program_id = id;
	}
	if (compiler_id)
		return compiler_id;
	if (program_id && (places[program_id].parent_id != step_id ||
			   !runs_with_all_siblings(search->steps, program_id)))
		return program_id;
	while (!search->processes[step_id].execs && places[step_id].parent_id)
		step_id = places[step_id].parent_id;
	return step_id;
}

static int compare_ends(const void *a, const void *b)
{
	const struct failure *left = a, *right = b;

	return COMPARE(left->end_ns, right->end_ns) ?: COMPARE(left->cause_id, right->cause_id);
}

struct error *failures_find(const struct steps *steps, struct failures *out)
{
	const struct forest *forest = steps->forest;
	const struct run_row *run = steps->scope->run;
	uint32_t root_id = forest->links[0].first_child;

	*out = (struct failures){};
	if (!root_id || (run->exit_code <= 0 && run->signal <= 0) ||
	    string_equal(run->state, "interrupted"))
		return NULL;

	AUTO_FREE struct suspect *suspects = xcalloc(forest->process_count + 1, sizeof(*suspects));
	AUTO_FREE bool *listed = xcalloc(forest->process_count + 1, sizeof(*listed));
	struct search search = { steps, forest->processes, suspects };

	find_suspects(&search);
	suspects[root_id].blamed = true;
	forest_for_each(process, forest) {
		out->tolerated += !suspects[process->id].blamed && process_failed(process);
		if (!suspects[process->id].blamed || blame_children(&search, process->id))
			continue;

		struct failure failure = { command_to_run(&search, process->id), process->id,
					   steps_end_ns(steps, process->id) };

		if (!TAKE(listed[failure.process_id], true))
			vec_push(&out->list, failure);
	}
	vec_sort(&out->list, compare_ends);
	return db_lookup_error(forest->db);
}
