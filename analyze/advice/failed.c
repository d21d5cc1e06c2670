/* Advice of the kind `failed`: the failure that ended the build, not those that it tolerated. */
#include <signal.h>

#include "analyze/advice/checks.h"

/* A script may run this many commands to clean up between a failure and its own exit. */
#define CLEANUP_COMMANDS 3
#define SHELL_SIGNAL_BASE 128

static int64_t last_start_ns(const struct steps *steps, uint32_t id)
{
	int64_t start_ns = 0;

	forest_for_each_child(child, steps->forest, id)
		start_ns = steps_start_ns(steps, child);
	return start_ns;
}

/*
 * After a failure that it does not ignore, a scheduler starts nothing more. If every failure was
 * followed by a start, it was told to keep going, and the last one is the least likely to be a
 * probe.
 */
static uint32_t failed_job(const struct steps *steps, uint32_t id)
{
	int64_t quiet_ns = last_start_ns(steps, id);
	uint32_t fatal_id = 0, last_id = 0;

	forest_for_each_child(child, steps->forest, id) {
		int64_t end_ns = steps_end_ns(steps, child);

		if (!process_failed(&steps->forest->processes[child]))
			continue;
		last_id = child;
		if (end_ns > quiet_ns && (!fatal_id || end_ns < steps_end_ns(steps, fatal_id)))
			fatal_id = child;
	}
	return fatal_id ?: last_id;
}

static int64_t shell_status(const struct process_row *process)
{
	return process->signal > 0 ? SHELL_SIGNAL_BASE + process->signal % SHELL_SIGNAL_BASE :
				     process->exit_code;
}

/* Any other program fails for a child if it ends soon after it; a shell, with the same status. */
static uint32_t failed_command(const struct steps *steps, uint32_t id)
{
	const struct process_row *processes = steps->forest->processes;
	bool shell = tool_is_shell(db_string(steps->forest->db, processes[id].exe_id));
	uint32_t failed_id = 0, later = 0;

	forest_for_each_child(child, steps->forest, id) {
		if (process_failed(&processes[child]) &&
		    (!shell || shell_status(&processes[child]) == shell_status(&processes[id]))) {
			failed_id = child;
			later = 0;
		} else if (failed_id) {
			later += steps_start_ns(steps, child) >= steps_end_ns(steps, failed_id);
		}
	}
	return later <= CLEANUP_COMMANDS ? failed_id : 0;
}

/* The child whose failure made a process fail, or 0. */
static uint32_t failed_child(const struct steps *steps, uint32_t id)
{
	if (steps->forest->processes[id].signal > 0)
		return 0;
	return steps->places[id].role == ROLE_SCHEDULER ? failed_job(steps, id) :
							  failed_command(steps, id);
}

static char *describe_end(int64_t exit_code, int64_t signal)
{
	const char *name = signal > 0 && signal < NSIG ? sigabbrev_np(signal) : NULL;

	if (signal <= 0)
		return xasprintf("exited with code %d", (int)exit_code);
	return name ? xasprintf("was killed by SIG%s", name) :
		      xasprintf("was killed by signal %d", (int)signal);
}

static char *next_step(const struct review *review, const struct process_row *culprit)
{
	const struct process_row *step =
		&review->forest->processes[review->steps->places[culprit->id].step_id];
	const char *directory = db_string(review->forest->db, step->cwd_id);
	const char *cmdline = db_cmdline(review->forest->db, step->command_id);

	if (culprit->signal == SIGKILL)
		return xasprintf(
			"It held %s. If nobody killed it, the kernel did, for want of memory: "
			"see dmesg and stackpulse-analyze memory.",
			format_size(culprit->max_rss_bytes).text);
	if (!directory || !cmdline)
		return xstrdup("Read its output. stackpulse-tree --failed shows every failure.");
	return xasprintf("Run it again in %s: %s", directory, cmdline);
}

struct error *check_failed(struct review *review)
{
	const struct forest *forest = review->forest;
	const struct run_row *run = review->steps->scope->run;
	uint32_t id = forest->links[0].first_child, others = 0;

	if (!id || (run->exit_code <= 0 && run->signal <= 0) ||
	    string_equal(run->state, "interrupted"))
		return NULL;
	forest_for_each(process, forest)
		others += process->id != id && process_failed(process);
	for (uint32_t child; (child = failed_child(review->steps, id)); id = child)
		others--;

	const struct process_row *culprit = &forest->processes[id];
	uint32_t step_id = review->steps->places[id].step_id;

	if (!review->steps->places[step_id].selected)
		return NULL;

	/* The recorder knows how the command ended even where the capture does not. */
	AUTO_FREE char *end = culprit->parent_id ?
				      describe_end(culprit->exit_code, culprit->signal) :
				      describe_end(run->exit_code, run->signal);
	AUTO_FREE char *name = steps_name(review->steps, step_id);
	struct finding finding = { .gain_ns = MAX(forest->end_ns, review->baseline_ns), id };
	struct text evidence = {};

	text_printf(&evidence, "%s (pid %u) %s at %s.", steps_tool(review->steps, id), culprit->pid,
		    end, format_duration(forest_end_ns(forest, culprit)).text);
	if (others)
		text_printf(&evidence,
			    " %s other failure%s, such as probes, did not end the build.",
			    format_count(others).text, plural(others));
	finding.message = xasprintf("The build failed in %s.", name);
	finding.evidence = text_take(&evidence);
	finding.next_step = next_step(review, culprit);
	review_add(review, finding);
	return NULL;
}
