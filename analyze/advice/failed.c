/* Advice of the kind `failed`: each command that made the build fail. */
#include <signal.h>

#include "analyze/advice/checks.h"
#include "analyze/graph/failures.h"
#include "base/escape.h"
#include "base/status.h"
#include "schema/run_facts.h"

static char *describe_cause(const struct review *review, const struct failure *failure,
			    uint32_t tolerated)
{
	const struct process_row *cause = &review->forest->processes[failure->cause_id];
	const struct run_row *run = review->steps->scope->run;
	/* The recorder knows how the command ended even where the capture does not. */
	struct figure status = cause->parent_id ? format_status(cause->exit_code, cause->signal) :
						  format_status(run->exit_code, run->signal);
	const char *target = steps_target(review->steps, cause->id);
	struct text text = {};

	text_printf(&text, "%s (pid %u) ended at %s: %s.", steps_tool(review->steps, cause->id),
		    cause->pid, format_duration(failure->end_ns).text, status.text);
	if (target)
		text_printf(&text, " Its target was %s.", target);
	if (cause->oom_killed > 0)
		text_printf(&text,
			    " The kernel killed it for want of memory: it held %s, and the build "
			    "could use %s.",
			    format_size(cause->max_rss_bytes).text,
			    format_size(run_usable_memory_bytes(review->steps->scope->run)).text);
	if (tolerated)
		text_printf(&text,
			    " %s other failure%s, such as configure checks, did not end the build.",
			    format_count(tolerated).text, plural(tolerated));
	return text_take(&text);
}

static void add_next_step(const struct review *review, const struct failure *failure,
			  struct finding *finding)
{
	const struct process_row *cause = &review->forest->processes[failure->cause_id];
	const struct process_row *command = &review->forest->processes[failure->process_id];
	const char *directory = db_string(review->forest->db, command->cwd_id);
	struct argv argv = db_argv(review->forest->db, command->command_id);
	AUTO_TEXT struct text line = {};

	if (cause->oom_killed > 0) {
		finding->next_step = xstrdup("Run fewer jobs at once, or add memory. To see how "
					     "many fit:");
		finding->command = review_command(review, "stackpulse-analyze memory");
	} else if (cause->signal == SIGKILL && !known(cause->oom_killed)) {
		finding->next_step = xasprintf(
			"It held %s. If nobody killed it, the kernel did, for want of memory. See "
			"dmesg, and:",
			format_size(cause->max_rss_bytes).text);
		finding->command = review_command(review, "stackpulse-analyze memory");
	} else if (!directory || !argv.size) {
		finding->next_step = xstrdup("Read its output. To see every failure:");
		finding->command = review_command(review, "stackpulse-tree --failed");
	} else if (memmem(argv.bytes, argv.size, "\0@", 2)) {
		finding->next_step = xstrdup("Its response file may be gone. For a script that "
					     "restores it and runs the command again:");
		finding->command = review_command(review, "stackpulse-analyze rerun --pid %u",
						  command->pid);
	} else {
		escape_shell_command(&line, argv.bytes, argv.size);
		finding->next_step = xasprintf("Run it again in %s:", directory);
		finding->command = command_on_one_line(line.items);
	}
}

struct error *check_failed(struct review *review)
{
	AUTO_FAILURES struct failures failures = {};

	TRY(failures_find(review->steps, &failures));
	vec_for_each(failure, &failures.list) {
		const struct place *places = review->steps->places;

		if (!places[places[failure->cause_id].step_id].selected)
			continue;

		AUTO_FREE char *name = steps_command_name(review->steps, failure->process_id);
		struct finding finding = { .gain_ns = review->forest->end_ns, failure->cause_id };

		finding.message = xasprintf("The build failed in %s.", name);
		finding.evidence = describe_cause(review, failure, TAKE(failures.tolerated, 0));
		add_next_step(review, failure, &finding);
		review_add(review, finding);
	}
	return NULL;
}
